"""The hashes under which a text file is recognised after its line ends were converted."""

import gzip
import hashlib

import polars as pl
import pytest

from tests.support.files import write_file
from vintagecheck.readers import identity
from vintagecheck.readers.identity import list_equivalent_hashes
from vintagecheck.readers.opening import open_table
from vintagecheck.readers.options import ReadOptions

CSV_TEXT = "id,name\n" + "".join(f"{index},é{'x' * index}\n" for index in range(20))


def compute_hash(content):
    return hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("read_bytes", [2**22, 4])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", [CSV_TEXT, '{"id": 1}\n{"id": 2}\n'], ids=["csv", "jsonl"])
def test_lf_and_crlf_forms_have_the_same_hashes(text, encoding, read_bytes, monkeypatch):
    monkeypatch.setattr(identity, "_READ_BYTES", read_bytes)
    forms = [text.encode(encoding), text.replace("\n", "\r\n").encode(encoding)]
    for content in forms:
        table = open_table(write_file("t.csv" if text == CSV_TEXT else "t.jsonl", content), ReadOptions())
        assert table.metadata["hash"] == compute_hash(content)
        assert list_equivalent_hashes(table) == set(map(compute_hash, forms))


def test_other_inputs_have_only_the_manifest_hash():
    frame = pl.DataFrame({"id": ["a\n", "b\r\n"]})
    frame.write_parquet("t.parquet")
    for source in (frame, "t.parquet", write_file("t.csv.gz", gzip.compress(CSV_TEXT.encode(), 0))):
        table = open_table(source, ReadOptions())
        assert list_equivalent_hashes(table) == {table.metadata["hash"]}


def test_file_modified_after_reading_adds_no_hash():
    table = open_table(write_file("t.csv", CSV_TEXT), ReadOptions())
    write_file("t.csv", CSV_TEXT + "20,y\n")
    assert list_equivalent_hashes(table) == {compute_hash(CSV_TEXT.encode())}
