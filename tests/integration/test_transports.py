"""URLs, object stores and standard input give what the same bytes on disk give."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import vintagecheck
from tests.support.file_server import serve_files
from tests.support.files import write_file
from tests.support.formats import build_zip, read_values, write_workbook
from vintagecheck.readers.opening import is_api, open_table
from vintagecheck.readers.options import ReadOptions

CSV_TEXT = "id,name,amount\nA,Doña,1.5\nB,b,2000\nC,c,-3\n"
CSV_VALUES = {"id": ["A", "B", "C"], "name": ["Doña", "b", "c"], "amount": [1.5, 2000, -3]}


@pytest.fixture
def server(monkeypatch):
    with serve_files(monkeypatch) as running_server:
        yield running_server


@pytest.mark.parametrize("name", ["a[1].csv", "a b#1.csv"])
def test_transport_changes_neither_values_nor_hash(server, name):
    path = write_file(name, CSV_TEXT.replace("\n", "\r\n").encode("cp1252")).resolve()
    write_file("a1.csv", "id\nother\n")
    quoted_name = path.as_uri().rpartition("/")[2]
    expected = open_table(name, ReadOptions()).metadata
    for source in (path.as_uri(), f"{server.url}/{quoted_name}?signature=1", f"s3://bucket/{name}"):
        assert (read_values(source), open_table(source, ReadOptions()).metadata) == (CSV_VALUES, expected), source
    assert open_table(path.as_uri(), ReadOptions()).paths == [path]


def test_fragment_selects_a_member_and_a_sheet(server):
    write_workbook("book.xlsx", {"A": [["id"], ["a"]], "B 2": [["id"], ["b"]]})
    write_file("r.zip", build_zip({"v1/t.csv": CSV_TEXT, "v1/book.xlsx": Path("book.xlsx").read_bytes()}))
    for root in ("", f"{Path.cwd().as_uri()}/", f"{server.url}/", "s3://bucket/"):
        assert read_values(root + "r.zip#v1/t.csv") == read_values(root + "r.zip#t.csv") == CSV_VALUES
        assert read_values(root + "r.zip#book.xlsx#B 2") == read_values(root + "book.xlsx#B 2") == {"id": ["b"]}
    with pytest.raises(vintagecheck.InputError, match=r"no member 't1\.csv'"):
        read_values("r.zip#t1.csv")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        *[(path, True) for path in ("", "/rows", "/rows.json", "/rows.jsonl", "/rows?format=.csv", "/rows.txt")],
        *[(path, False) for path in ("/t.CSV?key=1", "/t.xlsx#Data", "/r.zip#t.csv", "/t.json.gz", "/t.dta")],
    ],
)
def test_url_is_an_api_unless_it_has_a_data_suffix(path, expected):
    assert is_api(f"https://example.zip{path}") is expected


@pytest.mark.parametrize(("name", "cause"), [("absent.csv", "404"), ("truncated.csv", "in full")])
def test_failed_download_is_refused_without_its_secrets(server, name, cause):
    with pytest.raises(vintagecheck.InputError, match=cause) as error:
        read_values(f"{server.url.replace('//', '//user:secret@')}/{name}?key=secret")
    assert "secret" not in str(error.value)
    with pytest.raises(vintagecheck.InputError, match="does not exist"):
        read_values(f"s3://bucket/{name}")


def test_hugging_face_file_is_downloaded_with_its_token(server):
    Path("datasets/owner/name/resolve/v1").mkdir(parents=True)
    write_file("datasets/owner/name/resolve/v1/t.csv", CSV_TEXT)
    assert read_values("hf://datasets/owner/name@v1/t.csv") == CSV_VALUES
    assert server.authorizations == ["Bearer test-token"]


def test_s3_credentials_come_from_the_profile(server, monkeypatch):
    write_file("t.csv", CSV_TEXT)
    write_file("profiles", "[data]\naws_access_key_id = profile-key\naws_secret_access_key = profile-secret\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", "profiles")
    monkeypatch.setenv("AWS_PROFILE", "data")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert read_values("s3://bucket/t.csv") == CSV_VALUES
    assert "Credential=profile-key/" in server.authorizations[0]


def test_piped_standard_input():
    write_file("old.csv", CSV_TEXT)
    command = [sys.executable, "-m", "vintagecheck", "compare", "old.csv", "-", "--key", "id", "-o", "-"]
    output = subprocess.run(command, input=CSV_TEXT.encode("utf-16"), capture_output=True, check=True).stdout
    report = json.loads(output)
    assert (report["rows"]["paired"], report["manifest"]["inputs"]["new"]["encoding"]) == (3, "utf-16le")


def test_report_cannot_overwrite_redirected_standard_input_or_a_file_url(cli, monkeypatch):
    content = '[{"id": 1, "v": 2}]'
    old, new = write_file("old.json", content), write_file("new.json", content)
    with new.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        for source in ("-", new.resolve().as_uri()):
            assert cli("compare", old, source, "--key", "id", "-o", new).code == 2
            assert new.read_text() == content
