import csv
import errno
import io
import json
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vintagecheck
from tests.support.files import DEMO, ROOT, write_file
from tests.support.results import filter_findings
from vintagecheck.reports import split

SURVEY = ROOT / "fixtures/survey"


def validate_cells(cells, terms, extra="", **options):
    table = "id,v\n" + "".join(f'k{row},"{cell}"\n' for row, cell in enumerate(cells))
    contract = f'key = ["id"]\n[columns.v]\n{terms}\n{extra}'
    return vintagecheck.validate(write_file("t.csv", table), write_file("c.toml", contract), **options)


@pytest.mark.parametrize(
    ("terms", "cells", "expected"),
    [
        ('type = "integer"', ["1", "2.0", "2.5", "x", "", "NA"], {"bad_cells": [4, 5]}),
        ('type = "number"', ["1", "inf", "2"], {"bad_cells": [3]}),
        ('type = "number"', ["a", "b", "c", "1"], {"type_change": [2, 3, 4]}),
        ('type = "number"\nmin = 1\nbelow = 5', ["1", "4.9", "5"], {"range": [4]}),
        ('type = "integer"\nabove = 0\nnull_codes = { "-9" = "refused" }', ["1", "-9", "-9.0", "0"], {"range": [5]}),
        (
            'type = "integer"\nmax_null_rate = 0\nnull_codes = { "-9" = "refused" }',
            ["1", "-9", ""],
            {"required": [3, 4]},
        ),
        ('type = "integer"\nmax_null_rate = 0.25', ["1", "", "", "2"], {"null_rate": [3, 4]}),
        ('type = "integer"\nallowed = [1, 2]', ["1", "2.0", "3"], {"allowed": [4]}),
        ('type = "text"\nallowed = ["NA", "007"]', ["NA", "007", "7", ""], {"allowed": [4]}),
        ("type = 'text'\npattern = '\\d{2}'", ["01", "012"], {"pattern": [3]}),
        ('type = "boolean"', ["TRUE", "no", "1", "maybe"], {"bad_cells": [5]}),
        (
            'type = "date"\nmin = 2024-01-01',
            ["2024-01-31", "2024-02-30", "2023-12-31"],
            {"bad_cells": [3], "range": [4]},
        ),
        (
            'type = "datetime"\nmax = 2024-01-01T00:00:00Z',
            ["2024-01-01T01:00+02:00", "2024-01-01 00:01"],
            {"range": [3]},
        ),
    ],
)
def test_violations_have_their_lines(terms, cells, expected):
    errors = filter_findings(validate_cells(cells, terms), severity="error")
    assert {finding.check: [example.line for example in finding.examples] for finding in errors} == expected


def test_null_codes_are_counted_and_stay_out_of_statistics():
    result = validate_cells(
        ["2", "4", "-9", "-9", "-8"],
        'type = "integer"\nmin_mean = 3\nmax_sum = 5\nnull_codes = { "-9" = "refused", "-8" = "not asked" }',
    )
    assert result.metrics.filter(variable="v").select("n", "mean", "null_codes").row(0) == (
        2,
        3,
        "refused: 2; not asked: 1",
    )
    assert [finding.summary for finding in filter_findings(result, "table_bound")] == [
        "The sum of v is 6, and must be at most 5."
    ]


def test_rules_and_quotas():
    result = validate_cells(
        ["1", "", "9"], 'type = "integer"', '[[rules]]\nholds = "v < 5"\n[[quotas]]\nname = "twos"\nwhere = "v = 2"'
    )
    assert [(finding.check, finding.count) for finding in result.findings] == [
        ("rule", 1),
        ("table_bound", 0),
        ("rule_unknown", 1),
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "v IN (SELECT v FROM read_csv('t.csv'))",
        "v IN (FROM 't.csv')",
        "__import__('os')",
        "v > 1 garbage here",
        "v + 1",
        "w > 1",
    ],
)
def test_a_rule_that_is_no_condition_on_the_table_is_refused(rule):
    with pytest.raises(vintagecheck.InputError, match=r"c\.toml"):
        validate_cells(["1"], 'type = "integer"', f'[[rules]]\nholds = "{rule}"')


