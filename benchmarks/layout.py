"""The structure of a sound pair, inferred without the product's profiler so that planted defects are independent."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from benchmarks.releases import Release

MIN_DISTINCT_VALUES = 10  # A numeric column with fewer distinct values is probably a code.
NON_MEASURE_NAME = re.compile(
    r"(?i)^(|region|division|state|county|noga)$|cod(e|ice)|fips|typology|flag|(^|_|u)id$|(^|[_ ])(year|date)($|[_ ])"
    r"|^(lat|latitude|long_?|longitude)$"
)
DATE_FORMATS = {
    r"^\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"^\d\d-\d\d-\d{4}": "%d-%m-%Y",
    r"^\d\d\.\d\d\.\d{4}": "%d.%m.%Y",
    r"^[A-Z][a-z]{2}-\d\d$": "%b-%y",
}
SORTABLE_PERIOD = r"^(19|20)\d\d(-W?\d\d)?$"  # Years, months and ISO weeks sort chronologically as text.
SUBPERIOD_NAME = re.compile(r"(?i)^(month|week|day|time$)")


class NotApplicableError(Exception):
    """The defect cannot be planted in this pair, or would not be material with the values drawn."""


@dataclass(frozen=True)
class Damage:
    frame: pl.DataFrame
    """The damaged new vintage."""
    variables: Sequence[str]
    """The damaged variables. Empty if rows were lost."""
    causes: Sequence[str] = ()
    """The causes that describe the defect, if it has a conventional one."""


def require(condition: object) -> None:
    if not condition:
        raise NotApplicableError


def choose_item[T](candidates: Sequence[T] | np.ndarray, random: np.random.Generator) -> T:
    require(len(candidates))
    return candidates[random.integers(len(candidates))]


def is_material(original: np.ndarray, damaged: np.ndarray, min_change: float = 0.3) -> bool:
    """Return whether the absolute changes sum to at least `min_change` of the absolute values of `original`."""
    total = np.nansum(np.abs(original))
    return bool(total > 0 and np.nansum(np.abs(damaged - original)) >= min_change * total)


def parse_period(column: pl.Series) -> pl.Series | None:
    """Return `column` in a form that sorts chronologically, or None if it does not hold periods."""
    text = column.cast(pl.String)
    for pattern, date_format in DATE_FORMATS.items():
        if text.str.contains(pattern).all():
            return text.str.head(10).str.to_date(date_format, strict=False)
    return text if text.str.contains(SORTABLE_PERIOD).all() else None


def rank_rows(columns: Sequence[pl.Series], row_count: int) -> np.ndarray:
    """Return the zero-based dense rank of each row by `columns`."""
    if not columns:
        return np.zeros(row_count, dtype=np.int64)
    ranks = pl.DataFrame(columns).select(pl.struct(pl.all()).rank("dense").cast(pl.Int64) - 1)
    return ranks.to_series().to_numpy()


class Layout:
    """Every array has one element for each row of the new vintage."""

    def __init__(self, release: Release) -> None:
        self.old, self.new, self.key = release.old, release.new, release.key
        self.level: str | None = release.options.get("level")
        self.identifiers = [*self.key, *([self.level] if self.level else [])]
        self.variables = [name for name in self.new.columns if name in self.old and name not in self.identifiers]
        self.measures = [
            name for name in self.variables if self.is_measure(self.old[name]) and self.is_measure(self.new[name])
        ]
        self.texts = [name for name in self.variables if self.old[name].dtype == self.new[name].dtype == pl.String]
        old_rows = self.old.unique(self.identifiers, keep="first").with_columns(_paired=True)
        self.aligned_old = self.new.select(self.identifiers).join(
            old_rows, on=self.identifiers, how="left", maintain_order="left", nulls_equal=True
        )
        self.added = self.aligned_old["_paired"].is_null().to_numpy()
        period_columns = self._find_period_columns()
        self.period_key = [column.name for column in period_columns]
        self.series_key = [name for name in self.identifiers if name not in self.period_key]
        self.periods = rank_rows(period_columns, self.new.height)
        self.series = rank_rows([self.new[name] for name in self.series_key], self.new.height)

    @staticmethod
    def is_measure(column: pl.Series) -> bool:
        return (
            column.dtype.is_numeric()
            and column.n_unique() >= MIN_DISTINCT_VALUES
            and not NON_MEASURE_NAME.search(column.name)
        )

    def _find_period_columns(self) -> list[pl.Series]:
        for name in self.key:
            if (period := parse_period(self.new[name])) is not None:
                parts = [
                    self.new[part].cast(pl.Int64, strict=False)
                    for part in self.key
                    if part != name and SUBPERIOD_NAME.match(part)
                ]
                return [period, *(part for part in parts if not part.has_nulls())]
        return []

    @cached_property
    def previous_rows(self) -> np.ndarray:
        """The index of the preceding row of the same series, or -1."""
        order = np.lexsort((self.periods, self.series))
        previous = np.full(self.new.height, -1)
        previous[order[1:]] = np.where(np.diff(self.series[order]) == 0, order[:-1], -1)
        return previous

    def get_values(self, name: str) -> np.ndarray:
        return self.new[name].cast(pl.Float64).to_numpy()

    def get_old_values(self, name: str) -> np.ndarray:
        return self.aligned_old[name].cast(pl.Float64).to_numpy()

    def get_series_rows(self, row: int) -> np.ndarray:
        """Return the row indexes of the series that contains `row`, in chronological order."""
        rows = np.flatnonzero(self.series == self.series[row])
        return rows[np.argsort(self.periods[rows], kind="stable")]

    def choose_large_row(self, name: str, random: np.random.Generator) -> int:
        """Draw a paired row from the largest tenth of the absolute values of `name`."""
        magnitudes = np.where(self.added, 0, np.nan_to_num(np.abs(self.get_values(name))))
        require(magnitudes.any())
        return int(choose_item(np.flatnonzero(magnitudes >= np.quantile(magnitudes[magnitudes > 0], 0.9)), random))

    def replace_values(self, rows: np.ndarray | Sequence[int], values: Mapping[str, np.ndarray | float]) -> Damage:
        """Write `values` at the indexes `rows`. NaN becomes null, and an integer column keeps its type."""
        columns = []
        for name, replacement in values.items():
            damaged = self.get_values(name).copy()
            damaged[rows] = replacement
            column = pl.Series(name, damaged, nan_to_null=True)
            columns.append(column.round().cast(pl.Int64) if self.new[name].dtype.is_integer() else column)
        return Damage(self.new.with_columns(columns), list(values))
