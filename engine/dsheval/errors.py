"""The exception tree, and the exit code of each kind of failure.

DshevalError
├── BadInput          2  a spec, file, option or missing consent; the user can mend it
├── Mismatch          1  bytes differ from the digest that locks them
└── Fault             3  the provider, the judge, set-up or dsheval failed; the next apply retries
    ├── Fatal            retrying now cannot help (a refused key, an empty balance), so no further call starts
    └── BudgetSpent      the Run's budget is used up; the remaining trials stay undone
"""

from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    UNDONE = 3
    INTERRUPTED = 130


@dataclass(frozen=True)
class Place:
    """A position in a file as the user wrote it, counted from 1."""

    file: Path
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)


@dataclass(frozen=True)
class Problem:
    """One thing wrong with the input: its cause and, where known, the likely fix."""

    message: str
    place: Place | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class DshevalError(Exception):
    exit_code = Exit.UNDONE


class BadInput(DshevalError):
    exit_code = Exit.BAD_INPUT

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Mismatch(DshevalError):
    exit_code = Exit.FAILED


class Fault(DshevalError):
    pass


class Fatal(Fault):
    pass


class BudgetSpent(Fault):
    pass