def test_columns_and_keys():
    write_file("c.toml", 'key = "id"\n[columns.score]\ntype = "integer"')
    result = vintagecheck.validate(write_file("t.csv", "id,scores\na,1\na,2\n,3\n"), "c.toml")
    assert {finding.check for finding in result.findings} == {
        "missing_column",
        "unexpected_column",
        "duplicate_keys",
        "required",
    }
    assert "renamed to scores" in filter_findings(result, "missing_column")[0].message


def test_a_stop_or_a_high_reject_rate_writes_no_clean_file(cli):
    for on_fail in ("stop", "quarantine"):
        result = validate_cells(
            ["1", "x"], f'type = "integer"\non_fail = "{on_fail}"', clean="clean.csv", overwrite=True
        )
        assert (result.passed, Path("clean.csv").exists()) == (False, False)
    assert Path("clean.quarantine.csv").read_text() == 'id,v,_line,_reasons\nk1,"x",3,v is not a whole number\n'
    write_file("clean.csv", "earlier")
    assert cli("validate", "t.csv", "--contract", "c.toml", "--clean", "clean.csv").code == 2
    assert cli("validate", "t.csv", "--contract", "c.toml", "--quarantine", "t.csv", "--overwrite").code == 2
    assert Path("clean.csv").read_text() == "earlier"


@given(
    st.lists(
        st.tuples(st.sampled_from(["1", "02", "3.0", " 4", "9", "x", "", "-9"]), st.text('a=, "é\n', max_size=5)),
        min_size=1,
    )
)
def test_rows_are_conserved_and_values_unchanged(cells):
    rows = [[f"{row:03}", *pair] for row, pair in enumerate(cells)]
    # Enough valid rows that the column as a whole keeps its type.
    valid_rows, text = [[f"valid_rows{row}", "1", "a"] for row in range(len(rows))], io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([["id", "v", "note"], *valid_rows, *rows])
    terms = 'type = "integer"\nmax = 5\non_fail = "quarantine"\nnull_codes = { "-9" = "refused" }'
    write_file("c.toml", f'key = ["id"]\nextra_columns = "allow"\nmax_reject_rate = 1\n[columns.v]\n{terms}')
    result = vintagecheck.validate(
        write_file("t.csv", text.getvalue()), "c.toml", "clean.csv", "quarantine.csv", overwrite=True
    )
    clean, rejected = (
        list(csv.reader(io.StringIO(Path(name).read_bytes().decode())))[1:] for name in ("clean.csv", "quarantine.csv")
    )
    assert clean == valid_rows + [row for row in rows if row[1] not in ("9", "x")]
    assert [row[:3] for row in rejected] == [row for row in rows if row[1] in ("9", "x")]
    assert result.rows["read"] == 2 * len(rows) == result.rows["clean"] + len(rejected)


@pytest.mark.parametrize("table", [SURVEY / "wave1.csv", DEMO[0]])
def test_a_table_meets_the_contract_drafted_from_it(cli, table):
    assert cli("init", "--contract", table).code == 0
    assert cli("validate", table, "--contract", "contract.toml").code == 0
    pl.read_csv(table).with_columns(pl.nth(-1) * -1).write_csv("worse.csv")
    assert cli("validate", "worse.csv", "--contract", "contract.toml").code == 1


def test_compare_applies_a_contract_to_both_vintages():
    write_file("c.toml", 'key = "id"\n[columns.v]\ntype = "integer"\nmax = 5\nnull_codes = { "-9" = "refused" }')
    old, new = write_file("old.csv", "id,v\na,1\nb,-9\nc,5\n"), write_file("new.csv", "id,v\na,2\nb,-9\nc,6\n")
    result = vintagecheck.compare(old, new, contract="c.toml")
    assert result.metrics.select("n", "sum_old", "sum_new").rows() == [(2, 6, 8)]
    assert [finding.check for finding in filter_findings(result, severity="error")] == ["range"]


def test_a_null_code_that_is_also_a_missing_marker_is_counted_under_its_meaning():
    contract = write_file("c.toml", 'key = "id"\n[columns.v]\ntype = "integer"\nnull_codes = { "NA" = "not asked" }\n')
    result = vintagecheck.validate(write_file("t.csv", "id,v\na,1\nb,NA\nc,\n"), contract)
    assert result.metrics.filter(variable="v").select("nulls", "null_codes").row(0) == (2, "not asked: 1")


