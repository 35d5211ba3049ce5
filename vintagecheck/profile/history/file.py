"""The profile file: versioned JSON with one variable and level, or one finding, on each line."""

import math
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import orjson

from vintagecheck.metrics.revision_sizes import AGE_BOUNDS, MOVE_STATISTICS
from vintagecheck.metrics.step_changes import Change
from vintagecheck.model.errors import InputError, summarize_error
from vintagecheck.profile.history.model import SCOPE_FIELDS, FindingFrequency, FindingKind, History

FORMAT_FIELD = "vintagecheck_profile"
FORMAT_VERSION = 1
_MOVE_FIELDS = [f"{name}_move_by_age" for name in MOVE_STATISTICS]


def render_history(history: History) -> bytes:
    scalars = {
        FORMAT_FIELD: FORMAT_VERSION,
        "identifiers": history.identifiers,
        "ages": AGE_BOUNDS,
        "identical_steps": history.identical_step_count,
        "advancing_steps": history.advancing_step_count,
        "release_excess": history.release_excess,
    }
    lists = {
        "releases": history.releases,
        "scopes": list(_serialize_scopes(history)),
        "findings": [asdict(kind) | asdict(frequency) for kind, frequency in history.findings.items()],
        "open_changes": [{"variable": name} | asdict(change) for name, change in history.open_changes.items()],
    }
    members = [b'"%b": %b' % (name.encode(), orjson.dumps(value)) for name, value in scalars.items()]
    members += [
        b'"%b": [%b\n]' % (name.encode(), b",".join(b"\n  " + orjson.dumps(item) for item in items))
        for name, items in lists.items()
    ]
    return b"{\n%b\n}\n" % b",\n".join(members)


def _serialize_scopes(history: History) -> Iterator[dict[str, Any]]:
    for (variable, level), values, limits in zip(
        history.scopes, history.scope_values.tolist(), history.move_limits, strict=True
    ):
        record: dict[str, Any] = {"variable": variable, "level": level}
        for name, value in zip(SCOPE_FIELDS, values, strict=True):
            if math.isfinite(value):
                record[name] = int(value) if name.endswith("steps") else value
        yield record | (dict(zip(_MOVE_FIELDS, limits.T.tolist(), strict=True)) if np.isfinite(limits).any() else {})


def parse_history(name: str, text: str) -> History:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{name} is not valid JSON ({summarize_error(error)}). Run calibrate again.") from None
    version = document.get(FORMAT_FIELD) if isinstance(document, dict) else None
    if version is None:
        raise InputError(f"{name} is not a profile. Give a file that `vintagecheck calibrate` wrote.")
    if version != FORMAT_VERSION:
        raise InputError(
            f"{name} has profile format {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade vintagecheck, or run calibrate again."
        )
    try:
        return _build_history(document)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{name} is a damaged profile ({summarize_error(error)}). Run calibrate again.") from None


def _build_history(document: dict[str, Any]) -> History:
    records, no_limits = document["scopes"], [None] * len(AGE_BOUNDS)
    values = np.array([[record.get(name) for name in SCOPE_FIELDS] for record in records], float)
    limits = np.array([[record.get(name, no_limits) for name in _MOVE_FIELDS] for record in records], float)
    return History(
        identifiers=[str(name) for name in document["identifiers"]],
        releases=[str(name) for name in document["releases"]],
        identical_step_count=int(document["identical_steps"]),
        advancing_step_count=int(document["advancing_steps"]),
        scopes=[(_parse_name(record["variable"]), _parse_name(record["level"])) for record in records],
        scope_values=values.reshape(len(records), len(SCOPE_FIELDS)),
        move_limits=limits.reshape(len(records), len(MOVE_STATISTICS), len(AGE_BOUNDS)).transpose(0, 2, 1),
        release_excess=np.array(document["release_excess"], float).reshape(len(MOVE_STATISTICS)).tolist(),
        findings=dict(map(_parse_finding, document["findings"])),
        open_changes={record["variable"]: _parse_open_change(record) for record in document["open_changes"]},
    )


def _parse_name(value: object) -> str | None:
    return None if value is None else str(value)


def _parse_finding(record: dict[str, Any]) -> tuple[FindingKind, FindingFrequency]:
    kind = FindingKind(*(record[field.name] for field in fields(FindingKind)))
    return kind, FindingFrequency(int(record["step_count"]), float(record["row_share"]))


def _parse_open_change(record: dict[str, Any]) -> Change:
    return Change(*(float(record[field.name]) for field in fields(Change)))
