"""A store's history, in the terminal and as one offline page."""

from collections import defaultdict
from typing import Any

from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.reports.overview import sanitize_text
from vintagecheck.reports.variable import format_table
from vintagecheck.store.history import HistoryRecords

MAX_TERMINAL_RUNS = 15
MAX_ATTEMPTS = 30_000  # Keeps the page under 10 MB.
_RUN_COLUMNS = ("time", "command", "verdict", "errors", "warnings", "name")


def format_history_lines(records: HistoryRecords) -> list[str]:
    runs = records["runs"]
    if not runs:
        return ["The store has no runs."]
    lines = format_table(_RUN_COLUMNS, [[run[column] for column in _RUN_COLUMNS] for run in runs[-MAX_TERMINAL_RUNS:]])
    lines.append(_format_run_counts(records))
    if len(runs) > MAX_TERMINAL_RUNS:
        lines.append(f"The last {MAX_TERMINAL_RUNS} are listed above; -o FILE.html shows all {len(runs):,}.")
    failing_buckets: dict[str, list[str]] = defaultdict(list)
    for bucket in records["buckets"]:
        failing_buckets[bucket["name"]] += [bucket["bucket"]] if bucket["status"] == "fail" else []
    for name, buckets in failing_buckets.items():
        labels = f" ({format_list(buckets)})" if buckets else ""
        lines.append(sanitize_text(f"{name}: {format_count(len(buckets), 'bucket')} still red{labels}."))
    return lines


def render_dashboard(store_name: str, records: HistoryRecords) -> bytes:
    from vintagecheck.reports.pages import render_template

    latest_verdicts = {(run["command"], run["name"]): run["verdict"] for run in records["runs"]}
    failing_job_count = sum(verdict == "fail" for verdict in latest_verdicts.values())
    failing_bucket_count = sum(bucket["status"] == "fail" for bucket in records["buckets"])
    headline = f"{failing_job_count} of {format_count(len(latest_verdicts), 'job')} failed last time"
    if records["buckets"]:
        headline += f", {format_count(failing_bucket_count, 'bucket')} still red"
    notes = [_format_run_counts(records)]
    if (attempt_count := len(records["attempts"])) > MAX_ATTEMPTS:
        notes.append(f"This page holds the last {MAX_ATTEMPTS:,} of {attempt_count:,} bucket checks.")
    return render_template(
        "history.html",
        data=records | {"attempts": records["attempts"][-MAX_ATTEMPTS:]} | _deduplicate_findings(records["findings"]),
        has_charts=bool(records["trends"] or records["snapshots"]),
        store_name=store_name,
        headline=headline,
        notes=notes,
        verdict="fail" if failing_job_count or failing_bucket_count else "pass",
    ).encode()


def _format_run_counts(records: HistoryRecords) -> str:
    runs = records["runs"]
    text = f"{format_count(len(runs), 'run')}, {sum(run['verdict'] == 'fail' for run in runs):,} failed."
    if older_count := sum(total["run_count"] for total in records["totals"]) - len(runs):
        text += f" The store also has {format_count(older_count, 'older run')}; raise --last to include them."
    return text


def _deduplicate_findings(findings: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the distinct findings, and each run's indices into them. Most runs repeat their predecessor's."""
    indices: dict[tuple[Any, ...], int] = {}
    indices_by_run: dict[str, list[int]] = defaultdict(list)
    for finding in findings:
        is_accepted = finding["accepted"] is not None
        text = finding["summary"] + (f" Accepted: {finding['accepted']}" if is_accepted else "")
        record = "accepted" if is_accepted else finding["severity"], finding["level"], text
        indices_by_run[str(finding["run"])].append(indices.setdefault(record, len(indices)))
    return {"findings": list(indices), "findingIndices": indices_by_run}
