"""Type inference: the kind of a stored column, its values, and the cells that do not parse."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.readers import dates, numbers
from vintagecheck.readers.annotations import ANNOTATION, strip_annotations
from vintagecheck.readers.null_codes import mask_null_codes
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.separators import count_separator_votes

Kind = Literal["number", "boolean", "text", "date", "empty", "nested"]
type SeparatorResolver = Callable[[pl.Series], str]
"""Returns the decimal separator for cells that have been stripped of formatting."""

MISSING_MARKERS = (
    *("na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "(na)", "nan", "-nan", "null", "none", "nil", "\\n"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "…", ":"),
    # Suppression symbols of the US and UK statistical offices.
    *("(x)", "(d)", "(s)", "**", "***", "*****", "[x]", "[c]", "[z]"),
)
NUMBER_MISSING_MARKERS = ("N",)
"""Missing only among numbers: the Census Bureau's N (too few cases) means "no" elsewhere."""

MIN_LOW_CARDINALITY_ROWS = 2000  # In a shorter column, deduplication costs more than it saves.
CARDINALITY_SAMPLE_ROWS = 1000
MAX_SAMPLE_CARDINALITY = 300  # With more distinct values in the sample, deduplication removes too few cells.
MIN_CONVERTED_CHUNK_ROWS = 16_384  # Shorter chunks, as of a wide CSV, cost more in Python calls than a copy does.
MIN_GATHERED_LENGTH = 100_000  # Converting fewer values takes less time than one call of `Series.gather`.
MIN_FILLED_LENGTH = 20_000  # From here on, `fill_null` is faster than leaving the nulls to `to_numpy`.
NUMBER_SAMPLE_ROWS = 500
MIN_DISTINCT_NUMBERS = 8  # With fewer among a majority of symbols, the column holds category codes.
MAX_SUPPRESSION_SYMBOLS = 3  # Publishers use few symbols, such as x and <5.

# Eurostat appends flags to its marker, as in ": c".
_MARKER_PATTERN = "(?i)^(?:" + "|".join(map(pl.escape_regex, MISSING_MARKERS)) + "|: ?[a-z@]{1,5})$"
_BOOLEAN_PATTERN = "(?i)^(?:true|false)$"
_NUMBER_LIKE_PATTERN = rf"^(?:[^\pL]|[eE]|{numbers.CURRENCY})*(?:$|\d{ANNOTATION})|(?i)^[-+]?inf(?:inity)?$"
_TYPED_PATTERN = "|".join(
    f"(?:{pattern})" for pattern in (_NUMBER_LIKE_PATTERN, _MARKER_PATTERN, _BOOLEAN_PATTERN, dates.DATE_PATTERN)
)


@dataclass(frozen=True)
class Column:
    kind: Kind
    values: pl.Series
    """Null where a cell is missing or does not parse."""
    bad_rows: Ints = field(default_factory=lambda: np.empty(0, np.intp))

    @property
    def numeric(self) -> bool:
        return self.kind in ("number", "boolean")

    def to_floats(self) -> Floats:
        """Return the values of a numeric column, with NaN for null."""
        dtype = self.values.dtype
        # For these types numpy converts exactly, and a cast in polars would add a copy.
        is_native = dtype.is_float() or (dtype.is_integer() and dtype != pl.Int128 and not self.values.has_nulls())
        values = self.values if is_native else self.values.cast(pl.Float64)
        if values.has_nulls() and len(values) >= MIN_FILLED_LENGTH:
            values = values.rechunk().fill_null(np.nan)
        if values.n_chunks() == 1 or len(values) < MIN_CONVERTED_CHUNK_ROWS * values.n_chunks():
            return values.rechunk().to_numpy().astype(np.float64, copy=False)
        # One pass joins and converts the chunks.
        return np.concatenate([chunk.to_numpy() for chunk in values.get_chunks()], dtype=np.float64)

    def gather_floats(self, rows: Ints) -> Floats:
        """Return `to_floats` at `rows`."""
        if len(self.values) < MIN_GATHERED_LENGTH + len(rows):
            return self.to_floats().take(rows)
        return Column(self.kind, self.values.gather(rows)).to_floats()

    def get_filled_mask(self) -> Mask:
        """Return a mask of the cells that are not missing, including those that do not parse."""
        values = self.values.fill_nan(None) if self.values.dtype.is_float() else self.values
        is_filled = values.is_not_null().to_numpy(writable=True)
        is_filled[self.bad_rows] = True
        return is_filled


