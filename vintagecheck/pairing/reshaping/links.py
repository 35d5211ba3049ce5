"""From the keys of a crosswalk file to the rows of a table: which old row gives what share to which new row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from vintagecheck.config.crosswalk import Crosswalk
from vintagecheck.model.arrays import Floats, Ints, Mask
from vintagecheck.model.errors import InputError
from vintagecheck.model.formatting import format_count, format_list
from vintagecheck.pairing.reshaping.groups import Groups, count_occurrences, group_rows
from vintagecheck.pairing.reshaping.key_codes import join_keys, respell_codes, split_keys
from vintagecheck.pairing.reshaping.view import Note
from vintagecheck.readers.table import Table

WEIGHT_TOLERANCE = 0.011
"""Three weights of 0.33 are rounded, not wrong."""


@dataclass(frozen=True)
class Links:
    """One entry for each old row and new row that it gives a share to, sorted by old row."""

    sources: Ints
    targets: Groups
    weights: Floats
    """Those of each old row sum to 1."""
    is_unweighted: Mask
    """Whether the entry is part of a split that the file gives no weights for."""
    new_keys: dict[str, pl.Series]
    """For each key column that the crosswalk covers, its cell in each new row."""


def resolve_keys(crosswalk: Crosswalk, old_cells: Sequence[pl.Series], new_cells: Sequence[pl.Series]) -> pl.DataFrame:
    """Return the links with their keys in the spelling of the tables, and the parts of the new key as k0, k1..."""
    old_parts, new_parts = (split_keys(crosswalk.links[side], len(old_cells)) for side in ("old", "new"))
    old_parts = [respell_codes(*columns) for columns in zip(old_parts, old_cells, strict=True)]
    new_parts = [respell_codes(*columns) for columns in zip(new_parts, old_cells, new_cells, strict=True)]
    links = crosswalk.links.with_columns(
        *(part.alias(f"k{index}") for index, part in enumerate(new_parts)),
        old=join_keys(old_parts),
        new=join_keys(new_parts),
    )
    # A file with further columns, such as one row for each census block, repeats its pairs.
    links = links.group_by(pl.exclude("weight"), maintain_order=True).agg(
        pl.when(pl.col("weight").count() > 0).then(pl.col("weight").sum()).alias("weight"),
        has_gap=pl.col("weight").has_nulls(),
    )
    links = links.with_columns(total=pl.col("weight").sum().over("old"), has_gap=pl.col("has_gap").any().over("old"))
    invalid = links.filter(pl.when("has_gap").then(pl.col("total") > 0).otherwise(pl.col("total") == 0))
    if invalid.height:
        raise InputError(
            f"{crosswalk.name}: the weights of {invalid['old'][0]} are all 0, or some are empty. "
            "Give shares that sum to 1, or leave all of them empty."
        )
    link_count = pl.len().over("old")
    return links.with_columns(
        weight=pl.when("has_gap").then(1 / link_count).otherwise(pl.col("weight") / pl.col("total")),
        total=pl.when("has_gap").then(1).otherwise("total"),
        is_unweighted=pl.col("has_gap") & (link_count > 1),
    ).filter(pl.col("weight") > 0)


def link_rows(resolved: pl.DataFrame, table: Table, identifiers: Sequence[str], key_columns: Sequence[str]) -> Links:
    """A row that the crosswalk does not name keeps its key. Rows that repeat a key stay separate."""
    cells = {name: table.read_text(name) for name in identifiers}
    rows = pl.DataFrame({"old": join_keys([cells[name] for name in key_columns])}).with_row_index("source")
    entries = rows.join(resolved, on="old", how="left", maintain_order="left_right")
    sources, is_listed = entries["source"].to_numpy().astype(np.intp), entries["new"].is_not_null()
    keys = {name: column.gather(sources) for name, column in cells.items()}
    keys |= {name: entries[f"k{index}"].zip_with(is_listed, keys[name]) for index, name in enumerate(key_columns)}
    occurrences = count_occurrences(group_rows(cells.values()).ids)
    targets = group_rows([*keys.values(), pl.Series(occurrences[sources])])
    return Links(
        sources,
        targets,
        entries["weight"].fill_null(1).to_numpy(),
        entries["is_unweighted"].fill_null(False).to_numpy(),
        {name: keys[name].gather(targets.first_rows) for name in key_columns},
    )


def report_link_faults(
    file_name: str, resolved: pl.DataFrame, old_cells: Sequence[pl.Series], new_cells: Sequence[pl.Series]
) -> Iterator[Note]:
    new_keys = join_keys([respell_codes(new, old) for old, new in zip(old_cells, new_cells, strict=True)])
    is_known = {
        side: pl.col(side).is_in(keys.unique().implode())
        for side, keys in (("old", join_keys(old_cells)), ("new", new_keys))
    }
    is_misweighted = (pl.col("total") - 1).abs() > WEIGHT_TOLERANCE
    for side, is_faulty, description in (
        ("old", is_misweighted, "whose weights do not sum to 1; they were rescaled to do so"),
        ("old", pl.col("is_unweighted"), "split without weights; equal shares were used"),
        ("old", ~is_known["old"], "that the old vintage does not have"),
        ("new", ~is_known["new"], "that the new vintage does not have"),
    ):
        if keys := resolved.filter(is_faulty)[side].unique(maintain_order=True).to_list():
            summary = f"{file_name} has {format_count(len(keys), f'{side} key')} {description}."
            yield Note("warning", summary, f"Keys: {format_list(keys, 5)}.", count=len(keys))
