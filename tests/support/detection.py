"""Running single checks of `compare` on small frames."""

import numpy as np
import polars as pl

import vintagecheck
from tests.support.vintages import NEW, OLD, ROWS

ROW = pl.int_range(pl.len())
V = pl.col("v")


def compare_change(change, check=(), old=OLD, new=NEW, **options):
    """Compare `old` with `new` after replacing its column v by the expression `change`."""
    return vintagecheck.compare(old, new.with_columns(v=change), "id", check=check, **options)


def list_error_causes(result):
    return [finding.cause for finding in result.stories if finding.severity == "error"]


def replace_where(condition, value):
    return pl.when(condition).then(value).otherwise(V)


def draw_noise(seed, sigma):
    return np.random.default_rng(seed).lognormal(0, sigma, ROWS)
