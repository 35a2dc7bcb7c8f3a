"""What a part finds, and the Markdown that shows it."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dsheval import __version__
from dsheval.run.job import cores


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    other: str
    ratio: str
    goal: str = ""
    met: bool | None = None


Finding = Figure | str
"""A row of the table, or a paragraph to put under it."""


def amount(value: float, unit: str) -> str:
    return f"{value:,.{0 if value >= 100 or unit in ('calls', 'MB') else 1 if value >= 10 else 2}f} {unit}"


def faster(work: str, ours: float, name: str, other: float, goal: float, unit: str = "s") -> Figure:
    word = {"s": "faster", "calls": "fewer"}[unit]
    sides = amount(ours, unit), f"{amount(other, unit)}, {name}"
    return Figure(work, *sides, f"{other / ours:.1f}x {word}", f"{goal:g}x {word}", other / ours >= goal)


def within(work: str, ours: float, name: str, other: float, goal: float | None = None, unit: str = "s") -> Figure:
    row = work, amount(ours, unit), f"{amount(other, unit)}, {name}", f"{ours / other:.2f}x"
    return Figure(*row, f"at most {goal:g}x", ours / other <= goal) if goal else Figure(*row)


def markdown(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def render(found: Sequence[Finding], load: float, seconds: float, quick: bool) -> str:
    verdicts = {None: "", True: "yes", False: "**no**"}
    rows = [(f.work, f.ours, f.other, f.ratio, f.goal, verdicts[f.met]) for f in found if isinstance(f, Figure)]
    paragraphs = [
        *(["These are the sizes of `--quick`. Do not quote them."] if quick else []),
        markdown(("Work", "dsheval", "Against", "Ratio", "Goal", "Met"), rows),
        f"{_machine()} Load average {load:.1f} before and {os.getloadavg()[0]:.1f} after; {seconds / 60:.1f} minutes.",
        *(note for note in found if isinstance(note, str)),
    ]
    return "\n\n".join(paragraphs)


def _machine() -> str:
    named = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{cores()} cores ({named[1] if named else platform.machine()}), {memory:.0f} GiB, Linux {platform.release()}, "
        f"Python {platform.python_version()}, dsheval {__version__}."
    )
