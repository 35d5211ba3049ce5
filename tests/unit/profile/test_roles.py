import polars as pl
import pytest

import vintagecheck
from tests.support.detection import ROW, V, compare_change, list_error_causes, replace_where
from tests.support.vintages import NEW, OLD
from vintagecheck.readers.names import is_identifier_name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("FIPS", True),
        ("BundeslandID", True),
        ("sub-region-code", True),
        ("codice_regione", True),
        ("zip", True),
        ("paid", False),
        ("COVID", False),
        ("valid_votes", False),
        ("grid", False),
        ("2024", False),
    ],
)
def test_identifier_names(name, expected):
    assert is_identifier_name(name) is expected


@pytest.mark.parametrize(
    ("old_count", "new_count", "expected"),
    [
        pytest.param(15, 17, [], id="suppression-moves"),
        pytest.param(15, 60, ["values_missing"], id="many-more"),
        pytest.param(0, 3, ["sentinel"], id="new-code"),
    ],
)
def test_a_sentinel_of_the_old_vintage_is_a_missing_value(old_count, new_count, expected):
    old = OLD.with_columns(v=replace_where(old_count > ROW, -666666666))
    result = compare_change(replace_where(ROW.is_between(1, new_count), -666666666), old=old)
    assert list_error_causes(result) == expected
    assert result.metrics.filter(variable="v")["min_old"].item() > 0


@pytest.mark.parametrize(
    ("options", "expected"), [({}, "Township 7 (id=1007)"), ({"label": "region"}, "Région 0 (id=1007)")]
)
def test_rows_are_named_by_the_label_column(options, expected):
    old, new = (frame.with_columns(name=pl.format("Township {}", ROW)) for frame in (OLD, NEW))
    finding = compare_change(replace_where(ROW == 7, -999), old=old, new=new, **options).findings[0]
    assert finding.examples[0].label == expected
    assert "Township" not in finding.summary


def test_an_unknown_label_column_is_refused():
    with pytest.raises(vintagecheck.InputError, match=r"--label.*region"):
        compare_change(V, label="regio")
