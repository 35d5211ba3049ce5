"""Replays labelled release series through `backtest`, and scores the verdict of each step.

A series is a directory of consecutive releases and a `series.json`. That file has the command-line `args`, and for each
release its `file`, the `label` of the step that leads to it and, for a broken step, the damaged `variables`.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import vintagecheck
from benchmarks.three_sigma import Statistics, compute_statistics, find_alarms
from vintagecheck.workflows.backtest import BacktestStep

LABELS = ("broken", "sound", "changed", "subtle")


@dataclass(frozen=True)
class Step:
    series: str
    old_path: Path
    new_path: Path
    key: list[str]
    level: str | None
    label: str
    variables: list[str]
    evidence: str
    earlier_paths: Sequence[Path] = ()
    """The releases before `old_path`, oldest first."""

    @property
    def name(self) -> str:
        return f"{self.series} {self.new_path.stem}"


@dataclass(frozen=True)
class StepOutcome:
    step: Step
    verdict: str
    """`pass`, `fail`, `input_error` (exit code 2) or `crash` (any other exception)."""
    messages: list[str]
    root_errors: Sequence[vintagecheck.Finding] = ()
    root_warning_count: int = 0
    caught: bool = False

    @property
    def failed(self) -> bool:
        return self.verdict != "pass"


def load_steps(directory: Path, names: Sequence[str] = ()) -> Iterator[Step]:
    """Yield the steps of the series in `names`, or of every series in `directory` if `names` is empty."""
    parser = argparse.ArgumentParser(prog="series.json args")
    parser.add_argument("--key", action="append")
    parser.add_argument("--level")
    for path in [directory / name / "series.json" for name in names] or sorted(directory.glob("*/series.json")):
        manifest = json.loads(path.read_bytes())
        options = parser.parse_args(manifest["args"])
        for index, (old, new) in enumerate(pairwise(manifest["releases"])):
            if new["label"] not in LABELS:
                raise ValueError(f"{path}: {new['file']} has label={new['label']!r}; expected one of {LABELS}.")
            yield Step(
                series=path.parent.name,
                old_path=path.parent / old["file"],
                new_path=path.parent / new["file"],
                key=options.key,
                level=options.level,
                label=new["label"],
                variables=new.get("variables", []),
                evidence=new.get("evidence", ""),
                earlier_paths=[path.parent / release["file"] for release in manifest["releases"][:index]],
            )


def is_detection(finding: vintagecheck.Finding, variables: Sequence[str]) -> bool:
    """Return whether `finding` is an error that counts for a defect in `variables`.

    It must name one of `variables` or no variable. An error about the old file alone does not count, and lost rows
    count only if `variables` is empty.
    """
    if finding.severity != "error":
        return False
    if finding.side == "old":
        return finding.check in ("unpaired_rows", "series_gap") and not variables
    return finding.variable is None or finding.variable in variables


def replay_series(steps: Sequence[Step], has_history: bool) -> list[StepOutcome]:
    """Run `backtest` on all steps of one series."""
    paths = [steps[0].old_path, *(step.new_path for step in steps)]
    options = {} if has_history else {"history_steps": 0}
    try:
        result = vintagecheck.backtest(paths, steps[0].key, steps[0].level, **options)
    except vintagecheck.InputError as error:
        return [StepOutcome(step, "input_error", [f"InputError: {error}"]) for step in steps]
    except Exception as error:  # One crash must not discard the outcomes of the other series.
        return [StepOutcome(step, "crash", [repr(error)]) for step in steps]
    return [score_step(step, judged) for step, judged in zip(steps, result.steps, strict=True)]


def score_step(step: Step, judged: BacktestStep) -> StepOutcome:
    if judged.reason:
        return StepOutcome(step, "input_error", [f"InputError: {judged.reason}"])
    root_errors = [finding for finding in judged.root_findings if finding.severity == "error"]
    return StepOutcome(
        step,
        verdict=judged.verdict,
        messages=[f"{finding.check}: {finding.message}" for finding in root_errors],
        root_errors=root_errors,
        root_warning_count=len(judged.root_findings) - len(root_errors),
        caught=any(is_detection(finding, step.variables) for finding in judged.findings),
    )


@contextmanager
def calibrate_step(step: Step) -> Iterator[Path]:
    """Yield a temporary profile of the releases up to the step's old one."""
    with TemporaryDirectory() as directory:
        path = Path(directory, "profile.json")
        vintagecheck.calibrate([*step.earlier_paths, step.old_path], step.key, step.level, output=path)
        yield path


