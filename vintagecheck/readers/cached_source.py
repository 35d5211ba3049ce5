"""A source that is read once, however many comparisons open it."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from vintagecheck.model.errors import InputError
from vintagecheck.model.redaction import redact_url
from vintagecheck.readers.options import ReadOptions
from vintagecheck.readers.table import Table

if TYPE_CHECKING:
    from vintagecheck.readers.opening import Source


class CachedSource:
    """Holds the table, or the error, of the first read. The options of later reads are ignored."""

    def __init__(self, source: Source, frame_name: str) -> None:
        """`frame_name` is the name of `source` if it is a data frame."""
        self.source, self._frame_name = source, frame_name
        self._outcome: Table | str | None = None

    @property
    def name(self) -> str:
        is_path = isinstance(self.source, str | os.PathLike)
        return redact_url(os.fspath(self.source)) if is_path else f"the {self._frame_name} frame"  # type: ignore[arg-type]

    def get_table(self, open_table: Callable[[Source, ReadOptions, str], Table], options: ReadOptions) -> Table:
        if self._outcome is None:
            try:
                self._outcome = open_table(self.source, options, self._frame_name)
            except InputError as error:
                self._outcome = str(error)
        if isinstance(self._outcome, str):
            raise InputError(self._outcome)
        return self._outcome

    def discard_table(self) -> None:
        self._outcome = None