def build_column(kind: Kind, text: pl.Series, values: pl.Series) -> Column:
    """Build a column whose bad rows are those with `text` but no parsed value."""
    return Column(kind, values, np.flatnonzero((values.is_null() & text.is_not_null()).to_numpy()))


def to_text(stored: pl.Series) -> pl.Series:
    """Convert any column to trimmed text without loss of digits. An empty cell becomes null."""
    if stored.dtype.is_integer():
        return stored.cast(pl.String)
    if stored.dtype in (pl.Date, pl.Datetime):
        return dates.format_timestamps(dates.to_timestamps(stored, keeps_nanoseconds=True))
    if stored.dtype.is_float():
        return stored.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if stored.dtype == pl.Binary:
        return stored.bin.encode("hex")
    if stored.dtype == pl.Duration:
        return stored.dt.to_string("iso")
    if stored.dtype.is_nested() or stored.dtype == pl.Object:
        return pl.Series([None if cell is None else str(cell) for cell in stored.to_list()], dtype=pl.String)
    return _normalize_labels(stored.cast(pl.String))[0]


def _normalize_labels(text: pl.Series) -> tuple[pl.Series, pl.Series | None]:
    """Return the normalized `text` and its `find_repeated_values`. If those show it to be normalized, it is `text`."""
    if (distinct := find_repeated_values(text)) is None:
        return _normalize_text(text), None
    normalized = _normalize_text(distinct)
    return text if normalized.equals(distinct) else _normalize_text(text), normalized.drop_nulls()


