"""No output of a run holds one of its secrets, and the data's own text is unchanged."""

import zipfile
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.api_server import EVENTS
from tests.support.files import DEMO, write_file
from vintagecheck.workflows import compare as compare_module

SECRET = "s3cr3tValue"
REPORT_NAMES = [f"r.{extension}" for extension in ("json", "html", "md", "xml", "csv", "xlsx", "parquet")]
PAIR = ["compare", "old.csv", "new.csv", "--key", "id"]


def write_scaled_pair(ids):
    old = pl.DataFrame({"id": ids, "amount": [100 + 37 * index for index in range(len(ids))]})
    old.write_csv("old.csv")
    old.with_columns(pl.col("amount") * 1000).write_csv("new.csv")


def read_file_text(name):
    if name.endswith(".parquet"):
        return pl.read_parquet(name).write_csv()
    if name.endswith(".xlsx"):
        with zipfile.ZipFile(name) as archive:
            return "".join(archive.read(member).decode() for member in archive.namelist())
    return Path(name).read_bytes().decode(errors="replace")


def test_secret_reaches_no_report_stream_or_store(cli):
    write_scaled_pair(["a", "b", "c", SECRET])
    meta = [f"DB_PASS={SECRET}", "OPENAI_KEY=lettersonly", f"note=copy of {SECRET}", "primary_key=id", "bypass=yes"]
    options = [*(f"--meta={item}" for item in meta), *(f"--output={name}" for name in REPORT_NAMES)]
    output = cli(*PAIR, *options, "--store", "s.db", "--name", f"run {SECRET}", "--examples", "--verbose")
    texts = {"terminal": output.out + output.err} | {name: read_file_text(name) for name in [*REPORT_NAMES, "s.db"]}
    assert output.code == 1
    assert [name for name, text in texts.items() if SECRET in text or "lettersonly" in text] == []
    assert "***" in texts["r.csv"]
    assert vintagecheck.load("r.json").manifest["meta"] == {
        "DB_PASS": "***",
        "OPENAI_KEY": "***",
        "note": "copy of ***",
        "primary_key": "id",
        "bypass": "yes",
    }


def test_ordinary_text_is_unchanged(cli):
    ids = ["amount", "password=none", "https://example.invalid/page?id=3#top", "2024"]
    write_scaled_pair(ids)
    output = cli(*PAIR, "--meta", "DB_PASS=amount", "--meta", "TOKEN=2024", "-o", "r.csv")
    rows = pl.read_csv("r.csv")
    assert (set(rows["key"]), set(rows["variable"]), "***" in output.out) == (set(ids), {"amount"}, False)


@pytest.mark.parametrize("password", [SECRET, "head#tail", "head&tail", "head/tail", "head\\tail", "tail"])
@pytest.mark.parametrize("template", ["postgresql://user:{}@host/db", "postgresql://host/db?password={}"])
@pytest.mark.parametrize("option", [[], ["--store"], ["-o"], ["--contract"], ["--config"], ["--header-row"], ["--key"]])
def test_misplaced_url_is_not_echoed(cli, option, template, password):
    output = cli("compare", *DEMO, *option, template.format(password))
    assert output.code == 2
    assert [text for text in (SECRET, "tail") if text in output.out + output.err] == []


def test_surplus_assignment_is_not_echoed(cli):
    output = cli("compare", *DEMO, "--meta", "seed=1", "DB_PASS=winter")
    assert (output.code, "DB_PASS=***" in output.err, "winter" in output.err) == (2, True, False)


def test_url_in_the_settings_file_is_not_echoed(cli):
    write_file("vintagecheck.toml", 'contract = "postgresql://user:winter@host/db"')
    output = cli("compare", *DEMO)
    assert (output.code, "winter" in output.err) == (2, False)


def test_python_error_holds_no_secret():
    with pytest.raises(vintagecheck.InputError) as caught:
        vintagecheck.compare(*DEMO[:2], "CODE", contract="postgresql://host/db?password=head#tail")
    assert "tail" not in str(caught.value)


@pytest.mark.parametrize("token", [SECRET, "winter"])
def test_traceback_holds_no_secret(cli, monkeypatch, token):
    def raise_error(*_):
        raise RuntimeError(f"{token} at https://host/rows?sig={'x' * 3}")

    monkeypatch.setenv("VINTAGECHECK_API_TOKEN", token)
    monkeypatch.setattr(compare_module, "build_result", raise_error)
    output = cli("compare", *DEMO)
    assert (output.code, "RuntimeError: *** at https://host/rows\n" in output.err) == (3, True)


def test_verbose_log_holds_no_secret(cli):
    output = cli("compare", *DEMO, "--meta", f"TOKEN={SECRET}", "--verbose", "-o", f"{SECRET}.json")
    assert "write ***.json" in output.err


def test_saved_report_is_redacted_when_converted(cli):
    cli("compare", *DEMO, "--meta", "seed=winter", "-o", "r.json")
    write_file("r.json", Path("r.json").read_text().replace('"seed"', '"DB_PASS"'))
    assert cli("report", "r.json", "-o", "-").report["manifest"]["meta"] == {"DB_PASS": "***"}


@pytest.mark.parametrize("suffix", ["#access_token=winter", ";jsessionid=winter", "?token=head#winter"])
@pytest.mark.parametrize(("status", "exit_code"), [(200, 0), (404, 2)])
def test_api_url_is_shown_without_its_credentials(cli, serve, suffix, status, exit_code):
    url = f"{serve(lambda *_: (status, EVENTS))}/rows"
    output = cli(
        "compare", url + suffix, url + suffix, "--key", "id", "-o", "r.json", "-o", "r.html", "--store", "s.db"
    )
    text = output.out + output.err + "".join(read_file_text(path.name) for path in Path().iterdir())
    assert (output.code, url in text, "winter" in text) == (exit_code, True, False)
