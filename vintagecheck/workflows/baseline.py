"""What `compare` holds the new vintage to: the old one, from git if asked, and the history before it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vintagecheck.config.options.compare import CompareOptions
from vintagecheck.config.options.history import MAX_STEP_COUNT
from vintagecheck.detectors.declaration import Comparison
from vintagecheck.model.errors import InputError
from vintagecheck.model.finding import Finding, Severity
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.model.timing import log_stage
from vintagecheck.profile.history.file import parse_history
from vintagecheck.profile.history.learning import learn_history
from vintagecheck.profile.history.model import MIN_STEP_COUNT, History
from vintagecheck.readers.cached_source import CachedSource
from vintagecheck.readers.git import GitSource, is_git_source, is_new_file
from vintagecheck.readers.names import normalize_name
from vintagecheck.readers.opening import get_url_scheme, is_api, read_text
from vintagecheck.workflows.evaluation import Evaluation
from vintagecheck.workflows.gate import Gate
from vintagecheck.workflows.input_paths import list_input_paths
from vintagecheck.workflows.release_list import expand_releases, list_git_history, remove_later_releases
from vintagecheck.workflows.replay import Evaluator, replay_releases

MIN_SHARED_VARIABLES = 0.5
"""The share of the variables, of the profile or of the table if it has fewer, that the two must have in common."""


@dataclass(frozen=True)
class Baseline:
    options: CompareOptions
    """With `old` and `new` resolved."""
    history: History | None = None
    notices: Sequence[Finding] = ()
    paths: Sequence[Path] = field(default_factory=list)
    """The files that the history came from, which no report may replace."""

    def check_fit(self, comparison: Comparison) -> None:
        """Refuse a saved profile of another table. Earlier releases may differ, since tables change their columns."""
        if self.history is None or self.options.profile is None:
            return
        prefix, remedy = f"{self.options.profile} does not fit {comparison.old.name}", "Run calibrate on this table."
        identifiers = [column.old_name for column in comparison.schema.identifiers]
        if set(map(normalize_name, identifiers)) != set(map(normalize_name, self.history.identifiers)):
            saved, given = " + ".join(self.history.identifiers), " + ".join(identifiers)
            raise InputError(f"{prefix}: its key and level are {saved}, and not {given}. {remedy}")
        saved_names = {name for name, _ in self.history.scopes if name is not None}
        names = {variable.old_name for variable in comparison.schema.variables} | set(comparison.schema.missing)
        if len(saved_names & names) < MIN_SHARED_VARIABLES * min(len(saved_names), len(names)):
            raise InputError(f"{prefix}, which lacks {format_list(sorted(saved_names - names))}. {remedy}")

    def annotate(self, gate: Gate, evaluation: Evaluation) -> tuple[Gate, Evaluation]:
        """Add the notices, the manifest's entry and the protected paths."""
        settings = {"history": list(self.history.releases)} if self.history else {}
        return replace(gate, settings_paths=[*gate.settings_paths, *self.paths]), replace(
            evaluation, findings=[*evaluation.findings, *self.notices], settings=evaluation.settings | settings
        )


def load_baseline(options: CompareOptions, evaluate: Evaluator) -> Baseline:
    has_releases = not (isinstance(options.history, Sequence) and len(options.history) == 0)
    given_count = has_releases + (options.history_commits is not None) + (options.profile is not None)
    if given_count > 1:
        raise InputError("--history, --history-commits and --profile each give the history. Use one of them.")
    if given_count and options.unpaired:
        raise InputError("--history, --history-commits and --profile need paired rows. Remove --unpaired.")
    if options.against is not None:
        path = get_tracked_path(options)
        if is_new_file(source := GitSource(options.against, path)):
            summary = f"{path} is new since {options.against}, so it was compared only with itself."
            return Baseline(
                replace(options, old=path, new=path), notices=[_build_notice("new_file", summary, "warning")]
            )
        options = replace(options, old=str(source), new=path)
    if options.old is None or options.new is None:
        raise InputError("Give both vintages, or one file and --against REV.")
    if options.profile is not None:
        history = parse_history(os.fspath(options.profile), read_text(options.profile))
        return Baseline(options, history, [describe_history(history)], list_input_paths([options.profile]))
    return _learn_baseline(options, evaluate) if given_count else Baseline(options)


def describe_history(history: History | None) -> Finding:
    step_count = history.step_count if history else 0
    steps = format_count(step_count, "earlier step")
    if step_count < MIN_STEP_COUNT:
        summary = f"Too little history: {steps}, and {MIN_STEP_COUNT} are needed. This is the two-file verdict."
    else:
        summary = f"Judged against the history of {steps}."
    return _build_notice("history", summary, "info")


def get_tracked_path(options: CompareOptions) -> str:
    sources = [source for source in (options.old, options.new) if source is not None]
    if len(sources) != 1:
        raise InputError("--against takes the old vintage from git. Give one file: compare NEW --against REV.")
    [source] = sources
    if not isinstance(source, str | os.PathLike) or get_url_scheme(source) or is_git_source(source) or source == "-":
        raise InputError("--against needs the path of a file in a git repository. Give git:REV:PATH as OLD instead.")
    return os.fspath(source)


def _learn_baseline(options: CompareOptions, evaluate: Evaluator) -> Baseline:
    assert options.old is not None and options.new is not None
    if is_api(options.old):
        raise InputError("With a history, OLD is also its last release, and cannot be an API. Give a saved file.")
    if options.history_commits is None:
        releases = remove_later_releases(expand_releases(options.history), options.old, options.new)
    else:
        releases = list_git_history(options.old, options.history_commits)
    old = CachedSource(options.old, "old")
    with log_stage("learn"):
        replay = replay_releases([*releases[-MAX_STEP_COUNT:], old], options, evaluate)
        history = learn_history(replay.records) if replay.records else None
    notices = [describe_history(history)]
    if replay.failures:
        summary = f"{format_count(len(replay.failures), 'earlier step')} could not be compared for the history."
        notices.append(replace(_build_notice("unusable_history", summary, "warning"), detail=replay.failures[-1]))
    return Baseline(replace(options, old=old), history, notices, list_input_paths([*releases, options.old]))


def _build_notice(check: str, summary: str, severity: Severity) -> Finding:
    return Finding(check, severity, None, None, None, None, summary)
