"""The series and the period of every row, on a scale that both vintages share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import NEW, OLD, Ints
from vintagecheck.pairing.periods import build_period_sort_keys, find_season_lengths, parse_regular_periods
from vintagecheck.pairing.row_index import RowIndex

NO_PERIOD = -1


@dataclass(frozen=True)
class SeriesAxes:
    """The columns, by their new names, that give a row's period and its series."""

    period_columns: tuple[str, ...]
    """Coarsest first, such as year, month, day. Never empty."""
    series_columns: tuple[str, ...]
    """Key columns. If empty, each level of the table is a single series."""
    is_period_in_key: bool = True
    """If false, a paired row may change its period, and most series may have a single row, as in an event log."""


@dataclass(frozen=True)
class SeriesIndex:
    """Each pair of arrays is indexed by OLD or NEW, and then by row of that vintage, paired or not."""

    series_ids: tuple[Ints, Ints]
    """From 0 to `series_count` - 1. Rows of different levels are never in one series."""
    period_ranks: tuple[Ints, Ints]
    """Dense ranks over the periods of both vintages, oldest first. NO_PERIOD if the label is empty or malformed."""
    series_count: int
    period_labels: list[str]
    """By rank. The parts of a period in several columns are joined with hyphens."""
    season_lengths: tuple[int, ...]
    """The number of periods in a day, a week and a year. Empty if the periods are only numbered."""

    @property
    def period_count(self) -> int:
        return len(self.period_labels)


@cache_feature
def get_series_index(tables: PairedTables, axes: SeriesAxes) -> SeriesIndex:
    """Index the rows by `axes`, which is `get_structure(comparison.profile).axes` where that is not None.

    This is a pass over the key columns of all rows, so call it only after a cheaper screen.
    """
    series_columns = [_read_both_sides(tables, name) for name in axes.series_columns]
    if tables.index.level_count > 1 or not series_columns:
        series_columns.append((pl.Series(tables.index.old.level_ids), pl.Series(tables.index.new.level_ids)))
    series_ids, series = _factorize_rows(tables.index, series_columns, is_key=True)
    period_columns = [_read_both_sides(tables, name) for name in axes.period_columns]
    period_ids, periods = _factorize_rows(tables.index, period_columns, axes.is_period_in_key)
    order = tables.new.options.date_order
    ranks, labels = _rank_periods(periods, order)
    starts = parse_regular_periods(periods.to_series().cast(pl.String), order)
    return SeriesIndex(
        series_ids,
        (ranks[period_ids[OLD]], ranks[period_ids[NEW]]),
        series.height,
        labels,
        () if starts is None else find_season_lengths(starts.drop_nulls().sort()),
    )


def _read_both_sides(tables: PairedTables, name: str) -> tuple[pl.Series, pl.Series]:
    """Return the old and the new cells of a column, in one type."""
    if key := next((key for key in tables.pairing.keys if key.name == name), None):
        old, new = key.joined
    else:
        names = [tables.variables[name].get_name(side) if name in tables.variables else name for side in (OLD, NEW)]
        old, new = (
            table.read_text(table.find_column(side_name, "--period"))
            for table, side_name in zip(tables.tables, names, strict=True)
        )
    return (old, new) if old.dtype == new.dtype else (old.cast(pl.String), new.cast(pl.String))


def _factorize_rows(
    index: RowIndex, columns: Sequence[tuple[pl.Series, pl.Series]], is_key: bool
) -> tuple[tuple[Ints, Ints], pl.DataFrame]:
    """Return the distinct rows of `columns` in sorted order, and the index of each old and new row among them."""
    old_height, new_height = map(len, columns[0])
    # In key columns, a paired row equals its partner.
    new_rows = index.new.excluded if is_key else np.arange(new_height)
    frame = pl.DataFrame(
        {f"column_{number}": pl.concat([old, new.gather(new_rows)]) for number, (old, new) in enumerate(columns)}
    )
    distinct = frame.unique().sort(frame.columns)
    joined = frame.join(distinct.with_row_index("id"), frame.columns, "left", nulls_equal=True, maintain_order="left")
    ids, new_ids = joined["id"].to_numpy().astype(np.intp), np.empty(new_height, np.intp)
    new_ids[index.new.paired] = ids[index.old.paired]
    new_ids[new_rows] = ids[old_height:]
    return (ids[:old_height], new_ids), distinct


def _rank_periods(periods: pl.DataFrame, order: str | None) -> tuple[Ints, list[str]]:
    """Return the rank of each distinct row of `periods`, and the label of each rank."""
    text, sort_keys = periods.cast(pl.String), {}
    for column in text.iter_columns():
        labels = column.drop_nulls().unique()
        keys = build_period_sort_keys(labels, order)
        if keys is None:
            return np.full(periods.height, NO_PERIOD), []
        sort_keys[column.name] = column.replace_strict(labels, keys, default=None)
    ranked = (
        pl.DataFrame(sort_keys)
        .with_columns(label=text.select(pl.concat_str(pl.all(), separator="-")).to_series())
        .with_row_index("row")
        .drop_nulls()
        .sort(*sort_keys, "label")
        .with_columns(rank=pl.struct(*sort_keys).rle_id())
    )
    ranks = np.full(periods.height, NO_PERIOD)
    ranks[ranked["row"].to_numpy()] = ranked["rank"].to_numpy()
    return ranks, ranked.unique("rank", keep="first", maintain_order=True)["label"].to_list()
