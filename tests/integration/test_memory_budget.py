"""`validate` and `reconcile` give the same results and files whether or not their tables fit `--memory`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import vintagecheck
from vintagecheck.readers import source_text
from vintagecheck.readers.blocks import Blocks
from vintagecheck.readers.spill import SpooledBytes
from vintagecheck.reports import split_rows

ROW_COUNT = 12_000
BUDGETS = ("1MB", "2GB")
CONTRACT = """
key = ["id"]
on_fail = "quarantine"
max_reject_rate = 0.05

[columns]
id = { type = "integer" }
amount = { type = "number", max = 1000 }
units = { type = "integer", min = 1 }
note = { type = "text" }

[[rules]]
holds = "units < 9"
"""
READERS = {
    "csv": pl.read_csv,
    "tsv": lambda path: pl.read_csv(path, separator="\t"),
    "json": pl.read_json,
    "jsonl": pl.read_ndjson,
    "parquet": pl.read_parquet,
    "arrow": pl.read_ipc,
}


def build_frame():
    random = np.random.default_rng(4)
    return pl.DataFrame(
        {
            "id": np.arange(ROW_COUNT),
            "amount": random.uniform(1, 1005, ROW_COUNT).round(2),
            "units": np.where(np.arange(ROW_COUNT) % 500 == 7, 9, 3),
            "note": [f"line {index},\nof a long note" for index in range(ROW_COUNT)],
        }
    )


def validate_file(path, **keywords):
    Path("contract.toml").write_text(CONTRACT)
    return vintagecheck.validate(path, contract="contract.toml", **keywords)


def describe_findings(result):
    return [(finding.summary, finding.detail, finding.examples) for finding in result.findings]


@pytest.mark.parametrize(
    ("input_format", "output_format"),
    [("csv", "csv"), ("csv", "tsv"), ("csv", "parquet"), *(("parquet", name) for name in READERS if name != "tsv")],
)
def test_validate_is_independent_of_budget(input_format, output_format, monkeypatch):
    frame = build_frame()
    getattr(frame, f"write_{input_format}")(f"table.{input_format}")
    monkeypatch.setattr(split_rows, "BLOCK_CELLS", 20_000)
    small, large = (
        validate_file(f"table.{input_format}", clean=f"{memory}.{output_format}", memory=memory) for memory in BUDGETS
    )
    assert describe_findings(small) == describe_findings(large)
    assert_frame_equal(small.metrics, large.metrics, check_exact=True)
    is_clean = (pl.col("amount") <= 1000) & (pl.col("units") < 9)
    for infix, expected in (("", frame.filter(is_clean)), (".quarantine", frame.filter(~is_clean))):
        paths = [Path(f"{memory}{infix}.{output_format}") for memory in BUDGETS]
        assert_frame_equal(READERS[output_format](paths[0]).select(frame.columns).cast(frame.schema), expected)
        if output_format in ("parquet", "arrow"):
            assert_frame_equal(*map(READERS[output_format], paths))
        else:
            assert paths[0].read_bytes() == paths[1].read_bytes()


def test_user_check_receives_spilled_columns():
    frame, received_frames = build_frame(), []
    frame.write_parquet("table.parquet")

    @vintagecheck.check("record_frame", "Records the frame.")
    def record_frame(data, judge):
        received_frames.append(data.frame)
        return []

    validate_file("table.parquet", memory="1MB", checks=[record_frame])
    assert_frame_equal(received_frames[0], frame)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(("encoding", "window_bytes"), [("utf-8", 3), ("utf-8", 7), ("utf-16", 40)])
def test_records_are_copied_across_windows(line_end, encoding, window_bytes, monkeypatch):
    monkeypatch.setattr(source_text, "WINDOW_BYTES", window_bytes)
    lines = ["id,amount,units,note", *(f'{index},1.50,{9 if index == 20 else 1},"é{line_end}x"' for index in range(30))]
    Path("table.csv").write_bytes((line_end.join([*lines[:5], "", *lines[5:]]) + line_end).encode(encoding))
    validate_file("table.csv", clean="clean.csv")
    assert Path("clean.csv").read_bytes() == (line_end.join(lines[:21] + lines[22:]) + line_end).encode(encoding)


@pytest.mark.parametrize("file_format", ["csv", "parquet"])
def test_reconcile_is_independent_of_budget(file_format):
    source = build_frame()
    target = (
        source[3:].with_columns(pl.col("amount") + (pl.col("id") % 1000 == 5)).sample(fraction=1, shuffle=True, seed=1)
    )
    paths = [f"source.{file_format}", f"target.{file_format}"]
    for frame, path in zip((source, target), paths, strict=True):
        getattr(frame, f"write_{file_format}")(path)
    small, large = (vintagecheck.reconcile(*paths, key="id", memory=memory) for memory in BUDGETS)
    assert describe_findings(small) == describe_findings(large)
    assert {finding.check: finding.count for finding in small.findings} == {"missing_rows": 3, "changed_rows": 12}


def test_reconcile_reports_spilled_changes():
    source = build_frame()
    target = source.with_columns(pl.col("note") + "!", amount=pl.col("amount") + 1 + 10**6 * (pl.col("id") == 5))
    small, large = (vintagecheck.reconcile(source, target, key="id", memory=memory) for memory in BUDGETS)
    assert describe_findings(small) == describe_findings(large)
    assert [finding.count for finding in small.findings if finding.check == "outlying_value"] == [1]
    small.write("small.csv")
    large.write("large.csv")
    assert Path("small.csv").read_bytes() == Path("large.csv").read_bytes()
    assert pl.read_csv("small.csv", infer_schema=False).height >= 2 * ROW_COUNT


def test_short_text_counts_toward_spill_limit():
    """10,000 cells of one character occupy 160 kB."""
    blocks = Blocks(20_000)
    blocks.append(pl.DataFrame({"c": ["x"] * 10_000}))
    blocks.finish([0])
    assert blocks._spill is not None
    assert blocks.fetch([0])[0].to_list() == ["x"] * 10_000


@pytest.mark.parametrize("max_bytes", [0, 4, 100])
def test_spooled_bytes_slice_like_bytes(max_bytes):
    content, blocks = SpooledBytes(max_bytes), [b"abc", b"", b"defgh"]
    assert list(content.record_blocks(blocks)) == blocks
    assert (len(content), content[:2], content[2:6], content[6:99], content[5:5]) == (8, b"ab", b"cdef", b"gh", b"")
