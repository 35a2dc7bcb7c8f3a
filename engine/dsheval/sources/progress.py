"""Progress of downloads on standard error: bars on a terminal, plain lines elsewhere."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from dsheval.text import one_line

if TYPE_CHECKING:
    from rich.progress import Progress

Advance = Callable[[int], None]
_turn = threading.Lock()


def say(line: str) -> None:
    sys.stderr.write(one_line(line, 1000) + "\n")


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"


@cache
def _bars() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    text = TextColumn("{task.description}", markup=False)
    columns = (text, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)


@contextmanager
def task(shown: bool, title: str, size: int = 0) -> Iterator[Advance]:
    """Yields a function that takes the number of bytes that have just arrived."""
    title = one_line(f"{title} ({megabytes(size)})" if size else title)
    if not (shown and sys.stderr.isatty()):
        if shown:
            say(title)
        yield lambda _count: None
        return
    with _turn:
        bars = _bars()
        bar = bars.add_task(title, total=size or None)
        bars.start()
    try:
        yield lambda count: bars.advance(bar, count)
    finally:
        with _turn:
            bars.remove_task(bar)
            if not bars.tasks:
                bars.stop()
