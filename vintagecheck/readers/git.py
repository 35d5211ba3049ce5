"""The transport of `git:REV:PATH`, and the earlier versions of a file."""

import os
import re
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path, PurePosixPath

from vintagecheck.model.errors import InputError
from vintagecheck.readers.git_repository import Repository, TreeEntry, run_git
from vintagecheck.readers.stream import Stream
from vintagecheck.readers.transports.location import Directory, DirectoryEntry, SingleFile

COMMIT_NAME_LENGTH = 12
_MAX_POINTER_BYTES = 1024  # By the specification of Git LFS.
_SYMBOLIC_LINK_MODE = "120000"
# A revision may have a colon between braces, as in main@{2024-01-01 12:00}.
_SOURCE = re.compile(r"(?s)git:((?:[^:{]|\{[^}]*\})+):(.+)")
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n")


@dataclass(frozen=True)
class GitSource:
    revision: str
    path: str
    """Relative to the working directory, or absolute. It may end in a `#` fragment."""

    def __str__(self) -> str:
        return f"git:{self.revision}:{self.path}"


@dataclass(frozen=True)
class _GitObject:
    repository: Repository
    commit: str
    entry: TreeEntry
    fragment: str | None


def is_git_source(source: object) -> bool:
    return isinstance(source, str) and source.startswith("git:") and not source.startswith("git://")


def parse_git_source(name: str) -> GitSource:
    if match := _SOURCE.fullmatch(name):
        return GitSource(match[1], match[2])
    raise InputError(f"{name} lacks a revision or a path. Write git:REV:PATH, as in git:HEAD:data/table.csv.")


def locate_git_source(name: str) -> SingleFile | Directory:
    target = _require_object(parse_git_source(name))
    repository, entry = target.repository, target.entry
    if entry.object_type != "tree":
        file_name = name if target.fragment is None else name.removesuffix(f"#{target.fragment}")
        return SingleFile(Stream(file_name, _load_blob(repository, entry, name)), target.fragment)
    entries = []
    for child in repository.list_entries(target.commit, entry.path, is_recursive=True):
        relative_path = PurePosixPath(child.path).relative_to(entry.path)
        child_name = f"{name.rstrip('/')}/{relative_path}"
        entries.append(DirectoryEntry(child_name, relative_path, partial(_load_blob, repository, child, child_name)))
    return Directory(name, entries)


def require_git_content(name: str) -> None:
    """Raise InputError if the revision lacks the file, or the clone lacks its LFS object. Reads no table."""
    target = _require_object(parse_git_source(name))
    repository, entry = target.repository, target.entry
    if entry.object_type == "blob" and int(repository.query("cat-file", "-s", entry.object_name)) < _MAX_POINTER_BYTES:
        _load_blob(repository, entry, name)


def is_new_file(source: GitSource) -> bool:
    """Whether the revision has no such file under any earlier name. Before the first commit, every file is new."""
    repository = Repository.from_path(Path(source.path))
    return (source.revision == "HEAD" and not repository.find_commit("HEAD")) or _find_object(source) is None


def list_earlier_versions(name: str, count: int) -> list[str]:
    """Return, oldest first, up to `count` versions before `name`: a `git:REV:PATH`, or a file of the working tree."""
    source = parse_git_source(name) if is_git_source(name) else GitSource("HEAD", name)
    if not is_git_source(name) and is_new_file(source):
        return []
    target = _require_object(source)
    repository, suffix = target.repository, "" if target.fragment is None else f"#{target.fragment}"
    if target.entry.object_type != "blob":
        raise InputError(f"--history-commits follows one file, and {name} is a directory. Use --history instead.")
    commits = list(repository.iter_versions(target.commit, target.entry.path))
    # A rename or a change of mode is no new version.
    versions = [list(group)[-1] for _, group in groupby(commits, key=lambda version: version.blob)]
    working_path = str(Path(name.removesuffix(suffix)).absolute())
    if is_git_source(name) or repository.query("hash-object", "--", working_path) == target.entry.object_name:
        versions = versions[1:]
    if len(versions) < count and commits[-1].is_parentless and repository.is_shallow:
        raise InputError(
            f"--history-commits {count}: the shallow clone at {repository.root} has only {len(versions)} of the "
            f"versions before {name}. Run `git fetch --unshallow`, or set fetch-depth: 0 in CI."
        )
    return [
        str(GitSource(version.commit[:COMMIT_NAME_LENGTH], os.path.relpath(repository.root / version.path) + suffix))
        for version in reversed(versions[:count])
    ]


def _require_object(source: GitSource) -> _GitObject:
    if target := _find_object(source):
        return target
    raise InputError(f"{source}: the revision {source.revision!r} has no such file, under this name or an earlier one.")


def _find_object(source: GitSource) -> _GitObject | None:
    """Try the whole path, and then each split at a `#`. Look for an earlier name only if none of them exists."""
    repository = Repository.from_path(Path(source.path))
    commit = repository.require_commit(source.revision)
    splits: list[tuple[str, str | None]] = [(source.path, None)]
    splits += [(source.path[: mark.start()], source.path[mark.end() :]) for mark in re.finditer("#", source.path)]
    for list_paths in (_list_current_paths, partial(_list_earlier_paths, commit)):
        for path, fragment in splits:
            entries = (repository.find_entry(commit, name) for name in list_paths(repository, Path(path)))
            if entry := next(filter(None, entries), None):
                return _GitObject(repository, commit, entry, fragment)
    return None


def _list_current_paths(repository: Repository, path: Path) -> list[str]:
    """A path that is not in the working directory may be relative to the root, as git itself reads REV:PATH."""
    is_root_relative = not (path.exists() or path.is_absolute() or ".." in path.parts)
    return [repository.get_relative_path(path), *[path.as_posix()] * is_root_relative]


def _list_earlier_paths(commit: str, repository: Repository, path: Path) -> list[str]:
    current = repository.get_relative_path(path)
    paths = [repository.find_staged_origin(commit, current)]
    if head := repository.find_commit("HEAD"):
        committed = repository.find_staged_origin(head, current)
        paths += [committed, *(version.path for version in repository.iter_versions(head, committed))]
    return list(dict.fromkeys(paths))


def _load_blob(repository: Repository, entry: TreeEntry, name: str) -> Path | bytes:
    if entry.mode == _SYMBOLIC_LINK_MODE or entry.object_type != "blob":
        raise InputError(f"{name} is a symbolic link or a submodule. Name the file that it points to.")
    content = run_git(repository.root, "cat-file", "blob", entry.object_name)
    if not (pointer := _LFS_POINTER.match(content)):
        return content
    digest = pointer[1].decode()
    git_directory = repository.root / repository.query("rev-parse", "--git-common-dir")
    object_path = git_directory / "lfs" / "objects" / digest[:2] / digest[2:4] / digest
    if not object_path.is_file():
        raise InputError(f"{name} is a Git LFS pointer, and this clone lacks its content. Run `git lfs fetch --all`.")
    return object_path
