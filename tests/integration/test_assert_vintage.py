import pytest

import vintagecheck
from tests.support.files import DEMO, write_file
from tests.support.releases import get_verdicts, write_releases
from tests.support.vintages import NEW, OLD
from vintagecheck.testing import assert_vintage


def test_assert_vintage_raises_with_the_summary():
    old, new = DEMO[:2]
    assert assert_vintage(old, old, "CODE").passed
    with pytest.raises(AssertionError, match="INCOME is 1,000 times"):
        assert_vintage(old, new, key="CODE", level="GEO")


def test_assert_vintage_reads_the_settings_that_the_command_reads(cli):
    old, new = write_releases({"a": OLD}, {"a": NEW})
    write_file("t.csv", "mre\n0.0001")
    write_file("vintagecheck.toml", 'key = "id"\nthresholds = "t.csv"')
    assert cli("compare", old, new).code == 1
    with pytest.raises(AssertionError, match="FAIL"):
        assert_vintage(old, new, key="id")
    assert assert_vintage(old, new, key="id", config=None).passed
    assert vintagecheck.compare(old, new, key="id").passed


def test_config_runs_all_named_comparisons_or_one():
    write_releases()
    comparisons = '[comparisons.a]\nnew = "new/good.csv"\n[comparisons.b]\nnew = "new/bad.csv"\n'
    config = write_file("c.toml", f'key = "id"\nold = "old/good.csv"\noutput = "r.json"\n{comparisons}')
    assert get_verdicts(vintagecheck.compare(config=config)) == [("b", "fail"), ("a", "pass")]
    assert assert_vintage(config=config, name="a").manifest["name"] == "a"
    with pytest.raises(AssertionError, match="b: v is 1,000 times"):
        assert_vintage(config=config)
    with pytest.raises(vintagecheck.InputError, match="name no comparison 'c'"):
        vintagecheck.compare(config=config, name="c")
