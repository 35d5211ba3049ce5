"""Codes that lost their leading zeros, as they do on the way through a spreadsheet or a numeric type."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from vintagecheck.detectors.declaration import Comparison, detector
from vintagecheck.metrics.evidence import cite_pairs
from vintagecheck.model.arrays import NEW, OLD
from vintagecheck.model.check import Candidate, Findings, Judge, Precedence
from vintagecheck.model.formatting import format_count
from vintagecheck.profile.roles import ZERO_PADDED, get_roles
from vintagecheck.readers.column import Column
from vintagecheck.readers.names import is_identifier_name


@dataclass(frozen=True)
class PaddingParameters:
    calendar_range: tuple[int, int] = (0, 59)  # Months, days, weeks and minutes are padded only for display...
    calendar_width: int = 2  # ...to this width, and mean the same without it.


@detector(
    "lost_padding",
    "Zero-padded codes lost their leading zeros. A warning for two-digit numbers that may be months, days or weeks.",
    Precedence.PRECISION,
    PaddingParameters(),
)
def detect_lost_padding(comparison: Comparison, judge: Judge, parameters: PaddingParameters) -> Findings:
    def examine_column(name: str) -> Iterator[Candidate]:
        variable, index = comparison.variables[name], comparison.index
        texts = [table.read_text(variable.get_name(side)) for side, table in enumerate(comparison.tables)]
        old, new = (side.gather(text) for side, text in zip(index.sides, texts, strict=True))
        is_shorter = old.str.contains(ZERO_PADDED) & new.str.contains(r"^(?:0|[1-9][0-9]*)(?:\.0+)?$")
        positions = np.flatnonzero(
            is_shorter.fill_null(False).to_numpy() & np.equal(*comparison.get_paired_values(name))
        )
        if len(positions) == 0:
            return
        values, (low, high) = comparison.get_columns(name)[OLD].values, parameters.calendar_range
        is_calendar = (old.str.len_bytes() <= parameters.calendar_width).all() and values.is_between(low, high).all()
        is_calendar = is_calendar and not is_identifier_name(name)
        evidence = cite_pairs(
            comparison, name, positions, columns=(Column("text", texts[OLD]), Column("text", texts[NEW]))
        )
        example = evidence["examples"][0]
        yield judge.finding(
            f"{name} lost its leading zeros in {format_count(len(positions), 'row')}: were the codes read as numbers?",
            name,
            severity="warning" if is_calendar else "error",
            cause=None if is_calendar else "lost_padding",
            detail=f"{example.old} became {example.new}.",
            **evidence,
        )

    codes = [name for name, role in get_roles(comparison.profile).items() if role == "code"]
    names = [name for name in codes if comparison.summaries[name].old.is_stored_as_text]
    return comparison.map_variables(examine_column, names)
