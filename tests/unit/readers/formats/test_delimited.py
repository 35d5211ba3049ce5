"""Delimited files: every common variant gives the clean file's values, or an error that names the cause."""

import csv
import gzip
import io

import pytest

from tests.support.text_files import CLEAN_CSV, CLEAN_VALUES, open_text, read_values
from vintagecheck import InputError
from vintagecheck.readers import stream


@pytest.mark.parametrize("block_bytes", [stream.BLOCK_BYTES, 96])
@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN_CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        b"\xfe\xff" + CLEAN_CSV.encode("utf-16-be"),
        gzip.compress(CLEAN_CSV.encode(), mtime=0),
        *(CLEAN_CSV.replace("\n", line_end) for line_end in ("\r\n", "\r", "\r\r\n", "\n\n", ",\n", "\n   \n")),
        *(CLEAN_CSV.replace(",", delimiter) for delimiter in ("\t", "|", ";", ", ")),
        CLEAN_CSV.rstrip(),
        CLEAN_CSV.replace("ñ", "n\u0303"),
        CLEAN_CSV.replace("\n", ",\n").replace("amount,", "amount"),
        CLEAN_CSV.replace("amount", "amount,"),
        CLEAN_CSV.replace("2000", "2000,"),
        "Regional figures, 2024\nExported:,today\n\n" + CLEAN_CSV,
        "Regional figures,,\n,,\n" + CLEAN_CSV + ",,\nSource: the office,,\n",
        CLEAN_CSV + "\nFigures are provisional\n* estimated, in part\n",
        CLEAN_CSV + "Provisional figures\n",
        CLEAN_CSV + "\nGenerated on 5 Jan, 2024\n",
        CLEAN_CSV + "Source: the office, 2024, table 3\n",
        "Sorted by,id\n" + CLEAN_CSV,
        "id;name;amount\nA;Doña;1,5 kr\nB;b;2 000 kr\nC;c;-3 kr\n",
        "sep=;\n" + CLEAN_CSV.replace(",", ";"),
        "id;name;amount\nA;Doña;1,5\nB;b;2.000\nC;c;-3\n",
        'id,name,amount\nA,Doña,$1.50\nB,b,"$2,000"\nC,c,($3)\n',
        'id, name, amount\n"A", "Doña", 1.5%\n"B", "b", "2,000"\n"C", "c", −3\n',
        "id;name;amount\nA;Doña;1,5 €\nB;b;2\u00a0000 €\nC;c;3-\n",
    ],
)
def test_file_variant_matches_clean_file(content, block_bytes, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", block_bytes)
    assert read_values(content, name="t[1].csv") == CLEAN_VALUES


def test_chunked_read_matches_written_rows(monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 256)
    rows = [
        [f"k{row}", 'two\nlines, "é"' if row % 7 == 6 and row > 50 else "a", row if row < 150 else row + 0.5]
        for row in range(200)
    ]
    text = io.StringIO()
    csv.writer(text).writerows([["id", "name", "amount"], *rows])
    expected = [list(column) for column in zip(*rows, strict=True)]
    assert list(read_values(text.getvalue().encode("cp1252")).values()) == expected


@pytest.mark.parametrize("marker", ["", "NA", ".."])
@pytest.mark.parametrize(("late_cell", "value"), [("3000000000", 3e9), ("1.5", 1.5), ("NA", None), ("oops", None)])
def test_type_widening_in_late_block_preserves_other_cells(marker, late_cell, value, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 1024)
    cells = [marker if row % 9 == 0 else late_cell if row == 400 else row for row in range(600)]
    expected = [None if row % 9 == 0 else value if row == 400 else row for row in range(600)]
    content = "id,v,province\n" + "".join(f"{row},{cell},{'NA' if row else 'RM'}\n" for row, cell in enumerate(cells))
    columns = read_values(content)
    assert (columns["v"], columns["province"]) == (expected, ["RM"] + ["NA"] * 599)


def test_row_of_missing_markers_is_not_blank():
    assert read_values("a,b\n1,2\nNA,NA\n3,4\n") == {"a": [1, None, 3], "b": [2, None, 4]}


def test_inch_marks_do_not_open_quotes():
    columns = read_values('id,size,v\na,5" pipe,1\nb,bolt,2\nc,7" pipe,3\n')
    assert columns["size"] == ['5" pipe', "bolt", '7" pipe']


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("", "empty", id="empty"),
        pytest.param("\n \n", "blank", id="blank"),
        pytest.param(bytes(range(256)) * 9, "binary", id="binary"),
        pytest.param("<!DOCTYPE html><p>Not found", "web page", id="html"),
        pytest.param(CLEAN_CSV[:-5], "truncated", id="cut-in-row"),
        pytest.param(CLEAN_CSV + 'D,"open,4\n', "line 5 is never closed", id="open-quote"),
        pytest.param("id,v\na," + "x" * 1_000_001, "limit", id="long-cell"),
        pytest.param("id" + ",v" * 50_000 + "\n", "limit", id="wide"),
    ],
)
def test_unusable_file_error_names_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_values(content)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [CLEAN_CSV, CLEAN_CSV.replace("ñ", "n")])
def test_utf16_without_bom_error_names_working_encoding(encoding, text):
    with pytest.raises(InputError, match=f"--encoding {encoding}"):
        open_text(text.encode(encoding))
    assert read_values(text.encode(encoding), encoding=encoding)["amount"] == CLEAN_VALUES["amount"]


def test_binary_file_error_does_not_suggest_encoding():
    with pytest.raises(InputError, match="binary") as error:
        open_text(bytes(range(128)) * 9)
    assert "--encoding" not in str(error.value)
