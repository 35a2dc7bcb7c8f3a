"""Asking before money is spent, or a key or a host is handed out."""

import os
import sys
from collections.abc import Sequence

import click

from dsheval.errors import BadInput
from dsheval.text import printable


def require_consent(lines: Sequence[str], yes: bool) -> None:
    """Show what would be allowed, and return only if the user agrees."""
    for line in lines:
        click.echo(printable(line), err=True)
    attended = sys.stdin.isatty()
    if yes and (attended or os.environ.get("DSHEVAL_EXECUTE") == "1"):
        return
    if not attended:
        raise BadInput("nothing was run: unattended, this needs both --yes and DSHEVAL_EXECUTE=1")
    if not click.confirm("Go ahead?", err=True):
        raise BadInput("nothing was run")
