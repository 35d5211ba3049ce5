"""`backtest`: each release judged against those before it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import polars as pl

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.replay import BacktestOptions
from vintagecheck.diagnostics.ranking import rank_variables
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import SEVERITIES, Example, Finding, OffendingRows
from vintagecheck.profile.history.learning import learn_history
from vintagecheck.profile.history.step import StepRecord
from vintagecheck.reports.timeline import NOT_COMPARED, format_timeline_lines
from vintagecheck.workflows.calibrate import list_releases
from vintagecheck.workflows.compare import evaluate_options
from vintagecheck.workflows.input_paths import list_input_paths
from vintagecheck.workflows.manifest import build_manifest
from vintagecheck.workflows.replay import iter_release_pairs, record_step_into
from vintagecheck.workflows.result import Result
from vintagecheck.workflows.result_builder import build_result
from vintagecheck.workflows.signature import workflow


@dataclass(frozen=True)
class BacktestStep:
    release: str
    verdict: str
    """`pass`, `fail` or NOT_COMPARED."""
    history_step_count: int
    findings: Sequence[Finding] = ()
    """The errors, the root warnings and the members of their groups, worst first."""
    reason: str = ""
    """Why the release could not be compared."""

    @property
    def root_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.explained_by is None and finding.accepted is None]


@dataclass(frozen=True, repr=False, eq=False)
class Backtest(Result):
    """A result whose findings are the roots of all steps. Its manifest has each step's verdict, as `releases`."""

    steps: Sequence[BacktestStep] = field(default_factory=list)

    def __repr__(self) -> str:
        return "\n".join(text for text, _ in format_timeline_lines(self))


@workflow(BacktestOptions)
def backtest(options: BacktestOptions) -> Backtest:
    """Judge each of `releases`, oldest first, as `compare` would with all before it as `history`."""
    if options.history_steps < 0:
        raise InputError(f"--history-steps {options.history_steps} must be 0 or more.")
    releases, step_options = list_releases(options), replace(options.to_compare_options(), progress=lambda *_: None)
    recent: list[list[StepRecord]] = []  # For each step, its record, or none if it could not be compared.
    steps = []
    for index, (old, new) in enumerate(iter_release_pairs(releases)):
        options.progress("Judging", index, len(releases) - 1)
        recent = recent[max(len(recent) - options.history_steps, 0) :]
        earlier = [record for records in recent for record in records]
        recent.append([])
        is_needed = options.history_steps > 0 and new.source is not releases[-1]
        steps.append(
            _judge_step(replace(step_options, old=old, new=new), new.name, earlier, recent[-1] if is_needed else None)
        )
    if all(step.verdict == NOT_COMPARED for step in steps):
        raise InputError(steps[-1].reason)
    return _build_backtest(options, steps, [*releases, *vars(options).values()])


def _judge_step(
    options: CompareOptions, name: str, earlier: Sequence[StepRecord], records: list[StepRecord] | None
) -> BacktestStep:
    """Append the step's own record to `records`, unless that is None."""
    observe = (lambda _: None) if records is None else partial(record_step_into, records)
    try:
        result = build_result(*evaluate_options(options, learn_history(earlier) if earlier else None, observe))
    except InputError as error:
        return BacktestStep(name, NOT_COMPARED, len(earlier), reason=str(error))
    root_ids = {finding.id for finding in (*result.stories, *result.ungrouped_roots)}
    findings = [
        # `rows` refers to both tables, which must not stay in memory.
        replace(finding, rows=partial(_build_example_rows, name, finding.examples))
        for finding in result.findings
        if finding.severity == "error" or (finding.severity == "warning" and finding.id in root_ids)
    ]
    return BacktestStep(name, result.verdict, len(earlier), findings)


def _build_example_rows(release: str, examples: Sequence[Example]) -> OffendingRows:
    def build_column(name: str) -> pl.Series:
        return pl.Series([getattr(example, name) for example in examples], strict=False)

    labels = [" | ".join(example.key.values()) or example.label for example in examples]
    keys = pl.DataFrame({"k0": [release] * len(examples), "k1": labels}, schema=dict.fromkeys(("k0", "k1"), pl.String))
    old, new, levels, expected, names = map(build_column, ("old", "new", "level", "expected", "name"))
    return OffendingRows(keys, ["release", "row"], old, new, levels.cast(pl.String), expected, names)


def _build_backtest(options: BacktestOptions, steps: Sequence[BacktestStep], inputs: Sequence[object]) -> Backtest:
    findings = [
        replace(
            finding,
            id=f"{number}/{finding.id}",
            summary=f"{step.release}: {finding.summary}",
            explained_by=finding.explained_by and f"{number}/{finding.explained_by}",
        )
        for number, step in enumerate(steps, start=1)
        for finding in step.findings
        if finding.explained_by is None or finding.severity == "warning"
    ]
    findings += [
        Finding(
            "not_compared",
            "warning",
            None,
            None,
            None,
            None,
            f"{step.release} could not be compared.",
            step.reason,
            id=f"{number}/not_compared",
        )
        for number, step in enumerate(steps, start=1)
        if step.verdict == NOT_COMPARED
    ]
    findings.sort(key=lambda finding: (finding.accepted is not None, SEVERITIES.index(finding.severity)))
    settings = {"key": options.key, "level": options.level, "history_steps": options.history_steps}
    manifest = build_manifest({}, settings | {"fail_on": options.fail_on}, {}, options.meta)
    return Backtest(
        command="backtest",
        fail_on=options.fail_on,
        rows={},
        metrics=pl.DataFrame(),
        findings=findings,
        ranking=rank_variables(findings, {}),
        skipped=[],
        manifest=manifest | {"name": options.name, "releases": list(map(_summarize_step, steps))},
        input_paths=list_input_paths(inputs),
        steps=steps,
    )


def _summarize_step(step: BacktestStep) -> dict[str, Any]:
    roots = step.root_findings
    return {
        "release": step.release,
        "verdict": step.verdict,
        "history_steps": step.history_step_count,
        "errors": sum(finding.severity == "error" for finding in roots),
        "warnings": sum(finding.severity == "warning" for finding in roots),
        "cause": roots[0].cause or roots[0].check if roots else None,
        "summary": roots[0].summary if roots else "",
    }
