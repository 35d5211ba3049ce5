"""Pairing and selecting the tables of two releases by name."""

import pytest

from vintagecheck import InputError
from vintagecheck.readers.listing import TableEntry
from vintagecheck.workflows.release.table_pairs import pair_entries, select_pairs


def build_pairs(old_names, new_names):
    return pair_entries(*([TableEntry(name, f"{name}.csv") for name in names] for names in (old_names, new_names)))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("people", "People", "People"),
        ("people_2020", "people_2020", "people_2020"),
        ("people_2023", "people_2024", "people"),
        ("people", "people_2024", "people"),
        ("co-est2023-alldata", "co-est2024-alldata", "co-est-alldata"),
        ("2023-12-31 sales", "2024-01-31 sales", "sales"),
        ("sales_2023Q4", "sales_2024Q1", "sales"),
        ("sales_FY23", "sales_FY24", "sales"),
        ("pop_2020-2023", "pop_2020-2024", "pop"),
        ("trade_v1.9", "trade_v2", "trade"),
        ("Table 1 (2023)", "Table 1 (2024)", "Table 1"),
        ("2023/people", "2024/people", "people"),
        ("2023", "2024", "2024"),
    ],
)
def test_names_pair_without_their_year_or_version(old, new, expected):
    [pair] = build_pairs([old], [new])
    assert (pair.name, pair.old.name, pair.new.name) == (expected, old, new)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param("table1", "table2", ["table1>", ">table2"], id="number"),
        pytest.param("B20001", "B20002", ["B20001>", ">B20002"], id="code"),
        pytest.param("p_2022 p_2023", "p_2023 p_2024", ["p_2022>", "p_2023>p_2023", ">p_2024"], id="rolling-window"),
        pytest.param("v1 v2", "v1 v3", ["v1>v1", "v2>", ">v3"], id="ambiguous-version"),
        pytest.param("a A", "a A", ["A>A", "a>a"], id="case"),
        pytest.param(
            "t2010_2023 t2020_2023",
            "t2010_2024 t2020_2024",
            ["t2010_2023>t2010_2024", "t2020_2023>t2020_2024"],
            id="two-years",
        ),
    ],
)
def test_only_unambiguous_names_pair(old, new, expected):
    pairs = build_pairs(old.split(), new.split())
    assert [">".join(entry.name if entry else "" for entry in (pair.old, pair.new)) for pair in pairs] == expected


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([], ["notes", "people", "prices"]),
        (["p*"], ["people", "prices"]),
        (["!notes"], ["people", "prices"]),
        (["p*", "!prices"], ["people"]),
        (["people_2023"], ["people"]),
        (["people_2019"], ["people"]),
        (["n*.csv"], ["notes"]),
    ],
)
def test_select_pairs(patterns, expected):
    pairs = build_pairs(["people_2023", "prices", "notes"], ["people_2024", "prices"])
    assert [pair.name for pair in select_pairs(pairs, patterns)] == expected


@pytest.mark.parametrize(("pattern", "message"), [("peple", "Did you mean 'people'"), ("!*", "excludes every table")])
def test_empty_selection_is_an_error(pattern, message):
    with pytest.raises(InputError, match=message):
        select_pairs(build_pairs(["people"], ["people"]), [pattern])
