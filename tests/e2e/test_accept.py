"""The command `accept`, and the file that it writes."""

import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO, write_file
from tests.support.results import filter_findings
from vintagecheck.config.accepted import DEFAULT_PATH, read_acceptances

ENTRY = '[[accepted]]\ncheck = "scaled"\nreason = "r"\nbaseline = "b"\ncount = 1\n'
ACCEPT_SCRIPT = """
import sys, vintagecheck
accept, report = vintagecheck.accept, vintagecheck.load("r.json")
print(flush=True)
sys.stdin.read()
accept(report, "reviewed", variable=sys.argv[1])
"""


def test_eight_concurrent_runs_lose_no_entry_and_leave_no_lock_file():
    names = list("abcdefgh")
    source = pl.DataFrame({name: [1] for name in ("id", *names)})
    vintagecheck.reconcile(source, source.with_columns(pl.col(names) + 1), "id").write("r.json")
    files_before = set(Path().iterdir())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", ACCEPT_SCRIPT, name], **pipes) for name in names]
    # All have loaded the report before any starts to write.
    for process in processes:
        process.stdout.readline()
        process.stdout.close()
    for process in processes:
        process.stdin.close()
    assert [process.wait() for process in processes] == [0] * len(names)
    assert sorted(entry.variable for entry in read_acceptances(None)) == names
    assert set(Path().iterdir()) - files_before == {DEFAULT_PATH}


def test_lock_of_a_killed_run_does_not_block(cli):
    script = f"import filelock, os; lock = filelock.SoftFileLock('.{DEFAULT_PATH}.lock'); lock.acquire(); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], check=True)
    cli("compare", *DEMO, "-o", "r.json")
    assert cli("accept", "r.json", "--reason", "reviewed").code == 0


@pytest.mark.parametrize(("accepted_end", "checkout_end"), [(b"\n", b"\r\n"), (b"\r\n", b"\n")])
def test_acceptance_holds_for_a_checkout_with_other_line_ends(cli, accepted_end, checkout_end):
    lines = Path(DEMO[0]).read_bytes().splitlines()
    write_file("old.csv", accepted_end.join(lines))
    cli("compare", "old.csv", *DEMO[1:], "-o", "r.json")
    cli("accept", "r.json", "--reason", "reviewed")
    write_file("old.csv", checkout_end.join(lines))
    assert cli("compare", "old.csv", *DEMO[1:]).code == 0
    write_file("old.csv", checkout_end.join([lines[0], *reversed(lines[1:])]))
    assert cli("compare", "old.csv", *DEMO[1:]).code == 1


def test_selected_warning_is_accepted_but_not_as_an_error():
    def evaluate_trend(**options):
        table = pl.DataFrame({"day": range(1, 7), "v": [100] * 5 + [101]})
        return vintagecheck.trend(table, "day", measure="sum:v", **options)

    with pytest.raises(vintagecheck.InputError, match="Select a warning with --check or --variable"):
        vintagecheck.accept(evaluate_trend(), "reviewed")
    vintagecheck.accept(evaluate_trend(), "reviewed", check="trend")
    assert filter_findings(evaluate_trend(), "trend", "warning")[0].accepted == "reviewed"
    assert evaluate_trend(fail_on="warning").passed
    assert not evaluate_trend(thresholds=write_file("limits.csv", "check,severity\ntrend,error\n")).passed


def test_workbook_decisions_are_recorded_with_their_reasons(cli):
    cli("compare", *DEMO, "-o", "r.xlsx")
    assert "has no decision" in cli("accept", "r.xlsx").err
    book = openpyxl.load_workbook("r.xlsx")
    header, *rows = book["Findings"].iter_rows()
    for row in rows:
        cells = {title.value: cell for title, cell in zip(header, row, strict=True)}
        if cells["variable"].value == "INCOME":
            cells["decision"].value, cells["reason"].value = "accept", "dollars"
    book.save("r.xlsx")
    assert cli("accept", "r.xlsx").code == 0
    assert {(entry.variable, entry.reason) for entry in read_acceptances(None)} == {("INCOME", "dollars")}
    assert cli("compare", *DEMO).code == 1
    assert cli("compare", *DEMO, "--include", "INCOME").code == 0


def test_report_needs_a_reason(cli):
    cli("compare", *DEMO, "-o", "r.json")
    output = cli("accept", "r.json")
    assert (output.code, "--reason is missing" in output.err) == (2, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY + 'varaible = "v"', "Did you mean 'variable'?"),
        (ENTRY + 'until = "2030-01-01"', "until must be a date without quotes"),
        (ENTRY + "sketch = {sums = [1.5]}", "the sketch is incomplete"),
        (ENTRY + 'sketch = {sums = ["x"], added = []}', "must be a number"),
        (ENTRY.replace('reason = "r"', ""), "item 1.reason"),
    ],
)
def test_invalid_entry_is_an_input_error(cli, text, message):
    write_file(DEFAULT_PATH, text)
    output = cli("compare", *DEMO)
    assert (output.code, message in output.err) == (2, True)
