"""Accented letters that went through the wrong encoding."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from vintagecheck.detectors.declaration import Comparison
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.metrics.text_changes import TextChanges, format_transition, get_changed_positions, list_changed_labels
from vintagecheck.model.arrays import NEW
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence, check
from vintagecheck.model.formatting import format_count
from vintagecheck.profile.text_patterns import MOJIBAKE_PATTERN
from vintagecheck.readers.column import has_match


@check(
    "garbled_text",
    "Accented letters were garbled by a wrong encoding, or replaced by question marks.",
    precedence=Precedence.TEXT_ENCODING,
)
def detect_garbled_text(comparison: Comparison, judge: Judge) -> Findings:
    names = [name for name in list_changed_labels(comparison) if comparison.summaries[name].old.kind == "text"]
    return comparison.map_variables(partial(_check_variable, comparison, judge), names)


def _check_variable(comparison: Comparison, judge: Judge, name: str) -> Iterator[Candidate]:
    if not has_match(comparison.get_columns(name)[NEW].values, f"[?]|{MOJIBAKE_PATTERN}"):
        return
    old, new = pl.col("old"), pl.col("new")
    is_replaced = new.str.replace_all(r"\?+", "?") == old.str.replace_all(r"[^\x00-\x7f]+|\?+", "?")
    garbled = TextChanges.from_features(comparison, name).changed.filter(
        ~old.str.contains(MOJIBAKE_PATTERN), new.str.contains(MOJIBAKE_PATTERN) | is_replaced
    )
    if not garbled.is_empty():
        yield judge.finding(
            f"{name} has garbled accents in {format_count(garbled.height, 'row')}: a wrong encoding?",
            name,
            severity="warning" if comparison.summaries[name].is_free_text else "error",
            cause="garbled",
            detail=format_transition(garbled.sort("old")),
            **cite_pairs(comparison, name, get_changed_positions(garbled)),
        )
