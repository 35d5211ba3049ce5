"""The manifest: a result's inputs, settings and code version."""

import hashlib
import subprocess
import uuid
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from vintagecheck.model.run_cache import cache_within_run
from vintagecheck.model.version import __version__
from vintagecheck.readers.table import Table

GIT_TIMEOUT_SECONDS = 10
CHANGES_HASH_LENGTH = 16  # Hexadecimal digits: enough to tell two working trees apart.


def build_manifest(
    tables: Mapping[str, Table], settings: dict[str, Any], stages: dict[str, int], meta: Mapping[str, object] | None
) -> dict[str, Any]:
    read_counts = {f"read {role}": table.to_manifest()["rows"] for role, table in tables.items()}
    return {
        "version": __version__,
        "run_id": uuid.uuid4().hex,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "git": _read_git_state(),
        "inputs": {role: table.to_manifest() for role, table in tables.items()},
        "settings": settings,
        "meta": dict(meta or {}),
        "stages": read_counts | stages,
    }


def count_excluded_rows(table: Table, **extra_counts: int) -> dict[str, int]:
    """How many of a table's rows were excluded, by reason."""
    reasons = Counter[str](row.reason for row in table.malformed_rows)
    return (
        dict(reasons)
        | table.omitted
        | {reason.replace("_", " "): count for reason, count in extra_counts.items() if count}
    )


@cache_within_run
def _read_git_state() -> dict[str, Any] | None:
    try:
        commit, changes = (
            _run_git("rev-parse", "HEAD"),
            _run_git("diff", "--no-ext-diff", "--no-textconv", "--full-index", "HEAD"),
        )
    except OSError, subprocess.SubprocessError:
        return None
    digest = hashlib.sha256(changes).hexdigest()[:CHANGES_HASH_LENGTH] if changes else None
    return {"commit": commit.decode().strip(), "uncommitted_changes": bool(changes), "changes_hash": digest}


def _run_git(*arguments: str) -> bytes:
    command = ["git", "--no-optional-locks", *arguments]
    return subprocess.run(
        command, capture_output=True, check=True, timeout=GIT_TIMEOUT_SECONDS, stdin=subprocess.DEVNULL
    ).stdout
