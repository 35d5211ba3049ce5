"""Terminal output: text, progress and logging."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from vintagecheck.model.timing import logger


def print_styled_lines(lines: Iterable[tuple[str, str]]) -> None:
    """Print (text, style) pairs. A pipe receives them in one write, so that `| head` does not close it midway."""
    if sys.stdout.isatty():
        from rich.console import Console

        console = Console(file=sys.stdout, markup=False, emoji=False, highlight=False, soft_wrap=True)
        for text, style in lines:
            console.print(text, style=style)
    else:
        sys.stdout.write("".join(f"{text}\n" for text, _ in lines))


def print_text(text: str) -> None:
    from vintagecheck.reports.overview import sanitize_text

    print_styled_lines([(sanitize_text(text), "")])


def print_error(error: Exception | str) -> None:
    from vintagecheck.reports.overview import sanitize_text

    print(f"vintagecheck: {sanitize_text(str(error))}", file=sys.stderr)


@contextmanager
def show_progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a progress callback. It draws a bar only on a terminal, and not between the lines of --verbose."""
    if not sys.stderr.isatty() or logger.isEnabledFor(logging.INFO):
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, completed, total: bar.update(task, description=stage, completed=completed, total=total)


@contextmanager
def log_to_stderr(enabled: bool) -> Iterator[None]:
    if not enabled:
        yield
        return
    handler, previous_level = logging.StreamHandler(sys.stderr), logger.level
    handler.setFormatter(logging.Formatter("%(name)s: %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
