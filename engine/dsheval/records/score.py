"""What a trial came to."""

from typing import Literal

from dsheval.records.base import Record

Verdict = Literal["pass", "partial", "fail", "unjudged", "error"]


class Check(Record):
    name: str
    """The kind of check, such as `answers`."""
    held: bool | None
    """None if only a judge could tell."""
    detail: str = ""


class Cost(Record):
    input: int = 0
    """All prompt tokens, the cached ones included."""
    cached: int = 0
    output: int = 0
    model_calls: int = 0
    own_calls: int = 0
    """Model calls outside the task's own sessions: the plugin's, and those of child sessions."""
    own_tokens: int = 0
    tool_calls: int = 0
    plugin_tool_calls: int = 0
    first_prompt: int = 0
    """Prompt tokens of the last turn's first call. What it exceeds C0's by is the plugin's injected context."""
    seconds: float = 0
    """Time inside turns, without boots and settling."""


class Score(Record):
    """`verdict`, `cause`, `flags` and `metrics` hold only words of dsheval's own, and may be published."""

    verdict: Verdict
    answer: str = ""
    reason: str = ""
    checks: tuple[Check, ...] = ()
    cause: str = ""
    """Why it did not pass, as a short code such as `never-stored` or `limit-seconds`."""
    flags: tuple[str, ...] = ()
    metrics: dict[str, float | None] = {}
    asking: Cost = Cost.model_construct()
    """The cost of its `ask` turns."""
    seeding: dict[str, Cost] = {}
    """The cost of its `say` turns, by segment. Trials that began alike share an entry, which was paid once."""


class Trial(Record):
    """One task, under one condition, on one track, once."""

    condition: str
    track: str
    task: str
    repeat: int = 1
    bracket: Literal["", "start", "end"] = ""
    """C0's place in a protocol that measures drift."""
    cohort: int = 1
    """Trials are compared only with the C0 of their own cohort, which was measured within 48 hours of them."""
    category: str = ""
    group: str = ""
    apart: bool = False
    origin: str = ""
    """Where the task came from. It is not published."""


class Row(Score, Trial):
    """A trial with its score, or with the verdict `error` and the fault as its reason."""

    measured: float = 0
    """When its last segment ended, in Unix seconds."""
    attempts: int = 1
    """One more than the number of faulted attempts of its steps."""
