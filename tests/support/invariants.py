"""Small sound vintages, and helpers for the tests of table-wide invariants, whole rows and text."""

import numpy as np
import polars as pl

import vintagecheck

ROW_INDEX = pl.int_range(pl.len())
COUNTS = ("people", "homes", "cars")
PANEL_KEY = ("id", "year")


def make_towns(row_count=240):
    """Towns in regions of 12, with three counts that are roughly proportional."""
    random = np.random.default_rng(5)
    sizes = random.lognormal(9, 0.6, row_count)
    labels = {"id": [f"T{row:03}" for row in range(row_count)], "region": [f"R{row // 12}" for row in range(row_count)]}
    shares = {"people": 1, "homes": 0.4, "cars": 0.15}
    counts = {name: (share * sizes * random.uniform(0.8, 1.2, row_count)).astype(int) for name, share in shares.items()}
    return pl.DataFrame(labels | counts)


def revise_counts(frame):
    random = np.random.default_rng(6)
    return frame.with_columns(
        (pl.col(name) * random.normal(1, 0.003, frame.height)).round().cast(int) for name in COUNTS
    )


def make_panel(years, town_count=30):
    """Towns that grow by 2% a year, sorted by year."""
    towns = make_towns(town_count)
    return pl.concat(
        towns.with_columns((pl.col(COUNTS) * 1.02 ** (year - 2000)).round().cast(int), year=year) for year in years
    )


def replace_cells(frame, condition, **values):
    return frame.with_columns(
        pl.when(condition).then(value).otherwise(name).alias(name) for name, value in values.items()
    )


def run_check(check, old, new, key="id", **options):
    return [
        finding
        for finding in vintagecheck.compare(old, new, key, check=check, **options).findings
        if finding.check == check
    ]


def list_outcomes(check, old, new, key="id", **options):
    """The severity, variable and cause of each root finding of one check."""
    findings = run_check(check, old, new, key, **options)
    return [(finding.severity, finding.variable, finding.cause) for finding in findings if finding.explained_by is None]


TOWNS = make_towns()
REVISED_TOWNS = revise_counts(TOWNS)
OLD_PANEL = make_panel(range(2000, 2012))
NEW_PANEL = make_panel(range(2000, 2013))
IS_NEWEST = pl.col("year") == 2012
