"""Standard output and standard error for the duration of a command: redacted, and checked for failed writes."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from vintagecheck.model.errors import summarize_error
from vintagecheck.model.redactor import build_redactor, get_run_redactor, register_run_secrets


class GuardedStream(io.TextIOBase):
    """Records a failed write in `failure`. Raising it would let typer or logging swallow it, or exit 1."""

    def __init__(self, stream: TextIO | None, redact: Callable[[str], str]) -> None:
        """`stream` is None if the process started with that file descriptor closed."""
        self._stream, self._redact = stream, redact
        self.failure: str | None = None

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return getattr(self._stream, "encoding", None) or "utf-8"

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        self.write_bytes(self._redact(text).replace("\n", os.linesep).encode(self.encoding, "backslashreplace"))
        return len(text)

    def write_bytes(self, content: bytes) -> None:
        """Write all of `content`, which must be redacted already. After a failure, nothing more is written."""
        if not content or self.failure:
            return
        try:
            self._write_completely(content)
        except (OSError, ValueError) as error:
            self.failure = summarize_error(error)

    def _write_completely(self, content: bytes) -> None:
        if self._stream is None:
            raise OSError("it is closed")
        self._stream.flush()
        # Unbuffered, so that no bytes remain for a flush at exit, whose failure would change the exit code.
        raw_stream: Any = getattr(self._stream.buffer, "raw", self._stream.buffer)
        remaining = memoryview(content)
        while remaining:
            if not (written_count := raw_stream.write(remaining)):
                raise OSError("it accepts no more bytes")
            remaining = remaining[written_count:]


@contextmanager
def guard_streams(arguments: Sequence[str]) -> Iterator[tuple[GuardedStream, GuardedStream]]:
    """Replace `sys.stdout` and `sys.stderr`. A usage error precedes the run, so `arguments` are redacted too."""
    register_run_secrets({})
    argument_redactor = build_redactor(arguments)
    stdout = GuardedStream(sys.stdout, lambda text: get_run_redactor().redact_data(text))
    stderr = GuardedStream(
        sys.stderr, lambda text: get_run_redactor().redact_message(argument_redactor.redact_message(text))
    )
    with redirect_stdout(stdout), redirect_stderr(stderr):
        yield stdout, stderr


def print_bytes(content: bytes) -> None:
    stdout: object = sys.stdout
    assert isinstance(stdout, GuardedStream), "commands run inside guard_streams"
    stdout.write_bytes(content)
