"""What is normal for a table. Each part is learned on first use, so a run pays only for what its checks read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

from vintagecheck.pairing.rollup import DeclaredRollup
from vintagecheck.profile.history.model import History
from vintagecheck.profile.old_vintage import OldVintage


@dataclass(frozen=True)
class Profile:
    old: OldVintage
    period_columns: Sequence[str] = ()
    """The value of `--period`, which overrides inference."""
    history: History | None = None
    """What earlier releases showed, if any were given."""
    declared_rollups: Sequence[DeclaredRollup] = ()
    """From `--parent-table` and `--total`."""
    learned: dict[Callable[..., Any], Any] = field(default_factory=dict, repr=False)


def cache_in_profile[T](learn: Callable[[Profile], T]) -> Callable[[Profile], T]:
    """Declare a part of the profile, such as its series structure or a family of invariants."""

    @wraps(learn)
    def get_part(profile: Profile) -> T:
        if learn not in profile.learned:
            profile.learned[learn] = learn(profile)
        return profile.learned[learn]

    return get_part
