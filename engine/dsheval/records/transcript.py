"""What happened while DSH, or a bare model, ran. All text in here is untrusted."""

from typing import Literal

from pydantic import JsonValue

from dsheval.records.base import Record

MAX_ANSWER = 1_000_000
"""Characters. A longer answer is cut, and is a breach, so that cut text is never scored as whole."""


class Usage(Record):
    input: int = 0
    """All prompt tokens, the cached ones included."""
    cached: int = 0
    output: int = 0
    estimated: bool = False
    """The provider reported none, so they were counted from the text's size."""

    @property
    def total(self) -> int:
        return self.input + self.output


class ModelCall(Record):
    """One request through the gateway."""

    purpose: Literal["agent", "child", "plugin", "search"] = "agent"
    """`child`: a session that the agent or the plugin started. `plugin`: a call outside any known session."""
    session: str = ""
    at: float = 0
    """Seconds since the segment began, as is every `at`."""
    seconds: float = 0
    usage: Usage = Usage.model_construct()
    error: str = ""


class WebRequest(Record):
    """One request to the gateway other than a model or search call that it served."""

    method: str
    host: str
    port: int = 0
    refused: str = ""
    """Why it was refused; empty if it was let through."""
    at: float = 0


class ToolCall(Record):
    name: str
    arguments: JsonValue = None
    session: str = ""
    at: float = 0
    seconds: float | None = None
    """None if no result came."""
    result: str = ""
    meta: JsonValue = None
    failed: bool = False
    refused: str = ""
    """Why dsheval did not let it run."""


class Injection(Record):
    """A message that DSH or a plugin added to the conversation."""

    source: str
    text: str


class Turn(Record):
    """One message of the task, and all that it set off."""

    kind: Literal["say", "ask"]
    text: str
    answer: str = ""
    """The last thing the root session said; after a breach, the answer so far."""
    end: Literal["completed", "max-tokens", "interrupted", "breach", "failed"] = "completed"
    breach: str = ""
    """The spec key of the limit that was passed, such as `seconds`, or `tool` for a forbidden one."""
    session: str = ""
    resumed: bool = False
    workspace: str = ""
    at: float = 0
    seconds: float = 0
    tool_calls: tuple[ToolCall, ...] = ()
    model_calls: tuple[ModelCall, ...] = ()
    injections: tuple[Injection, ...] = ()
    children: int = 0
    approvals: tuple[str, ...] = ()
    """The tools for which an approval was asked and given."""
    context: str = ""
    """For an `ask`: the text of the last request of its root session, as the gateway saw it."""


class Segment(Record):
    """One life of a DSH process, from a cold boot to a barrier or the task's end; or one bare model call."""

    turns: tuple[Turn, ...] = ()
    failure: str = ""
    """Set if DSH hung, crashed or overran the sandbox while the provider was answering. The trial is a `fail`."""
    barriers: tuple[str, ...] = ()
    """Each barrier passed, and how."""
    boot_seconds: float = 0
    stop_seconds: float = 0
    idle_calls: tuple[ModelCall, ...] = ()
    """Model calls made outside every turn: at boot, while settling or while stopping."""
    requests: tuple[WebRequest, ...] = ()
    written: tuple[str, ...] = ()
    """The files that it created or changed, as sandbox paths, less DSH's own."""
    plugin_tools: tuple[str, ...] = ()
    state: str | None = None
    """The digest of the saved home and workspaces."""
    namespace: str = ""
    """Given to a plugin with remote state, the same throughout a trial."""
    log: str = ""
    """DSH's standard error."""

    @property
    def ends_trial(self) -> bool:
        return bool(self.failure) or self.state is None or any(turn.breach for turn in self.turns)


class Admission(Record):
    """Proof that a condition boots with its plugin active."""

    tools: tuple[str, ...] = ()
    """The plugin's own tools."""
    rows: tuple[str, ...] = ()
    """The ids of the plugin's active rows."""
    warnings: tuple[str, ...] = ()
    requests: tuple[WebRequest, ...] = ()
