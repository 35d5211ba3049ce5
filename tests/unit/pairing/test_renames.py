import numpy as np
import polars as pl

import vintagecheck


def test_every_renamed_column_finds_its_successor():
    random = np.random.default_rng(1)
    old = pl.DataFrame({"id": range(100)} | {f"old{index}": random.lognormal(5, 1, 100) for index in range(80)})
    old = old.with_columns(town=pl.format("T{}", "id"), dropped=random.lognormal(5, 1, 100))
    names = {f"old{index}": f"new{79 - index}" for index in range(80)} | {"town": "place"}
    new = old.drop("dropped").with_columns(pl.col(pl.Float64) * 1.02).rename(names)
    result = vintagecheck.compare(old, new.with_columns(unrelated=random.lognormal(5, 1, 100)), "id")
    assert {finding.variable: finding.related[0] for finding in result.findings if finding.cause == "renamed"} == names
