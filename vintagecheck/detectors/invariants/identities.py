"""Columns that were the sum, difference, product or ratio of others in the old vintage, and no longer are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.detectors.invariants.references import read_reference_values
from vintagecheck.detectors.invariants.rollups import SUM_TOLERANCE
from vintagecheck.detectors.invariants.sum_status import get_intact_sum_variables, get_intact_sums
from vintagecheck.detectors.screening import flag_large_changes
from vintagecheck.metrics.features import get_samples
from vintagecheck.metrics.row_ratios import estimate_usual_change
from vintagecheck.metrics.row_values import (
    cite_new_rows,
    get_positions,
    get_screening_values,
    get_unpaired_values,
    read_values,
)
from vintagecheck.model.arrays import NEW, OLD, Floats, Ints, Mask
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count, format_number
from vintagecheck.numerics.distance import compute_finite_difference
from vintagecheck.profile import sums
from vintagecheck.profile.products import ColumnProduct, get_column_products
from vintagecheck.profile.sums import ColumnSum, get_column_sums, get_usual_sums


@dataclass(frozen=True)
class IdentityParameters:
    min_tolerance: float = 1e-12  # Relative; the error of adding float64 values.
    min_added_support: int = 20  # Old rows with several parts, before a sum may fail on added rows alone...
    min_added_residual: float = 0.01  # ...by this share of the parts. Less may be cases not yet classified.
    product_tolerance_multiple: float = 2  # Of the rounding error, which allows for truncation.
    min_product_residual: float = 0.05  # A rate that is off by less may use a denominator of another date.
    min_exception_multiple: float = 5  # Of the largest old residual, for a sum that had exceptions.
    max_sparse_share: float = 0.5  # A column that is zero more often may be a part that the search left out.
    max_listed_parts: int = 4


@dataclass(frozen=True)
class _Violation:
    formula: str
    """With its extent, as in `a was b + c in every row`."""
    rows: Ints
    expected: dict[str, Floats]
    """For each member, its values in `rows` that would restore the identity."""
    is_defect: bool


@detector(
    "identity",
    "A column was the sum, difference, product or ratio of others in every old row, and is not in the new vintage.",
    Precedence.INVARIANT,
    IdentityParameters(),
    threshold=SUM_TOLERANCE,
)
def detect_broken_identities(comparison: Comparison, judge: Judge, parameters: IdentityParameters) -> Findings:
    if get_column_sums(comparison.profile) is None:
        yield judge.skip(
            f"sums of columns are looked for among at most {sums.PARAMETERS.max_variable_count:,} variables"
        )
    blamed: set[str | None] = set()
    for violation in sorted(_iter_violations(comparison, judge, parameters), key=lambda item: not item.is_defect):
        if blamed.isdisjoint(violation.expected):
            candidate = _report_violation(comparison, judge, violation)
            blamed.add(candidate.finding.variable)
            yield candidate


def _iter_violations(comparison: Comparison, judge: Judge, parameters: IdentityParameters) -> Iterator[_Violation]:
    for column_sum in get_column_sums(comparison.profile) or ():
        yield from _check_sum(comparison, judge, parameters, column_sum)
    for column_sum in get_usual_sums(comparison.profile):
        yield from _check_usual_sum(comparison, judge, parameters, column_sum)
    for product in get_column_products(comparison.profile):
        yield from _check_product(comparison, judge, parameters, product)


def _check_sum(
    comparison: Comparison, judge: Judge, parameters: IdentityParameters, column_sum: ColumnSum
) -> Iterator[_Violation]:
    members, limit = column_sum.members, max(judge.limit(column_sum.total), parameters.min_tolerance)
    rounding = sum(side.resolution for name in members if (side := comparison.summaries[name].new).decimals) / 2

    def measure_residuals(values: Sequence[Floats]) -> tuple[Floats, Floats, Mask]:
        parts = values[1:]
        residuals, magnitudes = values[0] - sum(parts), np.asarray(sum(np.abs(part) for part in parts))
        return residuals, magnitudes, np.abs(residuals) > np.maximum(rounding, limit * magnitudes)

    if column_sum in get_intact_sums(comparison):
        *_, is_broken = measure_residuals([get_unpaired_values(comparison, name, NEW) for name in members])
        if not is_broken.any():
            return
    values = [read_values(comparison, name, NEW) for name in members]
    residuals, magnitudes, is_broken = measure_residuals(values)
    rows = np.flatnonzero(is_broken)
    if len(rows) == 0 or _has_further_part(comparison, parameters, residuals, rows):
        return
    residuals = residuals[rows]
    is_material = (np.abs(residuals) > parameters.min_added_residual * magnitudes[rows]).any()
    is_defect = (get_positions(comparison)[rows] >= 0).any() or (
        is_material and column_sum.support >= parameters.min_added_support
    )
    expected = _restore_sum(members, [member[rows] for member in values], residuals)
    yield _Violation(f"{_format_sum(column_sum, parameters)} in every row", rows, expected, bool(is_defect))


def _check_usual_sum(
    comparison: Comparison, judge: Judge, parameters: IdentityParameters, column_sum: ColumnSum
) -> Iterator[_Violation]:
    """A sum with exceptions in the old vintage is broken only by a far larger one."""
    members = column_sum.members
    if column_sum.support < parameters.min_added_support:
        return
    old, new = ([read_values(comparison, name, side) for name in members] for side in (OLD, NEW))
    old_residuals, residuals = (values[0] - np.sum(values[1:], axis=0) for values in (old, new))
    old_maximum = float(np.fmax.reduce(np.abs(old_residuals), initial=0))
    min_share = max(parameters.min_added_residual, judge.limit(column_sum.total))
    limits = np.maximum(parameters.min_exception_multiple * old_maximum, min_share * np.abs(new[0]))
    rows = np.flatnonzero(np.abs(residuals) > limits)
    if len(rows) and not _has_further_part(comparison, parameters, residuals, rows):
        expected = _restore_sum(members, [member[rows] for member in new], residuals[rows])
        yield _Violation(f"{_format_sum(column_sum, parameters)} in nearly every row", rows, expected, True)


def _restore_sum(members: Sequence[str], values: Sequence[Floats], residuals: Floats) -> dict[str, Floats]:
    """The first member is the total."""
    return {
        name: member + (-residuals if name == members[0] else residuals)
        for name, member in zip(members, values, strict=True)
    }


def _format_sum(column_sum: ColumnSum, parameters: IdentityParameters) -> str:
    parts = column_sum.parts
    terms = parts if len(parts) <= parameters.max_listed_parts else (*parts[:2], "...", parts[-1])
    return f"{column_sum.total} was {' + '.join(terms)}"


def _has_further_part(comparison: Comparison, parameters: IdentityParameters, residuals: Floats, rows: Ints) -> bool:
    """Whether an added column, or one that was mostly zero, makes up the difference in `rows`."""
    is_sparse = (np.nan_to_num(get_samples(comparison, OLD)) != 0).mean(axis=1) < parameters.max_sparse_share
    names = [*comparison.schema.added, *compress(comparison.numeric_variables, is_sparse)]
    columns = (comparison.new.read_column(name) for name in names)
    return any(column.numeric and np.allclose(column.gather_floats(rows), residuals[rows]) for column in columns)


def _check_product(
    comparison: Comparison, judge: Judge, parameters: IdentityParameters, product: ColumnProduct
) -> Iterator[_Violation]:
    members = product.members
    resolutions = [max(side.resolution for side in comparison.summaries[name].sides) for name in members]

    def flag_broken_rows(values: Sequence[Floats], limit: float) -> Mask:
        tolerances = parameters.product_tolerance_multiple * product.compute_tolerances(values, resolutions)
        return np.abs(product.compute_residuals(values)) > np.maximum(tolerances, limit * np.abs(values[0]))

    limit = judge.limit(members[0])
    has_large_change = flag_large_changes(comparison)[[comparison.variable_indexes[name] for name in members]].any()
    if not (has_large_change or flag_broken_rows([get_screening_values(comparison, n) for n in members], limit).any()):
        return
    values = [read_values(comparison, name, NEW) for name in members]
    rows = np.flatnonzero(flag_broken_rows(values, limit))
    if len(rows) == 0 or flag_broken_rows([read_values(comparison, name, OLD) for name in members], limit).any():
        return
    result, first, second = (member[rows] for member in values)
    restored = product.scale * first * second, result / (product.scale * second), result / (product.scale * first)
    operator, operand = ("*", product.scale) if product.scale > 1 else ("/", 1 / product.scale)
    scale = "" if product.scale == 1 else f" {operator} {format_number(operand)}"
    yield _Violation(
        f"{members[0]} was {members[1]} * {members[2]}{scale} in every row",
        rows,
        dict(zip(members, restored, strict=True)),
        bool(flag_broken_rows([result, first, second], parameters.min_product_residual).any()),
    )


def _score_residual_contribution(comparison: Comparison, name: str, violation: _Violation) -> tuple[bool, bool, float]:
    """How much nearer to its old values `name` would be, if it alone were corrected. An intact sum clears it."""
    rows, expected = violation.rows, violation.expected[name]
    reference, actual = read_reference_values(comparison, name, rows), read_values(comparison, name, NEW)[rows]
    has_changed = bool((actual != reference).any())
    reference[np.isnan(reference)] = estimate_usual_change(comparison, name).typical_magnitude
    # Intact sums are those of the paired rows, so they say nothing about added ones.
    is_cleared = name in get_intact_sum_variables(comparison) and (get_positions(comparison)[rows] >= 0).any()
    gains = compute_finite_difference(actual, reference) - compute_finite_difference(expected, reference)
    return has_changed, not is_cleared, float(gains[np.isfinite(expected)].sum())


def _report_violation(comparison: Comparison, judge: Judge, violation: _Violation) -> Candidate:
    name = max(sorted(violation.expected), key=lambda name: _score_residual_contribution(comparison, name, violation))
    rows, expected = violation.rows, violation.expected[name]
    scores = np.abs(read_values(comparison, name, NEW)[rows] - expected)
    return judge.finding(
        f"{violation.formula}, and is not in {format_count(len(rows), 'row')}; look at {name}.",
        name,
        value=len(rows) / comparison.new.height,
        severity="error" if violation.is_defect else "warning",
        cause="broken_identity" if violation.is_defect else None,
        related=tuple(member for member in violation.expected if member != name),
        **cite_new_rows(comparison, name, rows, scores, expected),
    )
