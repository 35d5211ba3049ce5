"""SQL expressions that make each tested database compare and add values as its export would.

In every template, `{0}` is a quoted column.
"""

from dataclasses import dataclass

MYSQL_DIALECTS = ("mysql", "mariadb")


@dataclass(frozen=True)
class Dialect:
    exact_text: str
    """Equal only for identical text, whatever the collation does with letter case, accents or padding."""
    exported_float: str
    """A floating-point column as the double that its exported text denotes. A 4-byte 0.1 is not the double 0.1."""
    double: str
    """Any number as a double."""
    epoch_seconds: str | None
    """A date or timestamp in whole seconds since 1970, as if UTC where naive; NULL outside the years 1 to 9999."""
    floor_to_multiple: str = "{0} - ({0} % {1} + {1}) % {1}"
    """An integer rounded down to a multiple of `{1}`. The remainder of a negative number is negative."""


_EXTRACT_EPOCH = (
    "CASE WHEN {0} >= DATE '0001-01-01' AND {0} < DATE '10000-01-01' "
    "THEN CAST(FLOOR(EXTRACT(EPOCH FROM {0})) AS BIGINT) END"
)
_MYSQL = Dialect(
    # A digest, because GROUP BY compares only the first max_sort_length bytes.
    exact_text="SHA2({0}, 256)",
    exported_float="(CAST({0} AS CHAR) + 0e0)",
    double="({0} + 0e0)",
    epoch_seconds="CASE WHEN YEAR({0}) > 0 THEN TO_SECONDS({0}) - TO_SECONDS('1970-01-01') END",
)
DIALECTS = {
    "postgresql": Dialect(
        exact_text='CAST({0} AS TEXT) COLLATE "C"',
        exported_float="CAST(CAST({0} AS TEXT) AS DOUBLE PRECISION)",
        double="CAST({0} AS DOUBLE PRECISION)",
        epoch_seconds=_EXTRACT_EPOCH,
        floor_to_multiple="CAST(FLOOR({0} / CAST({1} AS DOUBLE PRECISION)) AS BIGINT) * {1}",
    ),
    "duckdb": Dialect(
        exact_text="ENCODE(CAST({0} AS TEXT))",
        exported_float="CAST(CAST({0} AS TEXT) AS DOUBLE)",
        double="CAST({0} AS DOUBLE)",
        epoch_seconds=None,
    ),
    "sqlite": Dialect(exact_text="QUOTE({0})", exported_float="{0}", double="{0}", epoch_seconds=None),
    **dict.fromkeys(MYSQL_DIALECTS, _MYSQL),
}
