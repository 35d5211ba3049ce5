"""Rows or series that were zeroed, emptied or scaled alike in all their variables."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.rows.boundary_changes import flag_repairs, has_counterpart, is_withheld
from vintagecheck.metrics.evidence import cite_pairs, cite_rows, format_example_labels
from vintagecheck.metrics.row_ratios import RowRatios, estimate_usual_change
from vintagecheck.model.arrays import NEW, Floats, Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.numerics.ratios import format_factor
from vintagecheck.profile.roles import get_roles


@dataclass(frozen=True)
class DamagedRowParameters:
    max_variable_count: int = 24  # More would confirm nothing new.
    probe_variable_count: int = 2  # The steadiest variables, which are searched in full for candidate rows.
    max_candidate_count: int = 20_000
    min_fold: float = 1.7  # Under a doubling by the noise that a variable may have.
    min_rival_fold: float = 1.3  # Rows from here up show how heavy the tail of ordinary moves is.
    factors: tuple[float, ...] = (2, 3, 10, 100, 1000, 1e6)  # Repeated loads and changes of unit, and their inverses.
    noise_multiple: float = 3  # Of a variable's usual change, as the tolerance of a factor...
    min_tolerance: float = 0.002
    max_tolerance_share: float = 0.25  # ...which must stay under this share of the factor's logarithm...
    max_tolerance: float = 0.7  # ...and under this, for the variable to count. The same limits noise beside a zero.
    min_match_count: int = 2
    min_match_share: float = 0.75  # Of the variables that count and changed in any row.
    min_measure_share: float = 0.5  # Of all variables that count. Coordinates and denominators may stay.
    min_steps: int = 50  # Units of the last digit. Smaller counts double or vanish by chance.
    min_count: int = 200  # In its largest integer variable, unless a row has a typical size. Tiny areas dissolve.
    min_typical_share: float = 0.1
    min_rival_share: float = 0.4  # Of the factor's logarithm. A heavy tail, as of share prices, has many rows this far.
    max_rivals_per_row: float = 2  # Such rows without a common factor. With more, one fits by chance.
    max_probed_counterparts: int = 3


@dataclass(frozen=True)
class _Damage:
    cause: str
    predicate: str
    is_damaged: Mask
    """For each candidate."""
    is_match: Mask
    """For each variable and candidate."""
    factor: float | None = None


@detector(
    "damaged_rows",
    "Rows or series were zeroed, emptied, doubled or scaled alike in all variables, and no other row took up the "
    "difference.",
    Precedence.INVARIANT,
    DamagedRowParameters(),
)
def detect_damaged_rows(comparison: Comparison, judge: Judge, parameters: DamagedRowParameters) -> Findings:
    names = _select_measures(comparison, parameters)
    if (
        len(names) < parameters.min_match_count
        or len(positions := _find_candidates(comparison, parameters, names)) == 0
    ):
        return
    ratios = RowRatios.from_features(comparison, names, positions)
    damages = [damage for damage in _iter_damage(comparison, parameters, ratios) if damage.is_damaged.any()]
    for number, damage in enumerate(damages, 1):
        # The ID that the resolve stage gives a check's findings that have no variable or level.
        root_id = judge.check.name + ("" if number == 1 else f"/{number}")
        yield from _report_damage(comparison, judge, parameters, ratios, damage, root_id)


def _select_measures(comparison: Comparison, parameters: DamagedRowParameters) -> list[str]:
    """Up to `max_variable_count` measures, evenly spaced by name."""
    roles, has_pairs = get_roles(comparison.profile), comparison.statistics.n.any(axis=1)
    names = sorted(
        name
        for name, is_compared in zip(comparison.numeric_variables, has_pairs, strict=True)
        if is_compared and roles[name] == "measure" and comparison.summaries[name].old.kind == "number"
    )
    return names[:: (len(names) - 1) // parameters.max_variable_count + 1] if names else []


def _has_changed(comparison: Comparison, name: str) -> bool:
    statistics, index = comparison.statistics, comparison.variable_indexes[name]
    pair_counts = np.diff(comparison.index.bounds)
    return bool(
        statistics.changed[index].any() or (statistics.n[index] + statistics.old.nulls[index] < pair_counts).any()
    )


def _find_candidates(comparison: Comparison, parameters: DamagedRowParameters, names: list[str]) -> Ints:
    """The positions at which a probe variable moved by `min_fold`, or became zero or missing, and their rivals."""

    def rank_probe(name: str) -> tuple[bool, float]:
        usual = estimate_usual_change(comparison, name)
        return bool(usual.noise * parameters.noise_multiple > np.log(parameters.min_fold)), -usual.nonzero_share

    is_candidate, is_rival = np.zeros((2, len(comparison.index)), bool)
    changed = [name for name in names if _has_changed(comparison, name)]
    for name in sorted(changed, key=rank_probe)[: parameters.probe_variable_count]:
        old, new = comparison.get_paired_values(name)
        folds, drift = new / old, np.exp(estimate_usual_change(comparison, name).drift)
        for flags, fold in ((is_candidate, parameters.min_fold), (is_rival, parameters.min_rival_fold)):
            positions = np.flatnonzero(~((folds > drift / fold) & (folds < drift * fold)))
            flags[positions[np.abs(old[positions]) > 0]] = True
    positions = np.flatnonzero(is_rival if is_candidate.any() else is_candidate)
    order = np.lexsort((comparison.index.weights[positions], ~is_candidate[positions]))
    return np.sort(positions[order[: parameters.max_candidate_count]])


def _flag_material_rows(comparison: Comparison, parameters: DamagedRowParameters, ratios: RowRatios) -> Mask:
    magnitudes = np.abs(ratios.old)
    is_count = ((ratios.resolutions == 1) & (ratios.typical_magnitudes > 1))[:, 0]
    has_large_count = (magnitudes[is_count] >= parameters.min_count).any(axis=0) | (not is_count.any())
    is_precise = magnitudes >= np.maximum(parameters.min_steps * ratios.resolutions, np.finfo(float).tiny)
    is_sizeable = is_precise & (magnitudes >= parameters.min_typical_share * ratios.typical_magnitudes)
    is_typical = (is_sizeable & (magnitudes >= ratios.typical_magnitudes)).sum(axis=0) >= parameters.min_match_count
    return (has_large_count & is_sizeable.any(axis=0)) | is_typical


def _iter_damage(comparison: Comparison, parameters: DamagedRowParameters, ratios: RowRatios) -> Iterator[_Damage]:
    is_material, had_value = _flag_material_rows(comparison, parameters, ratios), np.abs(ratios.old) > 0
    has_changed = np.array([[_has_changed(comparison, name)] for name in ratios.names])
    noise = parameters.noise_multiple * ratios.noise + parameters.min_tolerance

    def flag_agreement(is_match: Mask, is_counted: Mask) -> Mask:
        match_counts = (is_match & is_counted).sum(axis=0)
        return (
            is_material
            & (match_counts >= parameters.min_match_count)
            & (match_counts >= parameters.min_match_share * (is_counted & has_changed).sum(axis=0))
            & (match_counts >= parameters.min_measure_share * is_counted.sum(axis=0))
        )

    is_zero, is_empty = had_value & (ratios.new == 0), had_value & np.isnan(ratios.new)
    is_steady = had_value & (noise < parameters.max_tolerance)
    # A rate has no value beside a zero count, so a zeroed row may have missing values.
    is_zeroed = flag_agreement(is_zero | is_empty, is_steady) & is_zero.any(axis=0)
    yield _Damage("zero_filled", "fell to zero", is_zeroed, is_zero)
    # In a sparse table, a row with fewer values than usual loses them in a routine revision.
    usual_share = np.mean([estimate_usual_change(comparison, name).nonzero_share for name in ratios.names])
    was_full = np.isfinite(ratios.old).mean(axis=0) >= min(parameters.min_measure_share, float(usual_share))
    is_emptied = flag_agreement(is_empty, had_value) & was_full & ~is_zeroed
    yield _Damage("values_missing", "became empty", is_emptied, is_empty)
    tolerances, scalings = noise + ratios.rounding_errors, []
    for factor in _list_factors(parameters, ratios.logs):
        is_counted = had_value & (
            tolerances < min(parameters.max_tolerance_share * abs(np.log(factor)), parameters.max_tolerance)
        )
        is_match = is_counted & (np.abs(ratios.logs - np.log(factor)) <= tolerances)
        predicate = f"became {format_factor(factor)} the old value"
        scalings.append(_Damage("scaled", predicate, flag_agreement(is_match, is_counted), is_match, factor))
    for damage in scalings:
        is_far = np.abs(ratios.logs) > parameters.min_rival_share * abs(np.log(damage.factor or 1))
        is_rival = flag_agreement(is_far, is_steady) & ~np.any([other.is_damaged for other in scalings], axis=0)
        if (is_rival & ~is_zeroed).sum() <= parameters.max_rivals_per_row * damage.is_damaged.sum():
            yield damage


def _list_factors(parameters: DamagedRowParameters, logs: Floats) -> list[float]:
    """The factors and inverses that some cell is near to."""
    factors = [*parameters.factors, *(1 / factor for factor in parameters.factors)]
    return [factor for factor in factors if (np.abs(logs - np.log(factor)) < parameters.max_tolerance).any()]


def _report_damage(
    comparison: Comparison,
    judge: Judge,
    parameters: DamagedRowParameters,
    ratios: RowRatios,
    damage: _Damage,
    root_id: str,
) -> Iterator[Candidate]:
    """One root finding about the rows, and for an error one symptom for each variable."""
    positions, is_match = ratios.positions[damage.is_damaged], damage.is_match[:, damage.is_damaged]
    magnitudes = np.where(is_match, np.abs(ratios.old[:, damage.is_damaged]), 0)
    # The variables with the largest values are the likeliest to be additive.
    names = [
        ratios.names[index] for index in np.argsort(-magnitudes.sum(axis=1), kind="stable") if is_match[index].any()
    ]
    rows = comparison.index.new.paired[positions[np.argsort(-magnitudes.max(axis=0), kind="stable")]]
    explanation = _explain_damage(comparison, names[: parameters.max_probed_counterparts], positions, damage)
    evidence, variables = cite_rows(comparison, NEW, rows), tuple(sorted(names))
    yield judge.finding(
        f"{format_count(len(rows), 'row')} {damage.predicate} across variables ({format_list(variables)}), and "
        + (explanation or "no other row took up the difference."),
        value=len(rows) / len(comparison.index),
        severity="warning" if explanation else "error",
        cause=None if explanation else damage.cause,
        factor=damage.factor,
        related=variables,
        detail=format_example_labels(evidence),
        **evidence,
    )
    for name in () if explanation else variables:
        variable_positions = positions[is_match[ratios.names.index(name)]]
        yield judge.finding(
            f"{name} {damage.predicate} in {format_count(len(variable_positions), 'row')}, as other variables did.",
            name,
            factor=damage.factor,
            explained_by=root_id,
            **cite_pairs(comparison, name, variable_positions),
        )


def _explain_damage(comparison: Comparison, names: list[str], positions: Ints, damage: _Damage) -> str | None:
    """The end of the summary, if the change has an ordinary explanation."""
    if 2 * sum(has_counterpart(comparison, name, positions) for name in names) >= len(names):
        return "other rows took up the difference: a boundary change?"
    if damage.factor is None:
        return "the table withholds other rows likewise." if is_withheld(comparison, names[0], positions) else None
    is_repair = flag_repairs(comparison, names[0], comparison.index.new.paired[positions]).all()
    return "fit the other rows better than before: a repair?" if is_repair else None