@cache
def read_statistics(path: Path) -> Statistics:
    separator = "\t" if path.suffix == ".tsv" else ","
    options = {"separator": separator, "encoding": "utf8-lossy", "truncate_ragged_lines": True}
    return compute_statistics(pl.read_csv(path, infer_schema_length=None, null_values=["NA", "."], **options))


def replay_baseline(step: Step) -> StepOutcome:
    past = list(map(read_statistics, [*step.earlier_paths, step.old_path]))
    alarms = sorted(find_alarms(past, read_statistics(step.new_path)), key=str)
    return StepOutcome(
        step,
        verdict="fail" if alarms else "pass",
        messages=[f"{variable or 'table'}: {statistic}" for variable, statistic in alarms],
        caught=any(variable is None or variable in step.variables for variable, _ in alarms),
    )


def format_summary(outcomes: Sequence[StepOutcome]) -> Iterator[str]:
    by_label = {label: [outcome for outcome in outcomes if outcome.step.label == label] for label in LABELS}
    broken = by_label.pop("broken")
    yield f"broken steps caught: {sum(outcome.caught for outcome in broken)} of {len(broken)}"
    for label, group in by_label.items():
        yield f"{label} steps failed: {sum(outcome.failed for outcome in group)} of {len(group)}"
    if maximum := max(by_label["sound"], key=lambda outcome: outcome.root_warning_count, default=None):
        yield f"most root warnings in a sound step: {maximum.root_warning_count} ({maximum.step.name})"
    for outcome in outcomes:
        if outcome.verdict in ("input_error", "crash"):
            yield f"not compared: {outcome.step.name}: {outcome.messages[0]}"


def format_misses(outcomes: Sequence[StepOutcome]) -> Iterator[str]:
    for outcome in outcomes:
        step = outcome.step
        if step.label == "broken" and not outcome.caught:
            yield f"missed: {step.name}: {step.evidence}"
        elif step.label == "sound" and outcome.failed:
            yield f"false alarm: {step.name}: {step.evidence}"
        else:
            continue
        yield from (f"    {message}" for message in outcome.messages)


def format_json_line(outcome: StepOutcome) -> str:
    """Serialize `outcome` without messages and with sorted errors, so that the dumps of two commits can be diffed."""
    errors = {(finding.check, finding.variable, finding.cause) for finding in outcome.root_errors}
    record = {"step": outcome.step.name, "label": outcome.step.label, "verdict": outcome.verdict}
    if outcome.step.label == "broken":
        record["caught"] = outcome.caught
    record["errors"] = [
        {"check": check, "variable": variable, "cause": cause} for check, variable, cause in sorted(errors, key=str)
    ]
    return json.dumps(record) + "\n"


def replay_steps(steps: Sequence[Step], has_history: bool) -> list[StepOutcome]:
    groups = groupby(steps, key=lambda step: step.series)
    return [outcome for _, group in groups for outcome in replay_series(list(group), has_history)]


def report_outcomes(outcomes: Sequence[StepOutcome], show_misses: bool, dump_path: Path | None) -> None:
    if dump_path:
        dump_path.write_text("".join(map(format_json_line, outcomes)), encoding="utf-8")
    print(*(format_misses(outcomes) if show_misses else ()), *format_summary(outcomes), sep="\n")
