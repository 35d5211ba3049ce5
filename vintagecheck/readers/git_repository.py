"""Queries of a git repository. Only `find_commit` passes a user's revision to git; all others take object names."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import Self

from vintagecheck.model.errors import InputError

# A hook exports these for its own repository, and they would override the one that contains the path.
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE")
_DIFF_OPTIONS = ("--no-ext-diff", "--no-textconv", "--no-relative", "--no-color", "--find-renames", "-z")


class GitError(InputError):
    """A git command exited with an error."""


@dataclass(frozen=True)
class TreeEntry:
    mode: str
    object_type: str
    object_name: str
    path: str


@dataclass(frozen=True)
class FileVersion:
    """A file as one commit wrote it."""

    commit: str
    path: str
    blob: str
    is_parentless: bool
    """True for a root commit, and for the oldest commit of a shallow clone."""


def run_git(directory: Path, *arguments: str) -> bytes:
    command = ["git", "--no-optional-locks", "--literal-pathspecs", *arguments]
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}
    try:
        process = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, cwd=directory, env=environment)
    except (OSError, ValueError) as error:
        raise InputError(f"git cannot be run: {error}. Install git, and put it on PATH.") from None
    if process.returncode:
        reason = process.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git {arguments[0]} failed in {directory}: {reason or f'exit code {process.returncode}'}.")
    return process.stdout


@dataclass(frozen=True)
class Repository:
    """Paths are relative to `root`, with forward slashes."""

    root: Path

    @classmethod
    def from_path(cls, path: Path) -> Self:
        """Find the repository that contains `path`, which need not exist."""
        directory = next(parent for parent in path.absolute().parents if parent.is_dir())
        try:
            output = run_git(directory, "rev-parse", "--show-toplevel")
        except GitError as error:
            raise InputError(f"{path} has no git history: {error}") from None
        return cls(Path(os.fsdecode(output).removesuffix("\n")).resolve())

    def query(self, *arguments: str) -> str:
        return os.fsdecode(run_git(self.root, *arguments)).removesuffix("\n")

    def get_relative_path(self, path: Path) -> str:
        return Path(os.path.relpath(path.parent.resolve() / path.name, self.root)).as_posix()

    @property
    def is_shallow(self) -> bool:
        return self.query("rev-parse", "--is-shallow-repository") == "true"

    def find_commit(self, revision: str) -> str | None:
        if revision.startswith(("-", "^")):
            raise InputError(f"The revision {revision!r} starts with {revision[0]}. Give a branch, a tag or a commit.")
        try:
            return self.query("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            return None

    def require_commit(self, revision: str) -> str:
        if commit := self.find_commit(revision):
            return commit
        remedy = (
            "It is a shallow clone: run `git fetch --unshallow`, or set fetch-depth: 0 in CI."
            if self.is_shallow
            else "Check its spelling, or fetch it."
        )
        raise InputError(f"The repository at {self.root} has no revision {revision!r}. {remedy}")

    def list_entries(self, commit: str, path: str, is_recursive: bool = False) -> list[TreeEntry]:
        records = self.query("ls-tree", "-z", *["-r"] * is_recursive, commit, "--", path).split("\0")[:-1]
        fields = ((*record.partition("\t")[0].split(), record.partition("\t")[2]) for record in records)
        return [TreeEntry(*values) for values in fields]

    def find_entry(self, commit: str, path: str) -> TreeEntry | None:
        return next((entry for entry in self.list_entries(commit, path) if entry.path == path), None)

    def find_staged_origin(self, commit: str, path: str) -> str:
        """Return the path in `commit` of the file that the index has at `path`."""
        output = self.query("diff", "--cached", "--name-status", "--diff-filter=R", *_DIFF_OPTIONS, commit, "--")
        renames = batched(output.split("\0")[:-1], 3, strict=True)
        return next((before for _, before, after in renames if after == path), path)

    def iter_versions(self, commit: str, path: str) -> Iterator[FileVersion]:
        """Yield the commits that wrote the file, newest first, along first parents and through renames."""
        options = ("--follow", "--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-show-signature")
        output = self.query("log", *options, *_DIFF_OPTIONS, "--format=%H %P", commit, "--", path)
        fields = iter(output.split("\0")[:-1])
        commits: list[str] = []
        for field in fields:
            if not field.lstrip().startswith(":"):
                commits = field.split()
                continue
            *_, blob, status = field.split()
            paths = [next(fields) for _ in range(2 if status[0] in "RC" else 1)]
            if status != "D":
                yield FileVersion(commits[0], paths[-1], blob, is_parentless=len(commits) == 1)
            if status[0] == "C":  # The source of a copy is another table.
                return
