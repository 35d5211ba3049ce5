"""init and vintagecheck.toml."""

import tomllib
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO, write_file
from tests.support.vintages import NEW, OLD

UNITS = NEW.with_columns(pl.col("v") * 1000)


def test_init_then_compare_needs_no_options(cli):
    assert "--key CODE" in cli("compare", *DEMO[:2]).err
    assert cli("init", *DEMO[:2]).code == 0
    text = Path("vintagecheck.toml").read_text()
    edges = [["NATION", "PROVINCE"], ["PROVINCE", "DISTRICT"]]
    assert tomllib.loads(text) == {"format": 1, "key": ["CODE"], "level": "GEO", "hierarchy": edges}
    assert cli("compare", *DEMO[:2]).code == 1
    assert cli("compare", *DEMO[:2], "--include", "POP").code == 0
    assert (cli("init", *DEMO[:2]).code, Path("vintagecheck.toml").read_text()) == (2, text)


@pytest.mark.parametrize(
    ("directory", "key", "levels"),
    [
        ("canada-census", ["CODE"], ["CAN", "PR", "PRCD", "PRCDCSD", "PRCDDA"]),
        ("census-county", ["STATE", "COUNTY"], ["040", "050"]),
        ("ers-population-csv", ["FIPStxt"], None),
        ("owid-co2-unit-error", ["country", "year"], None),
    ],
)
def test_init_on_real_releases(data, directory, key, levels):
    setup = vintagecheck.init(data / directory / "old.csv", data / directory / "new.csv")
    assert (setup.key, setup.levels and list(setup.levels.sizes)) == (key, levels)


def test_named_comparisons_share_one_exit_code(cli):
    Path("sub").mkdir()
    for name, frame in (("old", OLD), ("good", NEW), ("bad", UNITS)):
        frame.write_csv(f"sub/{name}.csv")
    settings = 'key = "id"\nold = "old.csv"\n[comparisons.a]\nnew = "bad.csv"\n[comparisons.b]\nnew = "good.csv"\n'
    write_file("sub/c.toml", settings.encode("utf-8-sig"))
    assert cli("compare", "--config", "sub/c.toml", "-o", "r.json").code == 1
    assert (vintagecheck.load("r.a.json").passed, vintagecheck.load("r.b.json").passed) == (False, True)
    assert cli("compare", "--config", "sub/c.toml", "--name", "b").code == 0
    write_file("sub/c.toml", settings + "levle = 'x'")
    assert "Did you mean 'level'?" in cli("compare", "--config", "sub/c.toml").err
