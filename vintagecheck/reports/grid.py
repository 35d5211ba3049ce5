"""The status of each variable at each level: the heat map and the Grid sheet."""

from dataclasses import dataclass

import polars as pl

from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.overview import get_status

type Location = tuple[str | None, str | None]
"""A variable and a level. None stands for the whole table and for all rows."""

WHOLE_TABLE, ALL_ROWS = "(whole table)", "all rows"
STATUS_MEANINGS = {
    "error": "error",
    "warning": "warning",
    "accepted": "accepted",
    "ok": "no finding",
    "partial": "no finding, some tests skipped",
    "untested": "not tested",
}


@dataclass(frozen=True)
class StatusGrid:
    variables: list[str | None]
    """Worst first."""
    levels: list[str | None]
    flagged: dict[Location, tuple[str, int]]
    """The worst status and the number of errors and warnings."""
    tested: set[Location]
    skipped: set[Location]

    def get_cell(self, variable: str | None, level: str | None) -> tuple[str, int]:
        """Return a key of STATUS_MEANINGS and the number of findings."""
        if cell := self.flagged.get((variable, level)):
            return cell
        if (variable, level) not in self.tested:
            return "untested", 0
        is_complete = self.skipped.isdisjoint(((variable, level), (variable, None), (None, level)))
        return "ok" if is_complete else "partial", 0


def build_status_grid(outcome: Outcome) -> StatusGrid:
    flagged: dict[Location, tuple[str, int]] = {}
    for finding in outcome.findings:
        if finding.severity != "info" and (finding.variable, finding.level) != (None, None):
            worst_status, count = flagged.get((finding.variable, finding.level), (get_status(finding), 0))
            flagged[finding.variable, finding.level] = worst_status, count + 1
    measured = _select_measured_locations(outcome)
    tested_rows = measured.filter("is_tested")
    tested: set[Location] = set(tested_rows.select("variable", "level").iter_rows())
    tested |= {(variable, None) for variable in tested_rows["variable"].unique()}
    tested |= {(None, level) for level in tested_rows["level"].unique()}
    tested |= {(None, None)} if tested else set()
    variables: list[str | None] = [None] if any(variable is None for variable, _ in flagged) else []
    variables += [rank.variable for rank in outcome.ranking]
    variables += [*measured["variable"].unique(maintain_order=True), *(variable for variable, _ in flagged)]
    levels = dict.fromkeys([*measured["level"].unique(maintain_order=True), *(level for _, level in flagged)])
    skipped = {(skip.variable, skip.level) for skip in outcome.skipped} - {(None, None)}
    return StatusGrid(
        list(dict.fromkeys(variables)), sorted(levels, key=lambda level: level is not None), flagged, tested, skipped
    )


def sort_flagged_first(metrics: pl.DataFrame, grid: StatusGrid) -> pl.DataFrame:
    """Reorder `metrics` so that truncation keeps the variables and levels that have findings."""
    is_unflagged = [location not in grid.flagged for location in metrics.select("variable", "level").iter_rows()]
    return metrics.sort(pl.Series(is_unflagged, dtype=pl.Boolean), maintain_order=True)


def _select_measured_locations(outcome: Outcome) -> pl.DataFrame:
    """Return each variable and level of the metrics, and whether it had values to test."""
    metrics = outcome.metrics
    if not {"variable", "level"} <= set(metrics.columns):
        return pl.DataFrame(schema={"variable": pl.String, "level": pl.String, "is_tested": pl.Boolean})
    if "partition" in metrics.columns:
        # `trend` tests only the newest partition.
        metrics = metrics.unique(["variable", "level"], keep="last", maintain_order=True)
    conditions = {
        "partition": pl.col("status") != "unjudged",
        "changed": pl.col("n") > 0,
        "n_old": (pl.col("n_old") > 0) & (pl.col("n_new") > 0),
        "old": pl.col("old").is_not_null(),
    }
    is_tested = next((condition for column, condition in conditions.items() if column in metrics.columns), pl.lit(True))
    return metrics.select("variable", "level", is_tested=is_tested)
