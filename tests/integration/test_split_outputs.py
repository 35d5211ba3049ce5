"""The clean and quarantine files of `validate` preserve the input's text."""

import codecs
import gzip
import json
from pathlib import Path

import polars as pl
import pytest

import vintagecheck
from tests.support.files import write_file
from tests.support.text_files import open_text
from vintagecheck.reports.split import describe_assumed_encoding

CONTRACT = """key = "id"
extra_columns = "allow"
max_reject_rate = 1
[columns.v]
type = "number"
max = 5
on_fail = "quarantine"
"""
HEADER, REJECTED = '"id";name;v\n', 'b;"x;\ny";9,0\n'
ACCEPTED = ['"a"; Škoda ;1,50\n', 'c;"say ""é""";02\n']


def split_file(content, clean="clean.csv", quarantine="bad.csv", name="t.csv", **options):
    result = vintagecheck.validate(
        write_file(name, content), write_file("c.toml", CONTRACT), clean, quarantine, overwrite=True, **options
    )
    return [
        Path(path).read_bytes() if path in result.manifest["written"].values() else None for path in (clean, quarantine)
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("byte_order_mark", "codec", "option"),
    [
        (b"", "utf-8", None),
        (codecs.BOM_UTF8, "utf-8", None),
        (b"", "utf-8", "utf-8-sig"),
        (codecs.BOM_UTF16_LE, "utf-16-le", None),
        (codecs.BOM_UTF16_BE, "utf-16-be", "utf-16"),
        (b"", "utf-16-le", "utf-16-le"),
        (b"", "cp1252", None),
        (b"", "iso8859-2", None),
    ],
)
def test_delimited_outputs_keep_input_bytes(byte_order_mark, codec, option, line_end):
    def encode_text(*records):
        return byte_order_mark + "".join(records).replace("\n", line_end).encode(codec)

    clean, quarantine = split_file(encode_text(HEADER, ACCEPTED[0], REJECTED, ACCEPTED[1]), encoding=option)
    assert clean == encode_text(HEADER, *ACCEPTED)
    assert quarantine == encode_text('"id";name;v;_line;_reasons\n', 'b;"x;\ny";9,0;3;v is above 5\n')


@pytest.mark.parametrize(
    "content",
    [
        b"id,v\r\na,1\nb,2",
        b'"id","v",\n"a","1",\n',
        b'"id","v"\n"1","a",1\n"2","b",2\n',
        b'id, v, size\na, 1, "x, y"\nb, 2, 5" pipe\n',
        b"id,v\n,[kg]\na,1\nb,2\n",
    ],
)
def test_file_without_rejects_is_copied(content):
    assert split_file(content)[0] == content
    assert split_file(gzip.compress(content), name="t.csv.gz")[0] == content


def test_titles_blank_lines_and_footnotes_are_not_rows():
    content = 'Title\n\nid,v,note\na,1,"x\n\n,"\n\n,,\n"","",""\nb,2,y\n\nSource: the office\n'
    assert split_file(content)[0] == b'id,v,note\na,1,"x\n\n,"\nb,2,y\n'


def test_output_suffix_changes_only_delimiter():
    clean, quarantine = split_file('id\tv\tnote\n"é"\t1\tx,y\nb\t9\tz\n'.encode("cp1252"), quarantine="bad.tsv")
    assert clean == 'id,v,note\n"é",1,"x,y"\n'.encode("cp1252")
    assert quarantine == b"id\tv\tnote\t_line\t_reasons\nb\t9\tz\t3\tv is above 5\n"


def test_replay_removes_quarantine_columns():
    _, quarantine = split_file(b'id,v,\r\na,1,\r\n"\xe9",9,\r\n')
    clean, _ = split_file(quarantine.replace(b",9,", b",4,"))
    assert clean == b'id,v\r\n"\xe9",4\r\n'


def test_malformed_rows_are_quarantined_in_input_order():
    clean, quarantine = split_file("id,v\na,1,2\nb,9\nc\nd,1\ne,1\n")
    assert clean is None
    assert quarantine.decode().splitlines()[1:] == [
        'a,"1,2",2,too many fields',
        "b,9,3,v is above 5",
        "c,,4,too few fields",
    ]


@pytest.mark.parametrize(
    ("codec", "option", "output", "is_assumed"),
    [
        ("cp1252", None, "clean.parquet", True),
        ("cp1252", None, "clean.jsonl", True),
        ("cp1252", None, "clean.csv", False),
        ("cp1252", "cp1252", "clean.parquet", False),
        ("utf-8", None, "clean.parquet", False),
        ("utf-16", None, "clean.parquet", False),
    ],
)
def test_assumed_encoding_is_described(codec, option, output, is_assumed):
    table = open_text("id,v\né,1\n".encode(codec), encoding=option, verbatim=True)
    description = describe_assumed_encoding(table, Path(output))
    assert "windows-1252" in description if is_assumed else description is None


def test_binary_columns_are_written_in_every_format():
    frame = pl.DataFrame({"id": ["a", "b"], "v": [1, 9], "blob": [b"\xff\x00", b"\x01"]})
    frame.write_parquet("source.parquet")
    content = Path("source.parquet").read_bytes()
    clean, quarantine = split_file(content, "clean.csv", "bad.jsonl", name="t.parquet")
    assert (clean, json.loads(quarantine)["blob"]) == (b"id,v,blob\na,1,ff00\n", "01")
    split_file(content, "clean.parquet", name="t.parquet")
    assert pl.read_parquet("clean.parquet").equals(frame.head(1))


def test_nested_binary_column_is_refused_in_text_output():
    pl.DataFrame({"id": ["a"], "v": [1], "blobs": [[b"\xff"]]}).write_parquet("source.parquet")
    with pytest.raises(vintagecheck.InputError, match=r"'blobs'.*\.parquet"):
        split_file(Path("source.parquet").read_bytes(), "clean.json", name="t.parquet")
