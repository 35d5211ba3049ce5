"""An acceptance covers only the reviewed change, in each command besides a paired `compare`."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.sales import build_sales

SOURCE = pl.DataFrame({"id": range(60), "at": date(2024, 3, 4), "v": np.arange(60) + 10.0})


def add_to_rows(amount, rows):
    return SOURCE.with_columns(pl.col("v") + amount * pl.col("id").is_in(list(rows)))


@pytest.mark.parametrize(
    ("reviewed", "later", "passes"),
    [
        pytest.param(add_to_rows(0.01, [3]), add_to_rows(0.01, [3]).reverse(), True, id="reordered"),
        pytest.param(add_to_rows(0.01, [3, 4]), add_to_rows(0.01, [3]), True, id="partly repaired"),
        pytest.param(add_to_rows(0.01, [3]), add_to_rows(9e9, [3]), False, id="larger"),
        pytest.param(add_to_rows(0.01, [3]), add_to_rows(0.01, [4]), False, id="other row"),
        pytest.param(add_to_rows(1, range(40)), add_to_rows(1, range(40)).reverse(), True, id="many reordered"),
        pytest.param(add_to_rows(1, range(40)), add_to_rows(1, [*range(39), 50]), False, id="beyond the examples"),
        pytest.param(SOURCE[30:], SOURCE[31:], False, id="one more missing row"),
    ],
)
def test_reconcile_by_key(reviewed, later, passes):
    vintagecheck.accept(vintagecheck.reconcile(SOURCE, reviewed, "id"), "reviewed")
    assert vintagecheck.reconcile(SOURCE, later, "id").passed == passes


def test_report_without_examples_is_still_bounded():
    vintagecheck.accept(vintagecheck.reconcile(SOURCE, add_to_rows(0.01, [3]), "id").remove_examples(), "cent")
    assert [vintagecheck.reconcile(SOURCE, add_to_rows(delta, [3]), "id").passed for delta in (0.01, 9)] == [
        True,
        False,
    ]


def test_reconcile_by_bucket():
    def reconcile_count(target):
        return vintagecheck.reconcile(SOURCE, target, time="at")

    vintagecheck.accept(reconcile_count(SOURCE[5:]), "late rows")
    targets = SOURCE[5:], SOURCE[2:], SOURCE[9:], pl.concat([SOURCE, SOURCE[:2]])
    assert [reconcile_count(target).passed for target in targets] == [True, True, False, False]


def draw_wave(seed, factor=100):
    random = np.random.default_rng(seed)
    return pl.DataFrame({"v": random.lognormal(5, 0.5, 800).round() * factor, "region": list("abcd") * 200})


ROW = pl.int_range(pl.len())


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        pytest.param(pl.col("v"), True, id="another sample"),
        pytest.param(pl.when(ROW < 80).then(-9).otherwise("v"), False, id="sentinel"),
        pytest.param(pl.when(ROW < 1).then(9e9).otherwise("v"), False, id="one extreme row"),
        pytest.param(pl.when(ROW < 80).then(0).otherwise("v"), False, id="zeros"),
        pytest.param(pl.when(pl.col("region") == "a").then(pl.col("v") * 2).otherwise("v"), False, id="one level"),
        pytest.param(pl.when(ROW >= 200).then("v"), False, id="nulls"),
    ],
)
def test_unit_change_between_waves(change, passes):
    def compare_with_baseline(wave):
        return vintagecheck.compare(draw_wave(0, 1), wave, unpaired=True, level="region")

    vintagecheck.accept(compare_with_baseline(draw_wave(1)), "cents")
    assert compare_with_baseline(draw_wave(2).with_columns(v=change)).passed == passes


def test_recoding_between_waves():
    def compare_recoded(label):
        return vintagecheck.compare(
            draw_wave(0), draw_wave(0).with_columns(pl.col("region").replace("a", label)), unpaired=True
        )

    vintagecheck.accept(compare_recoded("north"), "renamed")
    assert [compare_recoded(label).passed for label in ("north", "unknown")] == [True, False]


@pytest.mark.parametrize(
    ("baseline_amount", "amount", "passes"), [(100, 150, True), (100, 9e9, False), (300, 150, False), (10, 150, False)]
)
def test_snapshot(baseline_amount, amount, passes):
    def compare_snapshots(amounts, store):
        options = {"name": "sales", "by": "day", "sum": "amount", "store": store}
        return [vintagecheck.snapshot(build_sales([1, 2], float(amount)), **options) for amount in amounts][-1]

    vintagecheck.accept(compare_snapshots([100, 150], "first.db"), "new prices")
    assert compare_snapshots([baseline_amount, amount], "second.db").passed == passes


def test_trend():
    def evaluate_trend(last_value, expect=None):
        table = pl.DataFrame({"day": range(1, 8), "v": [98, 100, 102, 99, 101, 50, last_value]})
        return vintagecheck.trend(table, "day", measure="sum:v", expect=expect)

    vintagecheck.accept(evaluate_trend(51), "holiday")
    assert [evaluate_trend(*case).passed for case in ((51,), (2,), (51, "6"))] == [True, False, False]


def test_validate():
    def validate_maximum(table, maximum):
        contract = write_file("c.toml", f'on_fail = "stop"\n[columns.v]\ntype = "number"\nmax = {maximum}\n')
        return vintagecheck.validate(table.select("v"), contract)

    vintagecheck.accept(validate_maximum(SOURCE, 68), "one large order")
    cases = (SOURCE, 68), (add_to_rows(9e9, [59]), 68), (SOURCE, 60)
    assert [validate_maximum(*case).passed for case in cases] == [True, False, False]
