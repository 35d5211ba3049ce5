"""Pairs the tables of two releases by name, and selects pairs by pattern."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from vintagecheck.model.errors import InputError, format_suggestion
from vintagecheck.readers.listing import TableEntry
from vintagecheck.readers.names import normalize_name, select_names

EXCLUSION_PREFIX = "!"
_VERSION = re.compile(r"(?i)(?<![a-z])(?:v|ver|version|rev)[-_. ]?\d+(?:[._]\d+)*(?![a-z\d])")
_PERIOD = re.compile(
    r"(?i)(?<![a-z])fy\d\d(?:\d\d)?(?!\d)|(?<![a-z])q[1-4][-_ ]?(?:19|20)\d\d(?!\d)"
    r"|(?<!\d)(?:19|20)\d\d(?:(?:[-_.]?\d\d){1,2}(?<![-_.]\d{4})|[-_ ]?[qhm]\d\d?)?(?!\d)"
)
_SEPARATORS = "-_. /"


@dataclass(frozen=True)
class TablePair:
    name: str
    """The name in reports and settings: without the year or version, if that differs between the releases."""
    old: TableEntry | None
    new: TableEntry | None

    @property
    def aliases(self) -> set[str]:
        return {self.name, *(entry.name for entry in (self.old, self.new) if entry)}


def pair_entries(old_entries: Sequence[TableEntry], new_entries: Sequence[TableEntry]) -> list[TablePair]:
    """Return a pair for every table, in name order.

    A shortened name pairs tables only if it is unique in each whole release. So where `pop_2022` and `pop_2023` become
    `pop_2023` and `pop_2024`, one table is missing and one is added.
    """
    pairs = []
    unpaired_old, unpaired_new = set(old_entries), set(new_entries)
    for shorten_old, shorten_new in zip(_list_name_rules(old_entries), _list_name_rules(new_entries), strict=True):
        old_by_name, new_by_name = _index_unique(old_entries, shorten_old), _index_unique(new_entries, shorten_new)
        for name in old_by_name.keys() & new_by_name.keys():
            old, new = old_by_name[name], new_by_name[name]
            if old in unpaired_old and new in unpaired_new:
                pairs.append(TablePair(shorten_new(new.name) or new.name, old, new))
                unpaired_old.remove(old)
                unpaired_new.remove(new)
    # These names differ only in case from another name of the same release.
    old_by_name = {entry.name: entry for entry in unpaired_old}
    pairs += [TablePair(entry.name, old_by_name.pop(entry.name, None), entry) for entry in unpaired_new]
    pairs += [TablePair(name, entry, None) for name, entry in old_by_name.items()]
    return sorted(pairs, key=lambda pair: pair.name)


def strip_edition(name: str, periods: Collection[str] | None = None) -> str:
    """Return `name` without its version and without `periods`, or without any period if that is None."""
    stripped = _PERIOD.sub(
        lambda match: "" if periods is None or match[0] in periods else match[0], _VERSION.sub("", name)
    )
    if stripped == name:
        return name
    return re.sub(r"([-_. /])[-_. ]+", r"\1", re.sub(r"\(\s*\)|[-_. ]+(?=/)", "", stripped)).strip(_SEPARATORS)


class PairIndex:
    """Finds the pairs that a name or a glob refers to."""

    def __init__(self, pairs: Sequence[TablePair]) -> None:
        self._pairs_by_alias = {alias: pair for pair in pairs for alias in pair.aliases}
        self._pairs_by_stem: dict[str, list[TablePair]] = defaultdict(list)
        for pair in pairs:
            self._pairs_by_stem[normalize_name(strip_edition(pair.name))].append(pair)

    def find_pairs(self, pattern: str) -> set[TablePair]:
        """A name that matches no table is tried without its year or version, so that settings outlive a release."""
        if pattern in self._pairs_by_alias:
            return {self._pairs_by_alias[pattern]}
        if aliases := select_names(pattern, list(self._pairs_by_alias)):
            return {self._pairs_by_alias[alias] for alias in aliases}
        candidates = self._pairs_by_stem.get(normalize_name(strip_edition(pattern)), [])
        return set(candidates) if len(candidates) == 1 else set()


def select_pairs(pairs: Sequence[TablePair], patterns: Iterable[str]) -> list[TablePair]:
    """Apply `--tables`: keep the pairs that a pattern matches, except those that a `!pattern` matches."""
    index = PairIndex(pairs)
    included: set[TablePair] = set()
    excluded: set[TablePair] = set()
    for pattern in patterns:
        if pattern.startswith(EXCLUSION_PREFIX):
            excluded |= index.find_pairs(pattern.removeprefix(EXCLUSION_PREFIX))
        elif matches := index.find_pairs(pattern) or _find_by_file_name(pairs, pattern):
            included |= matches
        else:
            suggestion = format_suggestion(pattern, (pair.name for pair in pairs))
            raise InputError(f"--tables {pattern!r} matches no table. {suggestion}")
    if selected := [pair for pair in pairs if (not included or pair in included) and pair not in excluded]:
        return selected
    raise InputError("--tables excludes every table. Keep at least one.")


def _find_by_file_name(pairs: Sequence[TablePair], pattern: str) -> set[TablePair]:
    """Match a pattern with a suffix, such as `*.parquet`."""
    pairs_by_file_name = {
        re.split(r"[/\\#]", entry.source)[-1]: pair for pair in pairs for entry in (pair.old, pair.new) if entry
    }
    return {pairs_by_file_name[name] for name in select_names(pattern, list(pairs_by_file_name))}


def _list_name_rules(entries: Sequence[TableEntry]) -> list[Callable[[str], str]]:
    """Strictest first: the name; without a version; without the periods that all names share; without any period."""
    period_sets = [periods for entry in entries if (periods := set(_PERIOD.findall(entry.name)))]
    shared_periods = set.intersection(*period_sets) if period_sets else set()
    return [str, partial(strip_edition, periods=()), partial(strip_edition, periods=shared_periods), strip_edition]


def _index_unique(entries: Sequence[TableEntry], shorten: Callable[[str], str]) -> dict[str, TableEntry]:
    names = [normalize_name(shorten(entry.name)) for entry in entries]
    counts = Counter(names)
    return {name: entry for name, entry in zip(names, entries, strict=True) if counts[name] == 1}
