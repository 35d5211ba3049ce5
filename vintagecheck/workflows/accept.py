"""`accept`: record that a change is correct."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from vintagecheck.config.accepted import DEFAULT_PATH, Acceptance, merge_acceptances
from vintagecheck.config.options.review import AcceptOptions
from vintagecheck.diagnostics.acceptance import get_baseline_hash, get_sketch
from vintagecheck.diagnostics.masked_defects import get_column_factor
from vintagecheck.diagnostics.root_causes import SUM_CHECKS
from vintagecheck.model.check import NOTHING_COMPARED
from vintagecheck.model.errors import InputError, format_suggestion, summarize_error
from vintagecheck.model.finding import SIMILAR_FINDINGS, Finding, qualify_name, ungroup_findings
from vintagecheck.model.option import to_list
from vintagecheck.model.outcome import Outcome
from vintagecheck.readers.names import select_names
from vintagecheck.reports import files
from vintagecheck.workflows.result import load
from vintagecheck.workflows.signature import workflow

LOCK_TIMEOUT_SECONDS = 60
"""A run holds the lock for well under a second."""


@workflow(AcceptOptions)
def accept(options: AcceptOptions) -> list[Finding]:
    """Record a report's failing findings, or a workbook's decisions, in vintagecheck.accepted.toml, and return them."""
    path, last_day = Path(options.accepted or DEFAULT_PATH), _parse_day(options.until)
    outcome, decisions = _read_report(options)
    reasons = _assign_reasons(outcome, decisions or _decide_by_options(outcome, options), options)
    findings = [finding for finding in outcome.findings if finding.id in reasons]
    entries = [
        _build_entry(*_get_table_finding(outcome, finding), reasons[finding.id], last_day) for finding in findings
    ]
    files.check_destination(path, ())
    with _lock_file(path):
        files.write_atomically(path, merge_acceptances(path, entries).encode())
    return findings


def _read_report(options: AcceptOptions) -> tuple[Outcome, dict[str, str]]:
    """The outcome and, for a workbook, the reviewer's reason for each accepted finding id."""
    if isinstance(options.report, Outcome):
        return options.report, {}
    if Path(options.report).suffix.lower() != ".xlsx":
        return load(options.report), {}
    from vintagecheck.reports.review import read_review

    fields, decisions = read_review(options.report)
    if not (decisions or options.reason):
        raise InputError(
            f"{options.report} has no decision. In the sheet Findings, set decision to accept and give a reason."
        )
    if decisions and options.reason:
        raise InputError(f"--reason does not apply to {options.report}, whose column reason has each decision's.")
    return Outcome(**fields), decisions


def _decide_by_options(outcome: Outcome, options: AcceptOptions) -> dict[str, str]:
    """Warnings that pass the gate are accepted only if --check or --variable selects them."""
    if not (options.reason and options.reason.strip()):
        raise InputError("--reason is missing or empty. Say why the change is correct, for whoever reads it later.")
    has_selection = bool(options.check or options.variable)
    return {
        finding.id: options.reason
        for finding in outcome.findings
        if has_selection or finding.severity == "error" or outcome.is_gate_failure(finding)
    }


