import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, compare_change, replace_where
from tests.support.results import filter_findings
from tests.support.vintages import NEW, OLD, ROWS


@pytest.mark.parametrize(("missing_count", "severity"), [(1, "warning"), (6, "warning"), (7, "error"), (ROWS, "error")])
def test_the_limit_is_two_percent_of_the_rows(missing_count, severity):
    [finding] = filter_findings(compare_change(replace_where(missing_count > ROW, None), "nulls"), "nulls")
    assert (finding.severity, finding.count) == (severity, missing_count)


def test_an_emptied_level_fails_under_the_limit():
    old, new = (frame.with_columns(level=ROW < 3) for frame in (OLD, NEW))
    [finding] = compare_change(replace_where(ROW < 3, None), "nulls", old, new, level="level").findings
    assert (finding.severity, finding.level, finding.count) == ("error", "true", 3)


@pytest.mark.parametrize(("text", "severity"), [("2-1", "error"), ("postponed", "info")])
def test_sparse_results_are_not_notes(text, severity):
    old, new = (
        pl.DataFrame({"id": range(100), "result": [text] * count + [None] * (100 - count)}) for count in (30, 20)
    )
    assert [finding.severity for finding in vintagecheck.compare(old, new, "id", check="nulls").findings] == [severity]
