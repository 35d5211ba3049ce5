"""Changes of a distribution between waves. An error needs both significance and a material effect."""

from collections.abc import Iterator
from textwrap import shorten

from vintagecheck.checks.statistical import DISTRIBUTION
from vintagecheck.metrics.waves.cells import WaveCell
from vintagecheck.metrics.waves.measurement import Waves
from vintagecheck.metrics.waves.sample import Significance
from vintagecheck.model.check import Findings, Judge, ThresholdSpec, check
from vintagecheck.model.finding import Severity
from vintagecheck.model.formatting import format_location, format_number, format_percent

MIN_BASE = 30
"""The usual minimum for a normal approximation, and for reporting a survey figure."""
SCALE_EFFECT_RATIO = 1.5
"""A rating scale's limit as a multiple of `effect`, since its few points move in larger steps."""
MEAN_EFFECT_RATIO = 5
"""The limit of a mean, in standard deviations, as a multiple of `effect`. The default is Cohen's medium effect."""
MAX_SHARES_LENGTH = 200
_TEST_NAMES = {"ks": "Kolmogorov-Smirnov", "mann-whitney": "Mann-Whitney", "chi-square": "chi-square"}


def get_severity(data: Waves, judge: Judge, cell: WaveCell, p_value: float) -> Severity | None:
    """An error if significant after Bonferroni's correction for all cells, and a warning if only before it."""
    alpha = judge.with_check(DISTRIBUTION).limit(cell.variable, cell.level)
    return "error" if p_value * len(data.cells) < alpha else "warning" if p_value < alpha else None


def format_bases(cell: WaveCell) -> str:
    return f"bases {cell.old.n:,} and {cell.new.n:,}"


@check(
    "null_shift",
    "The share of missing answers rose.",
    threshold=ThresholdSpec("null-shift", 0.05, "The rise in a wave's null rate that counts.", high=1),
)
def check_null_shifts(data: Waves, judge: Judge) -> Findings:
    for cell in data.cells:
        name, level, old, new = cell.variable, cell.level, cell.old.null_rate, cell.new.null_rate
        if (
            old is None
            or new is None
            or not (cell.null_test and (new - old > judge.limit(name, level) or old < new == 1))
        ):
            continue
        is_emptied = new == 1 and level is None
        if severity := "error" if is_emptied else get_severity(data, judge, cell, cell.null_test.p_value):
            summary = (
                f"{format_location(name, level)} is missing for {format_percent(new)}, "
                f"up from {format_percent(old)} ({format_bases(cell)})."
            )
            cause = "values_missing" if severity == "error" else None
            yield judge.finding(summary, name, level, value=new - old, severity=severity, cause=cause)


def _list_tests(cell: WaveCell, limit: float) -> Iterator[tuple[str, Significance, float]]:
    """Each test that applies to `cell`: its name, its result and the limit of its effect."""
    is_scale = cell.test == "mann-whitney"
    if cell.test and cell.main_test:
        yield _TEST_NAMES[cell.test], cell.main_test, limit * (SCALE_EFFECT_RATIO if is_scale else 1)
    # Ranks miss answers that moved to both ends, and a distance misses a few extreme rows.
    if is_scale and cell.ks_test:
        yield _TEST_NAMES["ks"], cell.ks_test, limit * SCALE_EFFECT_RATIO
    if cell.welch_test and cell.min_effective_base >= MIN_BASE:
        yield "Welch", cell.welch_test, limit * MEAN_EFFECT_RATIO


@check(
    "wave_shift",
    "A distribution moved, by KS or its mean for a measure, Mann-Whitney or KS for a scale, and chi-square for "
    "categories. A warning where it is significant only before correcting for the number of tests.",
    threshold=ThresholdSpec(
        "effect",
        0.1,
        "The KS distance, two thirds of Cliff's delta, or share of rows in other categories, that counts.",
        high=1,
    ),
)
def check_distribution_shifts(data: Waves, judge: Judge) -> Findings:
    for cell in data.cells:
        shifts = [
            (severity, test_name, result, limit)
            for test_name, result, limit in _list_tests(cell, judge.limit(cell.variable, cell.level))
            if result.effect >= limit and (severity := get_severity(data, judge, cell, result.p_value))
        ]
        if not shifts:
            continue
        severity, test_name, result, limit = min(shifts, key=lambda shift: shift[0] != "error")
        summary = (
            f"{format_location(cell.variable, cell.level)} shifted: {_describe_shift(cell, result.effect)} "
            f"({test_name} p = {result.p_value:.2g}, effect {result.effect:.2f}; {format_bases(cell)})."
        )
        old_shares, new_shares = (shorten(side.shares or "", MAX_SHARES_LENGTH) for side in (cell.old, cell.new))
        yield judge.finding(
            summary,
            cell.variable,
            cell.level,
            value=result.effect,
            threshold=limit,
            severity=severity,
            exceeds_limit=severity == "error",
            count=cell.new.n,
            detail=f"Shares were {old_shares}, and are {new_shares}." if old_shares else "",
        )


def _describe_shift(cell: WaveCell, effect: float) -> str:
    if cell.old.numbers and cell.new.numbers:
        return f"the mean went from {format_number(cell.old.numbers.mean)} to {format_number(cell.new.numbers.mean)}"
    return f"{format_percent(effect)} of the rows are in other categories"