def test_a_null_code_matches_with_a_decimal_comma():
    result = validate_cells(["2,5", "9999,0", "3,5"], 'type = "number"\nnull_codes = { "9999" = "unknown" }')
    assert result.metrics.filter(variable="v").select("null_codes", "mean").row(0) == ("unknown: 1", 3)


@pytest.mark.parametrize(
    ("rule", "violation_count"), [("v >= '2024-01-02'", 1), ("v < DATE '2024-01-02'", 2), ("COUNT(*) = 3", 0)]
)
def test_rules_on_dates_and_on_no_column(rule, violation_count):
    result = validate_cells(["2024-01-01", "2024-01-02", "2024-01-03"], 'type = "date"', f'[[rules]]\nholds = "{rule}"')
    assert sum(finding.count for finding in filter_findings(result, "rule")) == violation_count


def test_json_records_are_unchanged_and_stale_quarantine_is_cleared():
    records = [{"id": 1, "v": 2, "more": {"a": [1, 2]}}, {"id": 2, "v": True}, {"id": 3, "v": "oops"}]
    terms = 'max_reject_rate = 1\nextra_columns = "allow"\n[columns.v]\ntype = "integer"\non_fail = "quarantine"'
    table, contract = write_file("t.jsonl", "\n".join(map(json.dumps, records))), write_file("c.toml", terms)
    for clean in ("clean.jsonl", "clean.parquet"):
        vintagecheck.validate(table, contract, clean=clean)
    assert json.loads(Path("clean.jsonl").read_text()) == records[0]
    assert pl.read_parquet("clean.parquet")["v"].to_list() == [2]
    assert [json.loads(line)["v"] for line in Path("clean.quarantine.jsonl").read_text().splitlines()] == [True, "oops"]
    vintagecheck.validate(write_file("t.jsonl", json.dumps(records[0])), contract, clean="clean.jsonl", overwrite=True)
    assert Path("clean.quarantine.jsonl").read_text() == ""


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ('type = "integr"', "columns.v.type: cannot be 'integr'. Did you mean 'integer'?"),
        ("min = 1", "columns.v.type is missing"),
        ('type = "integer"\nmaxx = 1', "unknown setting 'maxx'. Did you mean 'max'?"),
        ('type = "integer"\non_fail = "quarantin"', "Did you mean 'quarantine'?"),
        ('type = "integer"\nmin = "a"', "columns.v.min: 'a' is not of the type integer"),
        ('type = "integer"\nmin = 2\nmax = 1', "min is above max"),
        ('type = "integer"\nmax_null_rate = 5', "from 0 to 1"),
        ('type = "integer"\nmax_sum = "5"', "max_sum must be a number"),
        ('type = "text"\nmin = 1', "does not apply to the type text"),
        ('type = "date"\nmax_mean = 1', "does not apply to the type date"),
        ('type = "text"\npattern = "(?=a)"', "not a regular expression"),
        ('type = "text"\n[[rules]]\nhold = "v > 1"', "rules item 1: unknown setting 'hold'. Did you mean 'holds'?"),
        ('type = "text"\n[[quotas]]\nname = "a"', "quotas item 1.where is missing"),
    ],
)
def test_invalid_contract_names_the_setting(terms, message):
    with pytest.raises(vintagecheck.InputError) as caught:
        validate_cells(["1"], terms)
    assert message in str(caught.value)


def test_run_is_not_recorded_if_the_clean_file_cannot_be_written(monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    validate_cells(["1"], 'type = "integer"', store="s.db")
    monkeypatch.setattr(split, "write_rows", raise_disk_full)
    with pytest.raises(vintagecheck.InputError, match="No space left"):
        validate_cells(["1"], 'type = "integer"', clean="clean.csv", store="s.db")
    assert len(vintagecheck.history("s.db").runs) == 1


@pytest.mark.parametrize(("clean", "expected"), [("clean.parquet", ["assumed_encoding"]), ("clean.csv", [])])
def test_assumed_encoding_is_a_warning(clean, expected):
    table, contract = write_file("t.csv", "v\nCafé\n".encode("cp1252")), write_file("c.toml", 'columns.v.type = "text"')
    result = vintagecheck.validate(table, contract, clean)
    assert [finding.check for finding in filter_findings(result, severity="warning")] == expected