def _assign_reasons(outcome: Outcome, decisions: Mapping[str, str], options: AcceptOptions) -> dict[str, str]:
    """The reason for each finding that needs an entry."""
    # Each member of a group gets an entry, so that the decision covers no finding that joins the group later.
    group_ids = {finding.id for finding in outcome.findings if finding.check == SIMILAR_FINDINGS} & decisions.keys()
    inherited = {
        finding.id: decisions[str(finding.explained_by)]
        for finding in outcome.findings
        if finding.explained_by in group_ids
    }
    decisions = {**inherited, **decisions}
    # Without a comparison there is nothing to have reviewed.
    acceptable = [
        finding
        for finding in ungroup_findings(outcome.findings)
        if finding.accepted is None and finding.severity != "info" and finding.check != NOTHING_COMPARED
    ]
    selected = [finding for finding in acceptable if finding.id in decisions]
    if not selected:
        raise InputError(
            "The report has no failing finding that can be accepted. Select a warning with --check or --variable."
        )
    for option in ("tables", "variable", "check"):
        patterns = to_list(getattr(options, option))
        selected = _filter_findings(selected, option, patterns) if patterns else selected
    ids = {finding.id for finding in selected}
    reasons = {finding.id: decisions[finding.id] for finding in selected if finding.explained_by not in ids}
    # Other symptoms are accepted through their root cause.
    return reasons | {
        finding.id: decisions[str(finding.explained_by)]
        for finding in acceptable
        if finding.explained_by in ids
        and finding.check in SUM_CHECKS
        and (finding.severity == "error" or outcome.is_gate_failure(finding))
    }


def _filter_findings(findings: list[Finding], option: str, patterns: Sequence[str]) -> list[Finding]:
    available = sorted({name for finding in findings for name in _list_names(finding, option)})
    names: set[str] = set()
    for pattern in patterns:
        if not (matches := select_names(pattern, available)):
            raise InputError(f"--{option} {pattern!r} matches no open finding. {format_suggestion(pattern, available)}")
        names.update(matches)
    return [finding for finding in findings if not names.isdisjoint(_list_names(finding, option))]


def _list_names(finding: Finding, option: str) -> list[str]:
    """The names by which `option` selects `finding`. A variable is also selected without its table's prefix."""
    name = getattr(finding, "table" if option == "tables" else option)
    return [] if name is None else [name, name.removeprefix(qualify_name(finding.table or "", ""))]


def _get_table_finding(outcome: Outcome, finding: Finding) -> tuple[Outcome, Finding]:
    """An entry describes the finding as its own table reports it."""
    if finding.table is None:
        return outcome, finding
    table = outcome.get_table(finding)
    finding_id = finding.id.removeprefix(qualify_name(finding.table, ""))
    return table, next(candidate for candidate in table.findings if candidate.id == finding_id)


def _build_entry(outcome: Outcome, finding: Finding, reason: str, last_day: date | None) -> Acceptance:
    factor = get_column_factor(finding)
    sketch = None if factor else get_sketch(finding, outcome.sketches)
    if finding.check == "bucket_delta" and finding.value is None and outcome.manifest.get("examples") is False:
        raise InputError(f"The report omits the difference of {finding.id}. Write it without --no-examples.")
    return Acceptance(
        finding=finding.summary,
        reason=reason,
        on=date.today(),
        until=last_day,
        command=outcome.command,
        name=outcome.manifest["name"],
        check=finding.check,
        severity=finding.severity,
        variable=finding.variable,
        level=finding.level,
        cause=finding.cause,
        value=finding.value,
        factor=factor,
        count=finding.count,
        baseline=get_baseline_hash(outcome.manifest),
        marks=finding.marks,
        # Only the current run's row counts are used.
        sketch=sketch and {part: values for part, values in sketch.items() if part != "rows"},
    )


@contextmanager
def _lock_file(path: Path) -> Iterator[None]:
    """Exclude other writers of `path`. A soft lock's file exists only while it is held, so none is left to commit."""
    from filelock import SoftFileLock, Timeout

    target = path.resolve()
    lock = SoftFileLock(target.with_name(f".{target.name}.lock"), timeout=LOCK_TIMEOUT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{path} is locked by another accept. If none is running, delete {lock.lock_file}.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be locked: {summarize_error(error)}.") from None
    try:
        yield
    finally:
        lock.release()


def _parse_day(until: date | str | None) -> date | None:
    try:
        return date.fromisoformat(until) if isinstance(until, str) else until
    except ValueError:
        raise InputError(f"--until {until!r} is not a date. Write it as YYYY-MM-DD.") from None
