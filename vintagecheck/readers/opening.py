"""From whatever the user named to a Table: first the transport, then archive and compression, then the format."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from vintagecheck.model.errors import InputError
from vintagecheck.readers.archive import select_fragment
from vintagecheck.readers.cached_source import CachedSource
from vintagecheck.readers.frames import read_frame
from vintagecheck.readers.git import is_git_source, locate_git_source
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.registry import WORKBOOK, detect_format, has_download_suffix
from vintagecheck.readers.table import Table
from vintagecheck.readers.transports import local
from vintagecheck.readers.transports.location import Directory, SingleFile

if TYPE_CHECKING:
    import pandas

type Source = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pandas.DataFrame | CachedSource

_HTTP_SCHEMES = ("http", "https")
_OBJECT_STORE_SCHEMES = ("s3", "s3a", "gs", "gcs", "az", "azure", "abfs", "abfss", "adl")


def get_url_scheme(source: Source) -> str | None:
    match = re.match(r"([A-Za-z][\w+.-]+)://", source) if isinstance(source, str) else None
    return match[1].lower() if match else None


def is_database(source: Source) -> bool:
    return get_url_scheme(source) not in (None, "file", "hf", *_HTTP_SCHEMES, *_OBJECT_STORE_SCHEMES)


def is_api(source: Source) -> bool:
    if get_url_scheme(source) not in _HTTP_SCHEMES:
        return False
    _, _, url_path = re.split(r"[?#]", str(source))[0].partition("://")[2].partition("/")
    return not has_download_suffix(url_path)


def open_table(source: Source, options: ReadOptions, role: str = "input") -> Table:
    if isinstance(source, CachedSource):
        return source.get_table(open_table, options)
    if not isinstance(source, str | os.PathLike):
        return read_frame(source, f"the {role} frame", options)
    name = os.fspath(source)
    if is_database(name):
        from vintagecheck.readers.sql.database import read_sql

        return read_sql(name, options)
    if is_api(name):
        from vintagecheck.readers.api.client import read_api

        return read_api(name, options)
    if get_url_scheme(name) == "hf":
        from vintagecheck.readers.formats.columnar import read_parquet_url
        from vintagecheck.readers.transports.hugging_face import is_repository_file

        if not is_repository_file(name):
            return read_parquet_url(name, options)
    location = locate_source(name, options)
    if isinstance(location, SingleFile):
        return read_file(location, options)
    from vintagecheck.readers.formats.dataset import read_dataset

    return read_dataset(location, options)


def locate_source(name: str, options: ReadOptions) -> SingleFile | Directory:
    """Run the transport that the scheme of `name` selects."""
    scheme = get_url_scheme(name)
    if scheme in _HTTP_SCHEMES:
        from vintagecheck.readers.transports.download import download_file

        return download_file(name, options)
    if scheme in _OBJECT_STORE_SCHEMES:
        from vintagecheck.readers.transports.object_store import locate_objects

        return locate_objects(re.sub(r"(?i)^gcs:", "gs:", name), options)
    if scheme == "hf":
        from vintagecheck.readers.transports.hugging_face import download_repository_file

        return download_repository_file(name, options)
    if is_git_source(name):
        return locate_git_source(name)
    if name == "-":
        return local.read_standard_input()
    return local.locate_path(local.convert_file_url(name) if scheme == "file" else name)


def read_file(file: SingleFile, options: ReadOptions) -> Table:
    stream = select_fragment(file.stream, file.fragment)
    file_format = detect_format(stream.name, stream.head, options)
    if stream.sheet_name is not None and file_format is not WORKBOOK:
        raise InputError(
            f"{stream.name} is not a workbook, so it has no sheet {stream.sheet_name!r}. Leave out the # part."
        )
    return file_format.load_reader()(stream, options)


def read_text(path: str | os.PathLike[str]) -> str:
    """Read a small text file, such as a query or TOML settings, in whatever encoding it was saved."""
    name = os.fspath(path)
    if Path(name).is_file() and Path(name).stat().st_size == 0:
        return ""
    location = local.locate_path(name)
    if isinstance(location, Directory):
        raise InputError(f"{name} is a directory or a glob. Name one file.")
    return re.sub(r"\r\n?", "\n", location.stream.read_text())


def read_query(query: str) -> str:
    """Return `query`, or the content of the .sql file that it names."""
    is_file_name = query.lower().endswith(".sql") and not query.lower().lstrip().startswith("select ")
    return read_text(query) if is_file_name else query
