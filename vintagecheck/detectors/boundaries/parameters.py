"""The parameters that the modules of this detector share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BoundaryParameters:
    min_sample_size: int = 5  # Fewer pairs cannot show how much a variable is revised.
    revision_quantile: float = 0.9  # The usual revision of a variable's larger rows...
    max_revision: float = 0.1  # ...above which its values cannot identify a row.
    tolerance_multiple: float = 2  # Values agree within this multiple of the usual revision...
    min_tolerance: float = 0.01  # ...and always within 1%, which allows for rounding.
    max_matching_variables: int = 8  # More add time, and little certainty.
    max_distance_matrix_size: int = 500_000  # Up to this size, a matrix is faster than importing a k-d tree.
    min_runner_up_ratio: float = 3  # The second nearest old row must be this much further than the nearest.
    min_matched_share: float = 0.8  # A few matches among many lost rows are coincidences.
    min_label_matches: int = 3  # From this count, equal labels identify rows even if their values differ.
    max_chance_share: float = 0.02  # Totals must be this much closer than those of unrelated rows would be...
    min_close_share: float = 0.4  # ...in this share of the variables.
    min_agreeing_share: float = 0.5  # Of the groups that both lost and gained rows; fewer agree by chance.
    min_error_factor: float = 2  # A total that moved this much is broken...
    error_revision_multiple: float = 3  # ...if that is also this multiple of the largest sampled revision...
    min_error_count: int = 20  # ...and it is no tiny count.
    min_error_rows: int = 3  # Over fewer rows, one variable alone may be a correction.
    min_replaced_rows: int = 5  # A group that is no part of the key needs this many rows for an error.
    max_examined_groups: int = 20  # With more groups that disagree, the table replaces rows routinely.
    min_paired_share: float = 0.5  # Likewise if fewer of its old rows pair.
    parent_tolerance: float = 1e-3  # A total equals its parts within this share.
    max_parent_gap: float = 0.05  # The share of the replaced rows' total by which they may miss their parent's.
    max_group_links: int = 2500  # A crosswalk from every old to every new row of a larger group is of no use.


PARAMETERS = BoundaryParameters()
