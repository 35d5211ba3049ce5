"""Key values that only added rows have."""

import polars as pl

from vintagecheck.metrics.cache import cache_feature
from vintagecheck.metrics.paired_tables import PairedTables
from vintagecheck.model.arrays import Mask


@cache_feature
def flag_unseen_labels(tables: PairedTables, key_name: str) -> Mask:
    """For each of `index.new.unpaired`, whether no old row has its value in the key column `key_name`."""
    old, new = next(key.joined for key in tables.pairing.keys if key.name == key_name)
    cells = new.gather(tables.index.new.unpaired)
    if len(tables.pairing.keys) == 1 and len(tables.levels) == 1:
        return pl.repeat(True, len(cells), eager=True).to_numpy()
    # Hashing the added values and probing with the old ones is faster than the reverse.
    seen = old.filter(old.is_in(cells.unique().implode(), nulls_equal=True)).unique()
    return ~cells.is_in(seen.implode(), nulls_equal=True).to_numpy()
