"""Plants defects in sound pairs, one at a time, and scores the default gate on them."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

import vintagecheck
from benchmarks.added_defects import ADDED_PERIOD_DEFECTS
from benchmarks.column_defects import COLUMN_DEFECTS
from benchmarks.layout import Damage, Layout, NotApplicableError
from benchmarks.paired_defects import PAIRED_ROW_DEFECTS
from benchmarks.releases import Release
from benchmarks.series import is_detection

STRUCTURAL_DEFECTS = ADDED_PERIOD_DEFECTS | PAIRED_ROW_DEFECTS
ALL_DEFECTS: dict[str, Callable[[Layout, np.random.Generator], Damage]] = COLUMN_DEFECTS | STRUCTURAL_DEFECTS
MAX_DRAW_COUNT = 20  # Draws of a variable and rows before a kind counts as not applicable to a pair.


@dataclass(frozen=True)
class Trial:
    kind: str
    variables: Sequence[str]
    caught: bool
    ranked_first: bool
    has_expected_cause: bool | None
    """None if the kind has no conventional cause."""
    messages: list[str]


@dataclass(frozen=True)
class PairScore:
    name: str
    source: str
    false_alarms: list[str]
    """The root errors of the sound pair."""
    trials: list[Trial]


def plant_defect(layout: Layout, kind: str, seed: int, pair_name: str) -> Damage | None:
    """Return the damage, or None if `kind` does not apply. The draws do not depend on other kinds or pairs."""
    random = np.random.default_rng([seed, zlib.crc32(f"{pair_name}/{kind}".encode())])
    for _ in range(MAX_DRAW_COUNT):
        with suppress(NotApplicableError):
            damage = ALL_DEFECTS[kind](layout, random)
            if not damage.frame.equals(layout.new):
                return damage
    return None


def compare_with_old(release: Release, new: pl.DataFrame) -> vintagecheck.Result:
    return vintagecheck.compare(release.old, new, release.key, **release.options)


def get_signature(finding: vintagecheck.Finding) -> tuple:
    return finding.check, finding.severity, finding.variable, finding.cause


def get_error_messages(result: vintagecheck.Result) -> list[str]:
    return [f"{finding.check}: {finding.message}" for finding in result.stories if finding.severity == "error"]


def run_trial(release: Release, kind: str, damage: Damage, sound_signatures: set[tuple]) -> Trial:
    """Score as a broken step of a series is scored, except that an error of the sound pair does not count."""
    try:
        result = compare_with_old(release, damage.frame)
    except Exception as error:  # An exception names no defect, so it is a miss; the other trials still run.
        return Trial(kind, damage.variables, False, False, None, [repr(error)])
    errors = [
        finding
        for finding in result.findings
        if is_detection(finding, damage.variables) and get_signature(finding) not in sound_signatures
    ]
    return Trial(
        kind,
        damage.variables,
        caught=bool(errors),
        ranked_first=bool(errors) and (result.findings[0] in errors or result.findings[0].variable in damage.variables),
        has_expected_cause=any(finding.cause in damage.causes for finding in errors) if damage.causes else None,
        messages=get_error_messages(result),
    )


def score_pair(release: Release, kinds: Iterable[str], seed: int, source: str = "generated") -> PairScore:
    layout, sound = Layout(release), compare_with_old(release, release.new)
    signatures = set(map(get_signature, sound.findings))
    trials = [
        run_trial(release, kind, damage, signatures)
        for kind in kinds
        if (damage := plant_defect(layout, kind, seed, release.name))
    ]
    return PairScore(f"{release.name} (seed {seed})", source, get_error_messages(sound), trials)


def format_share(flags: Sequence[bool]) -> str:
    return f"{sum(flags) / len(flags):.1%}" if flags else ""


def format_row(label: str, trials: Sequence[Trial]) -> str:
    caught = [trial for trial in trials if trial.caught]
    shares = (
        [trial.caught for trial in trials],
        [trial.ranked_first for trial in caught],
        [trial.has_expected_cause for trial in caught if trial.has_expected_cause is not None],
    )
    return f"| {label} | {len(trials)} | {len(caught)} | {' | '.join(map(format_share, shares))} |"


def format_table(scores: Sequence[PairScore]) -> Iterator[str]:
    trials = [trial for score in scores for trial in score.trials]
    sources = {score.source: [other for other in scores if other.source == score.source] for score in scores}
    groups = {kind: [trial for trial in trials if trial.kind == kind] for kind in ALL_DEFECTS}
    for label, kinds in (("column kinds", COLUMN_DEFECTS), ("structural kinds", STRUCTURAL_DEFECTS)):
        groups[f"**{label}**"] = [trial for trial in trials if trial.kind in kinds]
    for source, group in sources.items():
        groups[f"**{source} pairs**"] = [trial for score in group for trial in score.trials]
    yield "| | planted | caught | share caught | ranked first | right cause |\n" + "|---" * 6 + "|"
    yield from (format_row(label, group) for label, group in groups.items() if group)
    yield format_row("**total**", trials) + "\n"
    for source, group in sources.items():
        yield f"sound {source} pairs failed: {sum(bool(score.false_alarms) for score in group)} of {len(group)}"


def format_misses(score: PairScore) -> Iterator[str]:
    if score.false_alarms:
        yield f"false alarm: {score.name}"
        yield from (f"    {message}" for message in score.false_alarms)
    for trial in score.trials:
        if not trial.caught or trial.has_expected_cause is False:
            outcome = "wrong cause" if trial.caught else "missed"
            yield f"{outcome}: {score.name}: {trial.kind}: {', '.join(trial.variables[:3])}"
            yield from (f"    {message}" for message in trial.messages)
