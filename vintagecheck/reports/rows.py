"""Every offending row, as CSV or Parquet."""

from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from vintagecheck.metrics.parallel import map_parallel
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Finding
from vintagecheck.model.outcome import Outcome
from vintagecheck.readers.column import to_text
from vintagecheck.readers.frames import MAX_EXACT_FLOAT_INTEGER

_COLUMNS = (
    "key",
    "level",
    "variable",
    "old",
    "new",
    "check",
    "severity",
    "cause",
    "label",
    "expected",
    "suppressed_by",
)
_VALUE_COLUMNS = ("old", "new", "expected")
_FINDING_COLUMNS = ("variable", "level", "check", "severity", "cause", "suppressed_by")
_FORMULA_PATTERN = r"^(?:\s*[=@]|[\t\r]|\s*[-+].)"  # Text that a spreadsheet would evaluate.
_MAX_COLLECTED_FINDINGS = 2  # At once. The rows of each may be as many as the table has.


def write(outcome: Outcome, path: Path) -> None:
    """Write the rows of each root error and warning."""
    if outcome.manifest.get("examples") is False:
        raise InputError("A .csv or .parquet report is nothing but keys and values, which --no-examples rules out.")
    findings = [finding for finding in outcome.ungrouped_roots if finding.severity != "info" and finding.examples]
    # The rows may exceed memory, so each finding's are collected once for the schema and again for writing.
    empty = pl.DataFrame(schema={name: pl.Float64 if name in _VALUE_COLUMNS else pl.String for name in _COLUMNS})
    frames = map_parallel(_collect_schema, findings, _MAX_COLLECTED_FINDINGS)
    empty = pl.concat([empty, *frames], how="diagonal_relaxed")
    text_columns = _VALUE_COLUMNS if pl.String in empty.select(_VALUE_COLUMNS).dtypes else ()
    empty = empty.cast(dict.fromkeys(text_columns, pl.String))
    is_parquet = path.suffix.lower() == ".parquet"

    def build_batch(finding: Finding) -> pl.DataFrame:
        columns = _collect_columns(finding)
        columns |= {name: to_text(columns[name]) for name in text_columns}
        if not is_parquet:
            columns |= {name: _escape_formulas(cells) for name, cells in columns.items() if cells.dtype == pl.String}
        # Polars repeats a scalar without copying it.
        cells = {
            name: pl.lit(column.item(), column.dtype) if len(column) == 1 else column
            for name, column in columns.items()
        }
        return pl.concat([empty, columns["key"].to_frame("key").with_columns(**cells)], how="diagonal")

    source = register_io_source(lambda *_: map(build_batch, findings), schema=empty.schema)
    (source.sink_parquet if is_parquet else source.sink_csv)(path)


def _collect_schema(finding: Finding) -> pl.DataFrame:
    return pl.DataFrame(schema={name: cells.dtype for name, cells in _collect_columns(finding).items()})


def _collect_columns(finding: Finding) -> dict[str, pl.Series]:
    """Return the report's columns by name. One that is the same in all rows has a single cell."""
    if finding.rows is None:
        raise InputError(
            "A saved report keeps only the worst rows. For all of them, run the command again with this -o."
        )
    rows = finding.rows()
    constants = {name: getattr(finding, name) for name in _FINDING_COLUMNS}
    columns = {name: pl.Series([value], dtype=pl.String) for name, value in constants.items()}
    columns["key"] = rows.keys.select(pl.concat_str(pl.all(), separator=" | ")).to_series()
    columns |= {
        name: cells.cast(pl.String)
        for name, cells in (("level", rows.levels), ("label", rows.names))
        if cells is not None
    }
    columns |= {name: _convert_values(getattr(rows, name)) for name in _VALUE_COLUMNS}
    if len(rows.key_names) > 1:
        columns |= {f"key:{name}": column for name, column in zip(rows.key_names, rows.keys, strict=True)}
    return columns


def _convert_values(cells: pl.Series | None) -> pl.Series:
    """Return numbers as floats, unless that would lose digits, and anything else as text."""
    if cells is None or cells.dtype == pl.Null:
        return pl.Series([None], dtype=pl.Float64)
    if not cells.dtype.is_numeric():
        return to_text(cells)
    floats = cells.cast(pl.Float64)
    return to_text(cells) if not cells.dtype.is_float() and (floats.abs() >= MAX_EXACT_FLOAT_INTEGER).any() else floats


def _escape_formulas(texts: pl.Series) -> pl.Series:
    """Prefix an apostrophe to each formula. A signed number is not one."""
    if not texts.str.contains(_FORMULA_PATTERN).any():
        return texts
    is_formula = texts.str.contains(_FORMULA_PATTERN) & texts.cast(pl.Float64, strict=False).is_null()
    return ("'" + texts).zip_with(is_formula, texts).alias(texts.name)
