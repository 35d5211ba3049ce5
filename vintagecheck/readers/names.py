"""Matching of user-supplied names to column names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase

_IDENTIFIER_WORDS = frozenset(
    (
        "id",
        "uid",
        "geoid",
        "code",
        "codes",
        "cod",
        "codice",
        "codigo",
        "fips",
        "zip",
        "zipcode",
        "postcode",
        "isbn",
        "naics",
    )
)


def is_identifier_name(name: str) -> bool:
    """Whether a column name starts or ends with a word such as ID, code or FIPS."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return bool(words) and not _IDENTIFIER_WORDS.isdisjoint((words[0].lower(), words[-1].lower()))


def normalize_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff\u200b").casefold()


def match_names(
    requested: Iterable[str], available: Iterable[str], normalize: Callable[[str], str] = normalize_name
) -> dict[str, str]:
    """Map each requested name to an available one: exactly, or else after `normalize` if that match is unique."""
    requested, available = list(dict.fromkeys(requested)), set(available)
    matched = {name: name for name in requested if name in available}
    candidates = defaultdict(list)
    for name in available - matched.keys():
        candidates[normalize(name)].append(name)
    unmatched = [name for name in requested if name not in matched]
    request_counts = Counter(map(normalize, unmatched))
    for name in unmatched:
        if request_counts[normalize(name)] == 1 and len(candidates[normalize(name)]) == 1:
            matched[name] = candidates[normalize(name)][0]
    return matched


def select_names(pattern: str, names: Sequence[str]) -> list[str]:
    """Return the `names` that match `pattern`. A pattern that equals an existing name is not expanded as a glob."""
    if exact := match_names([pattern], names):
        return [exact[pattern]]
    return [name for name in names if fnmatchcase(name, pattern)] or [
        name for name in names if fnmatchcase(normalize_name(name), normalize_name(pattern))
    ]


def deduplicate_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return a unique, non-empty name for every column, and the names that `header` repeats."""
    trimmed_counts = Counter(name.strip() for name in header)
    occurrences: Counter[str] = Counter()
    names = []
    for position, raw_name in enumerate(header, start=1):
        # Surrounding whitespace is kept only if it alone distinguishes two columns.
        name = (raw_name if trimmed_counts[raw_name.strip()] > 1 else raw_name.strip()) if raw_name.strip() else ""
        name = name or f"column {position}"
        occurrences[name] += 1
        names.append(name if occurrences[name] == 1 else f"{name} ({occurrences[name]})")
    return names, [name for name, count in occurrences.items() if count > 1]
