"""`diff-runs`: attributes the differences between two runs to data, code or settings."""

import os
from collections.abc import Iterator
from typing import Any

import orjson
import polars as pl

from vintagecheck.model.finding import Finding
from vintagecheck.model.formatting import format_list
from vintagecheck.model.redactor import register_run_secrets
from vintagecheck.reports.overview import flatten_manifest
from vintagecheck.workflows.manifest import build_manifest
from vintagecheck.workflows.result import Result, load

type Report = Result | str | os.PathLike[str]
type Difference = tuple[str, str]
MIN_LIST_LENGTH = 3  # A shorter list is printed whole, not as its added and removed items.
MAX_LISTED_ITEMS = 8
HASH_PREFIX_LENGTH = 10
COMMIT_PREFIX_LENGTH = 12


def diff_runs(first: Report, second: Report, meta: dict[str, str] | None = None) -> Result:
    """What differs between two runs. Each difference is an info finding whose check names its kind."""
    before, after = (report if isinstance(report, Result) else load(report) for report in (first, second))
    register_run_secrets({"meta": meta})
    causes = [
        *_diff_inputs(before.manifest, after.manifest),
        *_diff_code(before.manifest, after.manifest),
        *_diff_settings(before, after),
    ]
    differences = [
        ("conclusion", _summarize_causes({kind for kind, _ in causes}, before, after)),
        *causes,
        *_diff_results(before, after),
    ]
    findings = [
        Finding(kind, "info", None, None, None, None, text, id=f"{kind}/{index}")
        for index, (kind, text) in enumerate(differences)
    ]
    manifest: dict[str, Any] = build_manifest({}, {}, {}, meta) | {"name": None}
    for role, report, result in (("first", first, before), ("second", second, after)):
        manifest["inputs"][role] = {
            "name": role if isinstance(report, Result) else os.fspath(report),
            "hash": result.manifest["run_id"],
        }
    paths = before.input_paths + after.input_paths
    return Result("diff-runs", "error", {}, pl.DataFrame(), findings, [], [], manifest, input_paths=paths)


def _summarize_causes(kinds: set[str], before: Result, after: Result) -> str:
    descriptions = {
        "input": "the data",
        "code": "the code",
        "settings": "the settings",
        "meta": "the pipeline's settings",
        "version": "vintagecheck's version",
    }
    changed, same = (
        [text for kind, text in descriptions.items() if (kind in kinds) == is_changed] for is_changed in (True, False)
    )
    if not (before.manifest["git"] or after.manifest["git"]):
        same = [text for text in same if text != "the code"]
    unknown = (
        ""
        if before.manifest["git"] or after.manifest["git"]
        else " Neither run was in a git checkout, so the code is unknown."
    )
    return f"Changed: {', '.join(changed) or 'nothing'}. The same: {', '.join(same) or 'nothing'}.{unknown}"


def _diff_inputs(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    for role in before["inputs"] | after["inputs"]:
        old, new = before["inputs"].get(role), after["inputs"].get(role)
        if not (old and new):
            yield "input", f"Only one run has a {role} input."
        elif old["hash"] != new["hash"]:
            old_text, new_text = (
                f"{side['name']} (hash {side['hash'][:HASH_PREFIX_LENGTH]}, {side['rows']:,} rows)"
                for side in (old, new)
            )
            yield "input", f"The {role} input differs: {old_text} became {new_text}."


def _diff_code(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    old, new = before["git"] or {}, after["git"] or {}
    if old.get("commit") != new.get("commit"):
        old_commit, new_commit = (state.get("commit", "none")[:COMMIT_PREFIX_LENGTH] for state in (old, new))
        yield "code", f"The git commit differs: {old_commit} became {new_commit}."
    if old.get("changes_hash") != new.get("changes_hash"):
        runs = [run for run, state in (("the first", old), ("the second", new)) if state.get("uncommitted_changes")]
        yield "code", f"The code differs by uncommitted changes, in {' and '.join(runs)} run."
    if before["version"] != after["version"]:
        yield "version", f"vintagecheck's version differs: {before['version']} became {after['version']}."


def _diff_settings(before: Result, after: Result) -> Iterator[Difference]:
    if before.command != after.command:
        yield "settings", f"The command differs: {before.command} became {after.command}."
    for kind, label in (("settings", "setting"), ("meta", "pipeline's setting")):
        old, new = (
            dict(flatten_manifest(orjson.loads(orjson.dumps(result.manifest[kind], default=str))))
            for result in (before, after)
        )
        for name in old | new:
            # The lists of variables and levels come from the data, not from the user.
            if old.get(name) != new.get(name) and not (
                kind == "settings" and name.split(".")[0] in ("variables", "levels")
            ):
                yield kind, f"The {label} {name} differs: {_format_change(old.get(name), new.get(name))}."


def _format_change(old: Any, new: Any) -> str:
    before, after = (str(value).split(", ") for value in (old, new))
    if min(len(before), len(after)) < MIN_LIST_LENGTH:
        return " became ".join("(unset)" if value in (None, "") else str(value) for value in (old, new))
    removed, added = [item for item in before if item not in after], [item for item in after if item not in before]
    return (
        "; ".join(
            f"{word} {format_list(items, MAX_LISTED_ITEMS)}"
            for word, items in (("without", removed), ("with", added))
            if items
        )
        or "another order"
    )


def _diff_results(before: Result, after: Result) -> Iterator[Difference]:
    old, new = before.manifest["stages"], after.manifest["stages"]
    if stage := next((name for name in old if name in new and old[name] != new[name]), None):
        yield "stage", f"Row counts first differ at the stage '{stage}': {old[stage]:,} became {new[stage]:,}."
    if before.verdict != after.verdict:
        yield "verdict", f"The verdict went from {before.verdict} to {after.verdict}."
    for kind, result, other in (("came", after, before), ("went", before, after)):
        known = {(finding.id, finding.severity, finding.cause) for finding in other.findings}
        for finding in result.ungrouped_roots:
            if finding.severity != "info" and (finding.id, finding.severity, finding.cause) not in known:
                yield kind, f"{kind.title()} ({finding.severity}): {finding.summary}"
