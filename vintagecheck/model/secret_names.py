"""Classifies the name of a setting or URL parameter as a secret's or not."""

import re

_WORD_PATTERN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET_SUBSTRINGS = re.compile(
    r"(?i)pass(?:word|wd|phrase|code)|pwd|secret|token|credential|auth(?:ori[sz]|ent)|sess(?:ion)?.?id"
    r"|(?:api|app|access|account|private)key"
)
_SECRET_WORDS = frozenset({"auth", "oauth", "pw", "pat", "jwt", "bearer", "cookie", "sid", "sig", "signature", "sas"})
# Any other word that ends in "pass", such as PGPASS, abbreviates "password".
_ORDINARY_PASS_WORDS = frozenset({"bypass", "compass", "encompass", "overpass", "surpass", "trespass", "underpass"})
# Next to "key" or "pass", these words name a column or a statistic, as in primary_key and pass_rate.
_TABLE_WORDS = frozenset(
    {"primary", "foreign", "unique", "natural", "surrogate", "composite", "business", "sort", "partition", "join"}
    | {"merge", "group", "index", "lookup", "cache", "row", "column", "columns", "field", "fields", "rate", "count"}
)


def is_secret_name(name: str) -> bool:
    """Return True for names such as DB_PASS and OPENAI_KEY, and False for names such as primary_key and bypass."""
    words = {word.lower() for word in _WORD_PATTERN.findall(name)}
    if _SECRET_SUBSTRINGS.search(name) or words & _SECRET_WORDS:
        return True
    has_ambiguous_word = any(word == "key" or word.endswith("pass") for word in words - _ORDINARY_PASS_WORDS)
    return has_ambiguous_word and not words & _TABLE_WORDS
