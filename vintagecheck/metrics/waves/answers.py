"""A variable in both waves as numbers, and the test that suits it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats
from vintagecheck.readers.column import Column, to_text

type TestName = Literal["ks", "mann-whitney", "chi-square"]

MAX_CATEGORY_COUNT = 100
MAX_CATEGORY_SHARE = 0.5  # Of the rows. With more distinct values, the column holds names or free text.
SMALL_CATEGORY_COUNT = 5  # So few distinct values are categories however short the column is.
MAX_SCALE_POINT_COUNT = 11  # A rating scale from 0 to 10.
BINARY_POINT_COUNT = 2
MIN_ROW_NUMBER_COUNT = 20  # Fewer values may be distinct and dense by chance.
MAX_ROW_NUMBER_SPACING = 2  # The mean step between row numbers, some of which may have been removed.


@dataclass(frozen=True)
class Answers:
    test: TestName | None
    values: tuple[Floats, Floats]
    """The numbers, or the indexes into `labels`. NaN is no answer."""
    labels: list[str] | None = None
    untested_reason: str = ""

    def format_point(self, point: float) -> str:
        return self.labels[int(point)] if self.labels else f"{point:g}"


def encode_answers(old: Column, new: Column) -> Answers:
    if all(column.kind in ("number", "empty") for column in (old, new)):
        return _encode_numbers(old.to_floats(), new.to_floats())
    has_numbers = "number" in (old.kind, new.kind)
    texts = [
        to_text(column.values.cast(pl.Int8) if column.kind == "boolean" and has_numbers else column.values)
        for column in (old, new)
    ]
    labels = pl.concat(texts).drop_nulls().unique().sort()
    old_ids, new_ids = (text.cast(pl.Enum(labels)).to_physical().cast(pl.Float64).to_numpy() for text in texts)
    category_count = max(text.drop_nulls().n_unique() for text in texts)
    limit = min(MAX_CATEGORY_COUNT, max(MAX_CATEGORY_SHARE * len(old_ids), SMALL_CATEGORY_COUNT))
    if old.kind == "date" or not 1 < category_count <= limit:
        reason = "dates, names, free text and a wave's own label are meant to differ"
        return Answers(None, (old_ids, new_ids), labels.to_list(), reason)
    return Answers("chi-square", (old_ids, new_ids), labels.to_list())


def _encode_numbers(old: Floats, new: Floats) -> Answers:
    values = np.where(np.isfinite(old), old, np.nan), np.where(np.isfinite(new), new, np.nan)
    points = [np.unique(side[~np.isnan(side)]) for side in values]
    is_integral, point_count = all((side == np.rint(side)).all() for side in points), max(map(len, points))
    if point_count <= 1:
        return Answers(None, values, None, "it has one value in each wave, like a wave's own number")
    if is_integral and all(map(_is_row_numbering, points, values, strict=True)):
        return Answers(None, values, None, "it numbers the rows")
    if not is_integral or point_count > MAX_SCALE_POINT_COUNT:
        return Answers("ks", values)
    return Answers("mann-whitney" if point_count > BINARY_POINT_COUNT else "chi-square", values)


def _is_row_numbering(points: Floats, values: Floats) -> bool:
    is_distinct = len(points) == len(values) >= MIN_ROW_NUMBER_COUNT
    return is_distinct and bool(np.ptp(points) < MAX_ROW_NUMBER_SPACING * len(points))
