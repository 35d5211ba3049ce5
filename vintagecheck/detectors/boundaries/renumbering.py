"""Matching lost entities to added ones, one to one, by their labels and their values."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from vintagecheck.detectors.boundaries.entities import Entities
from vintagecheck.detectors.boundaries.parameters import PARAMETERS
from vintagecheck.detectors.boundaries.stability import StableVariable
from vintagecheck.model.arrays import Floats, Ints

MISSING_COORDINATE = -1e6
"""Far from every value, so that a missing value matches only a missing one."""
LEVEL_DISTANCE = 1e9


def match_renumbered(lost: Entities, added: Entities, variables: Sequence[StableVariable]) -> tuple[Ints, Ints]:
    """Return the indexes of the matched entities, in pairs."""
    variables = variables[: PARAMETERS.max_matching_variables]
    old_points = _build_points([lost.compute_values(item.name) for item in variables], variables, lost.level_ids)
    new_values = [added.compute_values(item.name) / np.exp(item.drift) for item in variables]
    new_points = _build_points(new_values, variables, added.level_ids)
    old, new = _match_labels(lost, added)
    min_count = max(PARAMETERS.min_label_matches, PARAMETERS.min_matched_share * max(len(lost), len(added)))
    if len(old) < min_count:
        is_close = _flag_close(old_points[old], new_points[new])
        old, new = old[is_close], new[is_close]
    old_rest, new_rest = np.setdiff1d(np.arange(len(lost)), old), np.setdiff1d(np.arange(len(added)), new)
    if not (variables and len(old_rest) and len(new_rest)):
        return old, new
    samples = [variable.sample for variable in variables]
    index = lost.comparison.index
    has_pairs = len(index) >= PARAMETERS.min_sample_size
    decoys = _build_points(samples, variables, index.sample_levels) if has_pairs else old_points[:0]
    old_matches, new_matches = _match_values(old_points[old_rest], new_points[new_rest], decoys)
    return np.append(old, old_rest[old_matches]), np.append(new, new_rest[new_matches])


def _build_points(columns: Sequence[Floats], variables: Sequence[StableVariable], level_ids: np.ndarray) -> Floats:
    """One row for each entity: its level, then the logarithm of each variable in units of its tolerance."""
    coordinates = [np.log(values) / variable.tolerance for values, variable in zip(columns, variables, strict=True)]
    points = np.column_stack([level_ids * LEVEL_DISTANCE, *coordinates])
    return np.nan_to_num(points, nan=MISSING_COORDINATE, posinf=MISSING_COORDINATE, neginf=MISSING_COORDINATE / 2)


def _flag_close(old: Floats, new: Floats) -> np.ndarray:
    """Whether most variables are within their tolerance."""
    is_close = np.abs(old - new)[:, 1:] <= 1
    return 2 * is_close.sum(axis=1) >= is_close.shape[1]


def _match_labels(lost: Entities, added: Entities) -> tuple[Ints, Ints]:
    comparison = lost.comparison
    if comparison.label is None:
        return np.empty(0, np.intp), np.empty(0, np.intp)
    frames = []
    for entities in (lost, added):
        labels = comparison.tables[entities.side].read_text(comparison.label.get_name(entities.side))
        frame = pl.DataFrame({"label": labels.gather(entities.first_rows), "level": entities.level_ids})
        frames.append(frame.with_row_index().unique(["label", "level"], keep="none"))
    matches = frames[0].join(frames[1], on=["label", "level"]).sort("index")
    return matches["index"].to_numpy().astype(np.intp), matches["index_right"].to_numpy().astype(np.intp)


def _match_values(old: Floats, new: Floats, decoys: Floats) -> tuple[Ints, Ints]:
    """Match a new point to the old one that is clearly nearest. `decoys` are old rows that still pair."""
    # A tree of equal points takes quadratic time, and none of them could be matched.
    points, first_indexes, counts = np.unique(np.vstack([old, decoys]), axis=0, return_index=True, return_counts=True)
    distances, neighbors = _find_two_nearest(points, new)
    nearest = first_indexes[neighbors]
    is_match = (nearest < len(old)) & (counts[neighbors] == 1)
    is_match &= distances[:, 1] > PARAMETERS.min_runner_up_ratio * distances[:, 0]
    is_match[is_match] = _flag_close(old[nearest[is_match]], new[is_match])
    is_match &= np.bincount(nearest[is_match], minlength=len(old) + len(decoys))[nearest] == 1
    if is_match.sum() < PARAMETERS.min_matched_share * min(len(old), len(new)):
        is_match[:] = False
    return nearest[is_match], np.flatnonzero(is_match)


def _find_two_nearest(points: Floats, queries: Floats) -> tuple[Floats, Ints]:
    """Return the distances from each query to its two nearest points, and the index of the nearest."""
    if len(points) * len(queries) > PARAMETERS.max_distance_matrix_size:
        from scipy.spatial import KDTree

        distances, neighbors = KDTree(points).query(queries, k=2, p=1)
        return distances, neighbors[:, 0]
    matrix = np.abs(queries[:, None] - points).sum(axis=2)
    padded = np.column_stack([matrix, np.full(len(queries), np.inf)])
    return np.partition(padded, 1, axis=1)[:, :2], matrix.argmin(axis=1)
