"""hf://datasets/OWNER/NAME[@REVISION]/PATH: a file, directory or glob in a Hugging Face repository."""

import os
import re
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

from vintagecheck.model.errors import InputError
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.registry import has_table_suffix
from vintagecheck.readers.transports.download import download_file
from vintagecheck.readers.transports.location import SingleFile, split_glob

_URL = re.compile(
    r"(?is)hf://(?P<repository>(?:datasets|spaces)/[^/]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<path>[^#]*)(?P<part>#.*)?"
)


def is_repository_file(url: str) -> bool:
    match = _URL.fullmatch(url)
    return match is not None and has_table_suffix(match["path"]) and not split_glob(PurePosixPath(match["path"]))[1]


def download_repository_file(url: str, options: ReadOptions) -> SingleFile:
    match = _URL.fullmatch(url)
    if match is None or not is_repository_file(url):
        raise InputError("Write a Hugging Face file as hf://datasets/OWNER/NAME/PATH, without wildcards.")
    endpoint, token = os.environ.get("HF_ENDPOINT", "https://huggingface.co"), os.environ.get("HF_TOKEN")
    revision = quote(unquote(match["revision"] or "main").replace("~parquet", "refs/convert/parquet"), safe="")
    file_url = f"{endpoint.rstrip('/')}/{match['repository']}/resolve/{revision}/{quote(match['path'])}"
    return download_file(
        file_url + (match["part"] or ""), options, {"Authorization": f"Bearer {token}"} if token else {}
    )
