"""What a protocol lets the agent see and do."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsheval.spec.task import Barrier


@dataclass(frozen=True)
class Preset:
    tools: tuple[str, ...] | None = ()
    """DSH's own tools that are offered, by tool name; None keeps them all. The others are not even loaded."""
    plugin_tools: tuple[str, ...] | None = None
    """The plugin's tools that are offered; None keeps them all."""
    persona: str | None = None
    """Replaces DSH's description of a coding agent."""
    rows: str = ""
    """Further patch rows."""
    web: bool = False
    """The sandbox may use the search endpoint and reach public addresses."""


class Move(NamedTuple):
    """A step of a task as it is played: the exact text that is sent, and nothing that is expected of the answer."""

    kind: Literal["say", "ask"] | Barrier
    text: str = ""
    interrupt_after: int | None = None
    resume: bool = False


def session_id(number: int) -> str:
    """The id of a trial's nth session. The first is 1, and every barrier starts the next."""
    return f"session-{number}"
