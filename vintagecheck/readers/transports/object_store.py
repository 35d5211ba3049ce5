"""Objects, key prefixes and globs in S3, Google Cloud Storage and Azure, through obstore."""

import configparser
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import from_url

from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.model.redaction import redact_source_secrets, redact_url
from vintagecheck.readers import limits
from vintagecheck.readers.file_names import DELTA_LOG, is_transaction_log
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.transports.location import (
    Directory,
    DirectoryEntry,
    SingleFile,
    build_transaction_log_error,
    split_glob,
)

_DEFAULT_TIMEOUT_SECONDS = 3600
"""The timeout covers a whole download, so obstore's own 30 seconds would fail large objects."""
_MAX_RETRIES = 2
_AWS_PROFILE_SETTINGS = {
    "aws_access_key_id": "AWS_ACCESS_KEY_ID",
    "aws_secret_access_key": "AWS_ACCESS_KEY_ID",
    "aws_session_token": "AWS_ACCESS_KEY_ID",
    "region": "AWS_REGION",
}
"""Each setting of a profile, and the environment variable that overrides it."""


class _Bucket:
    def __init__(self, url: str, options: ReadOptions) -> None:
        self._url = url
        # In abfss://container@account, the part before @ is no login.
        self.name = url if re.fullmatch(r"(?:abfss?|az|azure)://[\w-]+@[\w.-]+", url) else redact_url(url)
        with self._translate_errors(""):
            settings: dict[str, Any] = {
                "client_options": {
                    "allow_http": True,
                    "timeout": timedelta(seconds=options.timeout or _DEFAULT_TIMEOUT_SECONDS),
                },
                "retry_config": {"max_retries": _MAX_RETRIES},
            }
            self._store = from_url(url, **settings, **(_load_aws_settings() if url.startswith("s3") else {}))

    @contextmanager
    def _translate_errors(self, key: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError, configparser.Error) as error:
            reason = redact_source_secrets(summarize_error(error), self._url)
            raise InputError(f"{self.name}/{key} could not be read: {reason}.") from None

    def has_object(self, key: str) -> bool:
        with self._translate_errors(key), suppress(FileNotFoundError):
            # A directory marker is an empty object.
            return bool(key) and not key.endswith("/") and self._store.head(key)["size"] > 0
        return False

    def list_keys(self, prefix: PurePosixPath) -> list[PurePosixPath]:
        with self._translate_errors(str(prefix)):
            keys = [PurePosixPath(entry["path"]) for entry in self._store.list("/".join(prefix.parts)).collect()]
        directories = {parent for key in keys for parent in key.parents}
        return [key for key in keys if key != prefix and key not in directories]

    def download_object(self, key: str) -> bytes:
        with self._translate_errors(key):
            response = self._store.get(key)
            limits.check_in_memory_size(f"{self.name}/{key}", response.meta["size"])
            return bytes(response.bytes())


def locate_objects(url: str, options: ReadOptions) -> SingleFile | Directory:
    """Find what `url` stands for. As on disk, an existing object or prefix is never taken for a glob."""
    scheme, _, address = url.partition("://")
    bucket_name, _, key = address.partition("/")
    bucket = _Bucket(f"{scheme.lower()}://{bucket_name}", options)
    for end in (len(key), *(index for index, character in enumerate(key) if character == "#")):
        if bucket.has_object(key[:end]):
            stream = Stream(f"{bucket.name}/{key[:end]}", bucket.download_object(key[:end]))
            return SingleFile(stream, key[end + 1 :] if end < len(key) else None)
    name, prefix, is_glob = f"{bucket.name}/{key}", PurePosixPath(key), False
    keys = bucket.list_keys(prefix)
    if not keys:
        prefix, is_glob = split_glob(prefix)
        candidates = bucket.list_keys(prefix) if is_glob else []
        keys = [candidate for candidate in candidates if candidate.full_match(key) or is_transaction_log(candidate)]
    if not keys:
        raise InputError(f"{name} does not exist or is empty. Check the path.")
    _reject_delta_partition(name, bucket, prefix)
    entries = [
        DirectoryEntry(f"{bucket.name}/{path}", path.relative_to(prefix), partial(bucket.download_object, str(path)))
        for path in keys
    ]
    return Directory(name, entries, prefix if is_glob else None)


def _reject_delta_partition(name: str, bucket: _Bucket, prefix: PurePosixPath) -> None:
    root = prefix
    while "=" in root.name:
        root = root.parent
    if root != prefix and bucket.list_keys(root / DELTA_LOG):
        raise build_transaction_log_error(name)


def _load_aws_settings() -> dict[str, Any]:
    """Return what obstore does not find by itself: boto3's credentials if it is installed, or the profile's."""
    if find_spec("boto3") and "AWS_ACCESS_KEY_ID" not in os.environ and "AWS_SKIP_SIGNATURE" not in os.environ:
        from obstore.auth.boto3 import Boto3CredentialProvider

        return {"credential_provider": Boto3CredentialProvider()}
    profile, parser = os.environ.get("AWS_PROFILE", "default"), configparser.ConfigParser(interpolation=None)
    parser.read(
        Path(os.environ.get(variable, default)).expanduser()
        for variable, default in (
            ("AWS_CONFIG_FILE", "~/.aws/config"),
            ("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
        )
    )
    return {
        setting: parser[section][setting]
        for section in (f"profile {profile}", profile)
        for setting, variable in _AWS_PROFILE_SETTINGS.items()
        if parser.has_option(section, setting) and variable not in os.environ
    }