def _normalize_text(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars()
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFC").str.strip_chars("\ufeff\u200b")
    return text.replace("", None) if (text.str.len_bytes() == 0).any() else text


def find_repeated_values(cells: pl.Series) -> pl.Series | None:
    """Return the distinct values of a long, low-cardinality column, or None for any other column."""
    is_long = len(cells) > MIN_LOW_CARDINALITY_ROWS
    if is_long and cells.head(CARDINALITY_SAMPLE_ROWS).n_unique() <= MAX_SAMPLE_CARDINALITY:
        return cells.unique().drop_nulls()
    return None


def has_match(text: pl.Series, pattern: str) -> bool:
    distinct = find_repeated_values(text)
    return (text if distinct is None else distinct).str.contains(pattern).any()


def create_categorical_type() -> pl.Categorical:
    """Return a type with categories of its own, so that its codes count from zero."""
    return pl.Categorical(pl.Categories.random())


def unwrap_extension(cells: pl.Series) -> pl.Series:
    """Return the storage of an Arrow extension column, such as pandas periods. Other columns are unchanged."""
    return cells.ext.storage() if isinstance(cells.dtype, pl.BaseExtension) else cells


def mask_missing_markers(text: pl.Series, options: ReadOptions) -> pl.Series:
    """Replace the built-in missing markers and `options.null` in trimmed `text` with null."""
    return mask_null_codes(text.set(text.str.contains(_MARKER_PATTERN).fill_null(False), None), options.null)


def infer_column(
    stored: pl.Series, options: ReadOptions, resolve_separator: SeparatorResolver, expect: Kind | None = None
) -> Column:
    """Infer the kind of a column from all of its cells. With `expect`, one cell of that kind is sufficient."""
    dtype = stored.dtype
    if stored.null_count() == len(stored):
        return Column("empty", pl.repeat(None, len(stored), dtype=pl.Null, eager=True))
    if dtype.is_numeric():
        return Column("number", mask_null_codes(stored, options.null))
    if dtype == pl.Boolean:
        return Column("boolean", stored)
    if dtype in (pl.Date, pl.Datetime):
        return Column("date", dates.to_timestamps(stored, keeps_nanoseconds=True))
    if dtype == pl.Duration:
        return Column("number", stored.dt.total_seconds(fractional=True))
    if dtype.is_nested():
        return Column("nested", stored)
    # The hexadecimal form of bytes may consist of digits, but is never a number.
    if expect == "text" or dtype == pl.Binary:
        return Column("text", mask_null_codes(to_text(stored), options.null))
    if (values := _parse_unformatted_numbers(stored, options, resolve_separator)) is not None:
        return Column("number", mask_null_codes(values, options.null))
    text, labels = _normalize_labels(stored if dtype == pl.String else to_text(stored))
    text, labels = (
        mask_null_codes(text, options.null),
        labels if labels is None else mask_null_codes(labels, options.null),
    )
    if expect is None and labels is not None and labels.count() and not labels.str.contains(_TYPED_PATTERN).any():
        return Column("text", text)
    return _infer_from_text(text, options, resolve_separator, expect)


def _parse_unformatted_numbers(
    stored: pl.Series, options: ReadOptions, resolve_separator: SeparatorResolver
) -> pl.Series | None:
    """Fast path for text that holds only unformatted numbers and missing markers. Return None for other columns."""
    if stored.dtype != pl.String:
        return None
    sample = stored.gather_every(len(stored) // NUMBER_SAMPLE_ROWS + 1)
    if not sample.str.contains(r"^-?[\d.,]*\d$").any():
        return None
    votes = count_separator_votes(sample)
    minority_count, majority_count = sorted((votes.point, votes.comma))
    if majority_count == 0:
        values = stored.cast(pl.Int64, strict=False)
    elif minority_count == 0 and majority_count > len(sample) / 2 and not options.null:
        values = numbers.parse_numbers(stored, resolve_separator(sample))
    else:
        return None
    unparsed = stored.filter(values.is_null()).unique() if values.null_count() > stored.null_count() else stored.clear()
    return values if values.count() and not mask_missing_markers(to_text(unparsed), options).count() else None


def _infer_from_text(
    text: pl.Series, options: ReadOptions, resolve_separator: SeparatorResolver, expect: Kind | None
) -> Column:
    # In a text column NA may be Namibia, so the markers are masked only if the column is of another kind.
    cells = mask_missing_markers(text, options)
    if cells.count() == 0:
        return Column("empty", cells.cast(pl.Null))
    is_boolean = cells.str.contains(_BOOLEAN_PATTERN)
    if expect is None and is_boolean.sum() * 2 > cells.count():
        values = cells.str.len_bytes() == len("true")
        return build_column("boolean", cells, values.set(~is_boolean.fill_null(False), None))
    if expect is None and dates.is_date_column(cells):
        try:
            return build_column("date", cells, dates.parse_dates(cells, options.date_order))
        except dates.AmbiguousDatesError:
            return Column("text", text)
    return _parse_formatted_numbers(cells, options, resolve_separator, expect) or Column("text", text)


def _parse_formatted_numbers(
    cells: pl.Series, options: ReadOptions, resolve_separator: SeparatorResolver, expect: Kind | None
) -> Column | None:
    """Return a number column, or None if too few `cells` are numbers."""
    cells = mask_null_codes(cells, NUMBER_MISSING_MARKERS)
    if cells.count() == 0:
        return Column("empty", cells.cast(pl.Null)) if expect == "number" else None
    is_number_like = cells.str.contains(_NUMBER_LIKE_PATTERN)
    min_count = 1 if expect == "number" else _count_unsuppressed_cells(cells, is_number_like) / 2
    if is_number_like.sum() < min_count:
        return None
    stripped = numbers.strip_formatting(strip_annotations(cells))
    values = stripped.cast(pl.Int64, strict=False)
    if values.null_count() > cells.null_count():
        values = numbers.parse_numbers(stripped, resolve_separator(stripped))
    if values.count() < min_count:
        return None
    return Column("number", mask_null_codes(values, options.null), build_column("number", cells, values).bad_rows)


def _count_unsuppressed_cells(cells: pl.Series, is_number_like: pl.Series) -> int:
    """Count the non-null `cells`, excluding a few symbols, however frequent, among many distinct numbers."""
    is_number = is_number_like & ~cells.str.contains("^[<>≤≥*]")
    has_suppression_symbols = (
        is_number.sum() >= MIN_DISTINCT_NUMBERS
        and cells.filter(~is_number).n_unique() <= MAX_SUPPRESSION_SYMBOLS
        and cells.filter(is_number).n_unique() >= MIN_DISTINCT_NUMBERS
    )
    return int(is_number.sum()) if has_suppression_symbols else cells.count()
