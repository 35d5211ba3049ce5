"""What `calibrate` learned, as lines for the terminal."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from vintagecheck.metrics.revision_sizes import AGE_BOUNDS
from vintagecheck.model.formatting import format_count, format_list, format_location, format_percent
from vintagecheck.profile.history.model import MIN_STEP_COUNT, History

MAX_LISTED_ITEMS = 5


def format_learned_lines(history: History) -> list[str]:
    lines = [f"Learned from {format_count(history.step_count, 'step')}, up to {history.releases[-1]}."]
    if history.step_count < MIN_STEP_COUNT:
        return [
            *lines,
            f"Too little history: under {MIN_STEP_COUNT} steps, compare gives the two-file verdict.",
        ]
    lines.append(
        f"{history.step_count - history.identical_step_count} of them changed the table, "
        f"and {history.advancing_step_count} added a newer period."
    )
    row_scopes = [scope for scope in history.scopes if scope[0] is None]
    lost, added = (
        format_percent(float(np.fmax.reduce(history.get_values(field, row_scopes), initial=0)))
        for field in ("lost_share", "added_share")
    )
    lines.append(f"Rows: usually at most {lost} are lost, and at most {added} added.")
    return [*lines, *_describe_invariants(history), *_describe_revisions(history), *_describe_findings(history)]


def _describe_invariants(history: History) -> Iterator[str]:
    counts = np.column_stack(
        [history.get_values(f"{kind}_steps", history.scopes) for kind in ("changed", "risen", "fallen")]
    )
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(counts.shape[1]))
    for (name, _), scope_counts in zip(history.scopes, counts, strict=True):
        if name is not None and np.isfinite(scope_counts).all():
            totals[name] = np.maximum(totals[name], scope_counts)
    for label, names in (
        ("Never changed", [name for name, (changed, _, _) in totals.items() if not changed]),
        ("Only rose", [name for name, (_, risen, fallen) in totals.items() if risen >= MIN_STEP_COUNT and not fallen]),
    ):
        if names:
            yield f"{label}: {format_list(names, MAX_LISTED_ITEMS)}."


def _describe_revisions(history: History) -> Iterator[str]:
    limits = np.nan_to_num(history.get_move_limits(history.scopes)[..., 0])
    indexes = [index for index in np.argsort(-limits[:, 0], kind="stable").tolist() if limits[index, 0] > 0]
    for index in indexes[:MAX_LISTED_ITEMS]:
        newest, oldest = limits[index, 0], limits[index, -1]
        age = AGE_BOUNDS[int(np.argmax(limits[index] == oldest))]
        settled = f", and by {format_percent(oldest)} once {format_count(age, 'period')} old" if age else ""
        yield f"{format_location(*history.scopes[index])}: cells move by up to {format_percent(newest)}{settled}."
    if len(indexes) > MAX_LISTED_ITEMS:
        yield f"{len(indexes) - MAX_LISTED_ITEMS:,} further variables or levels move by less."


def _describe_findings(history: History) -> Iterator[str]:
    ranked = sorted(history.findings.items(), key=lambda item: (item[0].severity != "error", -item[1].step_count))
    descriptions = [
        f"{kind.check} in {format_location(kind.variable or 'the table', kind.level or None)} "
        f"({frequency.step_count} of {history.step_count})"
        for kind, frequency in ranked
    ]
    if descriptions:
        yield f"Recurring findings: {format_list(descriptions, MAX_LISTED_ITEMS)}."
