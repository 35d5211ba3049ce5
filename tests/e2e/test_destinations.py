"""A report replaces no data, a failed write exits 2, and a failed run leaves no report that looks current."""

import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import vintagecheck
from tests.support.files import DEMO, ROOT, write_file

TABLE = "id,amount\na,100\nb,200\nc,400\n"
PAIR = ["compare", "old.csv", "new.csv", "--key", "id"]
requires_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, /dev/stdin and ulimit")


@pytest.fixture(autouse=True)
def vintage_files(scratch_directory):
    write_file("old.csv", TABLE)
    write_file("new.csv", TABLE)


def run_in_shell(script, *arguments, **options):
    """Run `script`, in which "$@" is the command."""
    command = ["sh", "-c", script, "sh", sys.executable, "-m", "vintagecheck", *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, env=environment, timeout=120, **options)


@requires_linux
def test_report_never_replaces_redirected_standard_input():
    process = run_in_shell('"$@" < new.csv', "compare", "old.csv", "-", "--key", "id", "-o", "new.csv", "--overwrite")
    assert (process.returncode, "is an input" in process.stderr, Path("new.csv").read_text()) == (2, True, TABLE)


def test_report_never_replaces_a_file_url(cli):
    url = Path("new.csv").resolve().as_uri()
    output = cli("compare", "old.csv", url, "--key", "id", "-o", "new.csv", "--overwrite")
    assert (output.code, "is an input" in output.err) == (2, True)
    with pytest.raises(vintagecheck.InputError, match="is an input"):
        vintagecheck.compare("old.csv", url, "id").write("new.csv", overwrite=True)
    assert Path("new.csv").read_text() == TABLE


@pytest.mark.parametrize("selection", [[], ["--name", "a"]])
def test_report_never_replaces_the_input_of_another_comparison(cli, selection):
    shared = 'key = "id"\nold = "old.csv"\noverwrite = true\n'
    first = '[comparisons.a]\nnew = "old.csv"\noutput = "new.csv"\n'
    write_file("vintagecheck.toml", f'{shared}{first}[comparisons.b]\nnew = "new.csv"\n')
    output = cli("compare", *selection)
    assert (output.code, "is an input" in output.err, Path("new.csv").read_text()) == (2, True, TABLE)


@pytest.mark.parametrize(
    ("name", "write_data"),
    [
        ("data.csv", pl.DataFrame({"key": [1]}).write_csv),
        ("data.parquet", pl.DataFrame({"key": [1]}).write_parquet),
        ("data.json", pl.DataFrame({"key": [1]}).write_json),
        ("data.xlsx", lambda name: openpyxl.Workbook().save(name)),
    ],
)
def test_report_replaces_a_data_file_only_with_overwrite(cli, name, write_data):
    write_data(name)
    content = Path(name).read_bytes()
    output = cli(*PAIR, "-o", name)
    assert (output.code, "--overwrite" in output.err) == (2, True)
    with pytest.raises(vintagecheck.InputError, match="--overwrite"):
        vintagecheck.compare("old.csv", "new.csv", "id").write(name)
    assert Path(name).read_bytes() == content
    assert cli(*PAIR, "-o", name, "--overwrite").code == 0
    assert Path(name).read_bytes() != content
    assert cli("compare", *DEMO, "-o", name).code == 1, "an earlier report needs no --overwrite"


def test_overwrite_is_a_setting_that_explain_ignores(cli):
    write_file("data.csv", TABLE)
    write_file("vintagecheck.toml", "overwrite = true")
    assert [cli(*PAIR, "-o", "data.csv").code, cli("explain", *PAIR[1:], "amount").code] == [0, 0]


@requires_linux
@pytest.mark.parametrize(
    ("script", "arguments"),
    [
        pytest.param('ulimit -f 1; PYTHONUNBUFFERED=1 "$@" > out', [*PAIR, "-o", "-"], id="short write"),
        pytest.param('"$@" > /dev/full', ["compare", *DEMO], id="full, failed gate"),
        pytest.param('"$@" > /dev/full', ["--help"], id="full, help"),
        pytest.param('"$@" >&-', [*PAIR, "-o", "-"], id="closed"),
        pytest.param('"$@" 2> /dev/full', [*PAIR, "--verbose"], id="full standard error"),
        pytest.param('"$@" 2>&-', ["compare", "--unknown"], id="closed standard error"),
    ],
)
def test_failed_stream_exits_2(script, arguments):
    process = run_in_shell(script, *arguments, stdout=subprocess.DEVNULL)
    assert process.returncode == 2
    assert "2>" in script or "Standard output could not be written" in process.stderr


@requires_linux
def test_closed_pipe_exits_2():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "wb") as pipe:
        assert run_in_shell('"$@"', *PAIR, stdout=pipe).returncode == 2


@pytest.mark.parametrize(("name", "content"), [("new.csv", "other\n1\n"), ("vintagecheck.toml", "key = ")])
def test_failed_run_renames_earlier_reports(cli, name, content):
    assert cli(*PAIR, "-o", "r.json", "-o", "r.md").code == 0
    earlier_report = Path("r.json").read_bytes()
    write_file(name, content)
    assert cli(*PAIR, "-o", "r.json", "-o", "r.md").code == 2
    assert sorted(path.name for path in Path().glob("r.*")) == ["r.json.stale", "r.md.stale"]
    assert Path("r.json.stale").read_bytes() == earlier_report


def test_failed_named_comparison_renames_only_its_report(cli):
    comparisons = '[comparisons.a]\nnew = "new.csv"\n[comparisons.b]\nnew = "old.csv"\n'
    write_file("vintagecheck.toml", f'key = "id"\nold = "old.csv"\n{comparisons}')
    assert cli("compare", "-o", "r.json").code == 0
    Path("new.csv").unlink()
    assert cli("compare", "-o", "r.json").code == 2
    assert sorted(path.name for path in Path().glob("r.*")) == ["r.a.json.stale", "r.b.json", "r.json"]


def test_failed_run_renames_no_input(cli):
    cli(*PAIR, "-o", "r.json")
    assert (cli("report", "r.json", "-o", "r.json").code, Path("r.json").exists()) == (2, True)
