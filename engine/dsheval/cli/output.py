"""Standard output and standard error."""

import json
import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


@cache
def out() -> "Console":
    return _console(stderr=False)


@cache
def err() -> "Console":
    return _console(stderr=True)


def _console(*, stderr: bool) -> "Console":
    from rich.console import Console

    # Markup is off, as much of what is printed comes from models and plugins.
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=120 if piped else None)


def emit(value: object) -> None:
    """One JSON value on one line, in ASCII, so that no control character reaches a terminal."""
    sys.stdout.write(json.dumps(value) + "\n")
