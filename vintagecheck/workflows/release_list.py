"""From paths, directories, globs and git to a list of releases, oldest first."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from vintagecheck.config.options.history import Releases
from vintagecheck.model.errors import InputError
from vintagecheck.readers.file_names import is_hidden, select_table_files
from vintagecheck.readers.git import is_git_source, list_earlier_versions, require_git_content
from vintagecheck.readers.opening import Source, get_url_scheme, is_api
from vintagecheck.readers.transports.local import locate_path
from vintagecheck.reports.formats import is_earlier_report

_DATASET_MEMBER = re.compile(r"_delta_log|_SUCCESS|part-\d.*|[^=]+=.*")
"""A directory that has one of these is the parts of one table, and not a list of releases."""


def expand_releases(releases: Releases) -> list[Source]:
    is_list = isinstance(releases, Sequence) and not isinstance(releases, str)
    sources: list[Source] = list(releases) if is_list else [releases]  # type: ignore[arg-type]
    return [release for source in sources for release in _expand_source(source)]


def list_git_history(source: Source, commit_count: int) -> list[Source]:
    if commit_count < 1:
        raise InputError(f"--history-commits {commit_count} must be 1 or more.")
    if not isinstance(source, str | os.PathLike) or get_url_scheme(source) or source == "-":
        raise InputError("--history-commits needs a file of a git repository, or git:REV:PATH. Use --history instead.")
    return expand_releases(list_earlier_versions(os.fspath(source), commit_count))


def remove_later_releases(releases: list[Source], old: Source, new: Source) -> list[Source]:
    """A directory or glob may also hold OLD, NEW and their successors, none of which is history."""
    end = next((index for index, item in enumerate(releases) if _is_same_file(item, old)), len(releases))
    return [release for release in releases[:end] if not _is_same_file(release, new)]


def _is_same_file(first: Source, second: Source) -> bool:
    if not (isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike)):
        return first is second
    return Path(first).resolve() == Path(second).resolve()


def _expand_source(source: Source) -> list[Source]:
    """A release that does not exist is an error here. One that cannot be compared only loses its steps."""
    if not isinstance(source, str | os.PathLike):
        return [source]
    name = os.fspath(source)
    if is_api(name):
        raise InputError("An API has only its current records, so it cannot be an earlier release. Give saved files.")
    if get_url_scheme(name) or name == "-":
        return [name]
    if is_git_source(name):
        require_git_content(name)
        return [name]
    path = Path(name)
    if path.is_dir() and not any(_DATASET_MEMBER.fullmatch(child.name) for child in path.iterdir()):
        return _select_releases(name, list(path.iterdir()))
    if path.exists():
        return [name]
    if matches := glob.glob(name, recursive=True):  # noqa: PTH207 - may be absolute
        return _select_releases(name, list(map(Path, matches)))
    locate_path(name)  # Raises, unless the name is a file and a fragment.
    return [name]


def _select_releases(name: str, paths: Sequence[Path]) -> list[Source]:
    visible = [path for path in paths if not is_hidden(PurePosixPath(path.name))]
    files = select_table_files([str(path) for path in visible if path.is_file() and not is_earlier_report(path)])
    # Beside tables of another format, JSON files are metadata or a saved profile.
    files = [file for file in files if not file.lower().endswith(".json")] or files
    releases = files or [str(path) for path in visible if path.is_dir()]
    if not releases:
        raise InputError(f"{name} holds no table. Name the releases, or a directory or glob of them.")
    return [*sorted(releases, key=build_natural_key)]


def build_natural_key(name: str) -> list[str | int]:
    """Order v2 before v10, and 1.2 before 1.2.1."""
    parts = re.split(r"([0-9]+)", str(Path(name).with_suffix("")).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
