"""Writes a generated table in each input format."""

import bz2
import lzma
import sqlite3
import subprocess
import zipfile
from collections.abc import Sequence
from compression import zstd
from contextlib import closing
from functools import partial
from pathlib import Path

import openpyxl
import polars as pl

PARTITION_COUNT = 8
_COMPRESSORS = {".zst": zstd.compress, ".xz": partial(lzma.compress, preset=1), ".bz2": bz2.compress}
_STATISTICAL_WRITERS = {".dta": "write_dta", ".sav": "write_sav", ".xpt": "write_xport"}
_ODS_TYPE = "application/vnd.oasis.opendocument.spreadsheet"


def write_inputs(file_format: str, frames: Sequence[pl.DataFrame]) -> list[str]:
    """Write the old and the new table into the working directory, and return their sources."""
    if file_format == "git":
        return _write_repository(frames)
    names = [f"{side}.{file_format}" for side in ("old", "new")][: len(frames)]
    for name, frame in zip(names, frames, strict=True):
        _write_frame(frame, Path(name))
    return [f"sqlite:///{name}#t" if file_format == "db" else name for name in names]


def _write_frame(frame: pl.DataFrame, path: Path) -> None:
    writers = {".db": _write_sqlite, ".xlsx": _write_xlsx, ".ods": _write_ods, ".parts": _write_partitions}
    if path.suffix in writers:
        writers[path.suffix](frame, path)
    elif path.suffix in _COMPRESSORS:
        path.write_bytes(_COMPRESSORS[path.suffix](frame.write_csv().encode()))
    elif path.suffix in _STATISTICAL_WRITERS:
        import pyreadstat

        getattr(pyreadstat, _STATISTICAL_WRITERS[path.suffix])(frame, str(path))
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("table.csv", frame.write_csv())
    else:
        getattr(frame, f"write_{path.suffix.removeprefix('.')}")(path)


def _write_sqlite(frame: pl.DataFrame, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"CREATE TABLE t ({', '.join(frame.columns)})")
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * frame.width)})", frame.iter_rows())


def _write_xlsx(frame: pl.DataFrame, path: Path) -> None:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in [frame.columns, *frame.iter_rows()]:
        sheet.append(row)
    workbook.save(path)


def _write_ods(frame: pl.DataFrame, path: Path) -> None:
    """Generated text has no character that XML must escape."""

    def format_cell(value: str | float) -> str:
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "manifest")
    )
    rows = "".join(
        f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>"
        for row in [frame.columns, *frame.iter_rows()]
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", _ODS_TYPE, zipfile.ZIP_STORED)
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {namespaces}/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {namespaces}><office:body><office:spreadsheet><table:table table:name="Data">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )


def _write_partitions(frame: pl.DataFrame, directory: Path) -> None:
    directory.mkdir()
    for index, partition in enumerate(frame.iter_slices(frame.height // PARTITION_COUNT + 1)):
        partition.write_parquet(directory / f"part-{index}.parquet")


def _write_repository(frames: Sequence[pl.DataFrame]) -> list[str]:
    """The old table is the committed version of the new one's file."""
    git = ["git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
    frames[0].write_csv("table.csv")
    for arguments in (["init", "--quiet"], ["add", "table.csv"], ["commit", "--quiet", "--message", "Old vintage"]):
        subprocess.run([*git, *arguments], check=True)
    frames[1].write_csv("table.csv")
    return ["git:HEAD:table.csv", "table.csv"]
