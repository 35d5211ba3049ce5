"""A roll-up that the user declared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vintagecheck.model.arrays import Ints
from vintagecheck.pairing.parents import ParentLinks


@dataclass(frozen=True, eq=False)
class DeclaredRollup:
    source: str
    """The key column of `--total`, or the file of `--parent-table`."""
    links: tuple[ParentLinks, ParentLinks]
    """In the old and the new vintage."""


def find_declared_links(
    rollups: Sequence[DeclaredRollup], side: int, parents: Ints, children: Ints
) -> ParentLinks | None:
    """Return the links of the roll-up that has exactly these rows, if there is one."""
    for links in (rollup.links[side] for rollup in rollups):
        if np.array_equal(links.parents, parents) and np.array_equal(links.children, children):
            return links
    return None
