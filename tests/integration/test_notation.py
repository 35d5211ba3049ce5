"""How a number is written matters to some commands, and must not to others."""

import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.store import query_store


@pytest.mark.parametrize(("cell", "passes"), [("61.20 p", True), ("61.2", False), ("61.2 e", False)])
def test_reconcile_compares_the_flag_after_a_number(cell, passes):
    source, target = (
        write_file(name, f"id,v\na,{text}\nb,7.5\nc,8.25\n") for name, text in (("s.csv", "61.2 p"), ("t.csv", cell))
    )
    assert vintagecheck.reconcile(source, target, "id").passed is passes


def test_parent_sums_do_not_change_the_meaning_of_thousands_separators():
    path = write_file(
        "t.csv", 'id,state,total,change\na,X,"1,234,500","12,500"\nb,X,"2,000,000",980\nc,Y,"3,000,000","1,200"\n'
    )
    metrics = vintagecheck.compare(path, path, "id", parent="state").metrics
    assert metrics.filter(variable="change")["sum_new"].to_list() == [14_680, 14_680]


def test_trend_stores_no_row_value_without_examples(cli):
    write_file(
        "t.csv", "day,v\n" + "".join(f"2024-01-0{day},{value}\n" for day in range(1, 8) for value in (1, 987_650 + day))
    )
    output = cli("trend", "t.csv", "--partition", "day", "--measure", "max:v", "--no-examples", "--store", "s.db")
    assert output.code == 0
    assert query_store("SELECT count(*), count(value) FROM trend_points") == [(7, 0)]
