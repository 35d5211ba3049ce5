"""The role of each variable, the sentinels in use, and the column that names rows."""

import re
from typing import Literal

import numpy as np
import polars as pl

from vintagecheck.numerics.sentinels import is_distinctive, is_out_of_range, is_sentinel
from vintagecheck.profile.old_vintage import OldVintage
from vintagecheck.profile.profile import Profile, cache_in_profile
from vintagecheck.readers.names import is_identifier_name

type Role = Literal["measure", "code", "label"]

ZERO_PADDED = r"^0[0-9]+$"
MIN_SENTINEL_COUNT = 2
"""A single extreme value that looks like a code may be a fault of the old vintage, not its convention."""
MAX_SENTINELS_PER_EXTREME = 6
MAX_LABEL_CANDIDATES = 12
LABEL_SAMPLE_SIZE = 2000
MIN_LABEL_DISTINCT_SHARE = 0.5
"""Of the values of the most varied key column. Names repeat: many states have a Washington County."""
MAX_LABEL_BYTES = 60
_LABEL_NAME = re.compile(r"(?i)name|nom|label|title|denomina")


@cache_in_profile
def get_roles(profile: Profile) -> dict[str, Role]:
    """Whole numbers are codes if they are zero-padded or named like an identifier. Text and dates are labels."""
    old, numeric = profile.old, set(profile.old.numeric_variables)
    return {
        name: "label" if name not in numeric else "code" if _is_code(old, name) else "measure" for name in old.summaries
    }


def _is_code(old: OldVintage, name: str) -> bool:
    summary = old.summaries[name]
    if summary.kind != "number" or summary.decimals != 0:
        return False
    return is_identifier_name(name) or (summary.is_stored_as_text and has_zero_padding(old.get_text(name)))


def has_zero_padding(text: pl.Series) -> bool:
    return text.filter(text.str.starts_with("0")).str.contains(ZERO_PADDED).any()


def find_known_sentinels(old: OldVintage) -> dict[str, tuple[float, ...]]:
    """The missing-value codes that the old vintage uses, by variable. Only columns with a suspect extreme are read."""
    lows, highs = np.fmin.reduce(old.statistics.min, axis=1), np.fmax.reduce(old.statistics.max, axis=1)
    extremes = zip(old.numeric_variables, lows.tolist(), highs.tolist(), strict=True)
    names = [
        name for name, *values in extremes if any(is_distinctive(value) and is_sentinel(value) for value in values)
    ]
    codes = old.map_variables(lambda name: [(name, _find_column_sentinels(old, name))], names)
    return {name: values for name, values in codes if values}


def _find_column_sentinels(old: OldVintage, name: str) -> tuple[float, ...]:
    cells = old.get_column(name).to_floats()
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    outermost = {*values[:MAX_SENTINELS_PER_EXTREME].tolist(), *values[-MAX_SENTINELS_PER_EXTREME:].tolist()}
    suspects = [value for value in sorted(outermost) if is_distinctive(value) and is_sentinel(value)]
    ordinary = values[~np.isin(values, suspects)]
    if len(ordinary) == 0:
        return ()
    codes = [value for value in suspects if is_out_of_range(value, float(ordinary[0]), float(ordinary[-1]), margin=1)]
    return tuple(codes) if counts[np.isin(values, codes)].sum() >= MIN_SENTINEL_COUNT else ()


def infer_label_column(old: OldVintage) -> str | None:
    """The text variable that best names a row, unless the key already consists of names."""
    keys = [key.gather_every(len(key) // LABEL_SAMPLE_SIZE + 1) for key in old.keys.values()]
    if any(_is_wordy(key) for key in keys if key.dtype == pl.String):
        return None
    key_distinct_count = max(key.n_unique() for key in keys)
    names = [name for name, summary in old.summaries.items() if summary.kind == "text" and not summary.missing_count]
    scores = {}
    for name in sorted(names, key=lambda name: not _LABEL_NAME.search(name))[:MAX_LABEL_CANDIDATES]:
        text = old.get_column(name).values
        sample = text.gather_every(len(text) // LABEL_SAMPLE_SIZE + 1)
        if _is_wordy(sample) and sample.n_unique() >= MIN_LABEL_DISTINCT_SHARE * key_distinct_count:
            scores[name] = bool(_LABEL_NAME.search(name)), sample.n_unique()
    return max(scores, key=scores.__getitem__, default=None)


def _is_wordy(text: pl.Series) -> bool:
    """Whether most cells are short and hold a word of four letters, as a name does and a code or URL does not."""
    is_name = text.str.contains(r"\pL{4}") & ~text.str.contains("://|@") & (text.str.len_bytes() <= MAX_LABEL_BYTES)
    return 2 * is_name.sum() > len(text)
