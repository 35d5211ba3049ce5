"""The data of the HTML report's charts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import polars as pl

from vintagecheck.model.outcome import Outcome
from vintagecheck.reports.grid import ALL_ROWS, StatusGrid
from vintagecheck.reports.page_metrics import round_significant

type Values = Sequence[float | None]

MAX_SCATTER_POINTS = 60_000  # Over all variables.
_MIN_POINTS_PER_VARIABLE = 30
_PLOT_DIGITS = 6  # More than a chart can resolve.
_MAX_KEY_LENGTH = 200
_MAX_CHARTED_VARIABLES = 1_000
_MAX_CHARTS_PER_VARIABLE = 6
_MAX_BARS = 12
_MAX_BUCKETS = 1_000
_QUANTILE_NAMES = ("min", "p10", "p25", "median", "p75", "p90", "max")
_SHARE = re.compile(r"(?s)(.*?): ([\d.]+)%(?:; |$)")
_SIDES = ("old", "new")


@dataclass(frozen=True)
class Chart:
    title: str
    x: Sequence[str]
    traces: dict[str, Values]
    """The last trace is the one that was tested."""
    kind: Literal["line", "bar"] = "line"
    lower: Values = ()
    upper: Values = ()
    """With `lower`, the expected range."""
    markers: dict[str, list[int]] = field(default_factory=dict)
    """For `flagged` and `earlier outlier`, the indices of the points to highlight."""


def build_series_charts(plots: dict[str, Any]) -> list[tuple[str, Chart]]:
    """Return the finding id and the chart of each finding in a series."""
    return [
        (
            finding_id,
            Chart(
                series["name"],
                series["periods"],
                {side: series[side] for side in _SIDES},
                lower=series["lower"],
                upper=series["upper"],
                markers={"flagged": _find_points_out_of_range(series)},
            ),
        )
        for finding_id, series in plots.get("series", {}).items()
    ]


def build_metric_charts(outcome: Outcome, grid: StatusGrid) -> list[tuple[str, list[Chart]]]:
    """Return the charts of each variable, for the commands whose metrics can be drawn."""
    build = next((build for marker, build in _CHART_BUILDERS.items() if marker in outcome.metrics.columns), None)
    if build is None:
        return []
    metrics_by_variable = outcome.metrics.partition_by("variable", as_dict=True)
    charts = []
    for variable in grid.variables[:_MAX_CHARTED_VARIABLES]:
        if variable is not None and (metrics := metrics_by_variable.get((variable,))) is not None:
            is_flagged = [
                not grid.flagged.keys().isdisjoint({(variable, level), (None, level)}) for level in metrics["level"]
            ]
            metrics = metrics.with_columns(is_flagged=pl.Series(is_flagged))
            charts.append((variable, list(islice(build(metrics), _MAX_CHARTS_PER_VARIABLE))))
    return charts


def downsample_scatter_plots(plots: dict[str, Any]) -> dict[str, Any]:
    """Keep the head of each sample, which is in random order. The worst rows are stored apart and stay whole."""
    variables = plots.get("variables", {})
    point_count = max(MAX_SCATTER_POINTS // max(len(variables), 1), _MIN_POINTS_PER_VARIABLE)
    lengths = {"old": point_count, "new": point_count, "quantiles_old": None, "quantiles_new": None}
    return {
        "keys": [key[:_MAX_KEY_LENGTH] for key in plots.get("keys", ())],
        "quantiles": plots.get("quantiles", ()),
        "variables": [
            (name, plot | {part: _round_values(plot[part][:length]) for part, length in lengths.items()})
            for name, plot in variables.items()
        ],
    }


def _round_values(values: Any) -> list[float | None]:
    return round_significant(pl.Series(values, dtype=pl.Float64), _PLOT_DIGITS).to_list()


def _find_points_out_of_range(series: dict[str, Any]) -> list[int]:
    points = zip(series["new"], series["lower"], series["upper"], strict=True)
    return [
        index
        for index, (value, lower, upper) in enumerate(points)
        if value is not None and ((lower is not None and value < lower) or (upper is not None and value > upper))
    ]


def _iter_trend_charts(metrics: pl.DataFrame) -> Iterator[Chart]:
    groups = metrics.sort("is_flagged", descending=True, maintain_order=True).partition_by("level")
    for number, points in enumerate(groups, start=1):
        outliers = points["status"].is_in(["fail", "warning"]).arg_true().to_list()
        newest, level = points.height - 1, points["level"][0]
        yield Chart(
            "By partition" if level is None else f"{level} (group {number:,} of {len(groups):,})",
            points["partition"].to_list(),
            {"value": points["value"].to_list()},
            lower=points["lower"].to_list(),
            upper=points["upper"].to_list(),
            markers={
                "flagged": [index for index in outliers if index == newest],
                "earlier outlier": [index for index in outliers if index != newest],
            },
        )


def _iter_bucket_charts(metrics: pl.DataFrame) -> Iterator[Chart]:
    is_recent = pl.int_range(pl.len()).reverse() < _MAX_BUCKETS
    points = metrics.filter(is_recent | pl.col("is_flagged"))
    yield Chart(
        "By bucket" if points.height == metrics.height else f"The last {_MAX_BUCKETS:,} buckets, and all flagged ones",
        points["level"].fill_null(ALL_ROWS).to_list(),
        {side: points[side].to_list() for side in ("source", "target")},
        markers={"flagged": points["is_flagged"].arg_true().to_list()},
    )


def _iter_snapshot_charts(metrics: pl.DataFrame) -> Iterator[Chart]:
    order = pl.col("is_flagged"), pl.col("delta").abs()
    groups = metrics.sort(order, descending=True, nulls_last=True, maintain_order=True)
    yield _build_level_bars("By group", groups, {side: side for side in _SIDES})


def _iter_wave_charts(metrics: pl.DataFrame) -> Iterator[Chart]:
    levels = metrics.sort("is_flagged", descending=True, maintain_order=True)
    worst = levels.row(0, named=True)
    location = worst["level"] or ALL_ROWS
    if worst.get("shares_old") or worst.get("shares_new"):
        shares = {side: dict(_SHARE.findall(worst[f"shares_{side}"] or "")) for side in _SIDES}
        percentages = {
            answer: [float(shares[side].get(answer, 0)) for side in _SIDES] for answer in shares["old"] | shares["new"]
        }
        largest = sorted(percentages, key=lambda answer: -abs(percentages[answer][1] - percentages[answer][0]))
        answers = [answer for answer in percentages if answer in largest[:_MAX_BARS]]
        yield Chart(
            f"% of answers, {location}{_format_bar_count(len(percentages))}",
            answers,
            {side: [percentages[answer][index] for answer in answers] for index, side in enumerate(_SIDES)},
            "bar",
        )
    elif worst.get("p10_new") is not None:
        traces: dict[str, Values] = {side: [worst[f"{name}_{side}"] for name in _QUANTILE_NAMES] for side in _SIDES}
        yield Chart(f"Quantiles, {location}", _QUANTILE_NAMES, traces)
    for title, statistic in (("Mean", "mean"), ("Share of missing answers", "null_rate")):
        columns = {side: f"{statistic}_{side}" for side in _SIDES}
        if any(any(levels[column]) for column in columns.values()):
            yield _build_level_bars(title, levels, columns)


def _build_level_bars(title: str, metrics: pl.DataFrame, columns: dict[str, str]) -> Chart:
    bars = metrics.head(_MAX_BARS)
    return Chart(
        title + _format_bar_count(metrics.height),
        bars["level"].fill_null(ALL_ROWS).to_list(),
        {name: bars[column].to_list() for name, column in columns.items()},
        "bar",
    )


def _format_bar_count(total_count: int) -> str:
    return f" ({_MAX_BARS} of {total_count:,})" if total_count > _MAX_BARS else ""


_CHART_BUILDERS: dict[str, Callable[[pl.DataFrame], Iterator[Chart]]] = {
    "partition": _iter_trend_charts,
    "source": _iter_bucket_charts,
    "delta": _iter_snapshot_charts,
    "effect": _iter_wave_charts,
}
"""The first entry whose key is a column of the metrics applies."""
