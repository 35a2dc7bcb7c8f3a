"""What a plugin's release is expected to be and to do."""

import json
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, StringConstraints, model_validator

from dsheval.spec.base import Document, Misfit, Name, Part, Text, Variable

CheckName = Literal[
    "identity",
    "manifest",
    "peers",
    "bytes",
    "frozen",
    "hygiene",
    "build",
    "determinism",
    "lifecycle",
    "tools",
    "calls",
    "arguments",
    "coexistence",
    "isolation",
    "persistence",
    "bounds",
    "cleanup",
    "client",
    "trial",
]
App = Literal["sdk", "web"]
PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
GIVEN = frozenset({"session", "secret"})
_ACTIONS = ("call", "rpc", "sees", "hides", "close", "restart")


def _json(text: str) -> str:
    try:
        json.dumps(json.loads(text), allow_nan=False)
    except (ValueError, RecursionError) as error:
        raise ValueError(f'this is not JSON ({error}); quote it, as in \'{{"text": "hello"}}\'') from None
    return text


def _relative(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError("give a relative path without `..`, such as lib/index.js")
    return str(path)


Json = Annotated[str, AfterValidator(_json)]
Relative = Annotated[str, AfterValidator(_relative)]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-fA-F]{64}$", to_lower=True)]


class Outcome(Part):
    """What a call must give. By default that is anything but an error."""

    error: bool = False
    """Whether it must be an error."""
    contains: tuple[Text, ...] = ()
    """Each must occur in the result."""
    lacks: tuple[Text, ...] = ()
    """None may occur in the result."""
    value: Json | None = None
    """The result's value. An object in it may have further keys."""


class Damage(Part):
    """A change to the plugin's files while DSH is stopped."""

    files: Relative
    """A pattern from the home folder, such as `.dsh/notes/*.json`. It must match a file."""
    text: str | None = None
    """The new content, such as a record in an older schema. Without it, each file is cut in half."""


class Step(Part):
    """One of `call`, `rpc`, `close` and `restart`, or a look at the tools with `sees` and `hides`."""

    session: Name = "a"
    """The session in which it happens, which is opened on first use."""
    activated: bool = True
    """If false on a session's first step, the `activate` steps are not run in it."""
    call: Text | None = None
    """A tool, called through DSH's registry with no model."""
    rpc: Annotated[str, StringConstraints(pattern=r"^[\w$.-]+(/[\w$.-]+)*$")] | None = None
    """A method of the web app, as in `/api/METHOD`."""
    args: Json = "{}"
    """The arguments or the payload. Its strings may hold `${session}`, `${secret}` and kept values."""
    expect: Outcome = Outcome.model_construct()
    """What the call must give."""
    keep: dict[Variable, Text] = {}
    """Names for parts of the result's value, each by a dotted path such as `tabs.0.id`; `.` is all of it."""
    sees: tuple[Text, ...] = ()
    """Tools that the session has."""
    hides: tuple[Text, ...] = ()
    """Tools that the session does not have."""
    close: Name | None = None
    """A session to close."""
    restart: Literal["graceful", "crash"] | None = None
    """Stop DSH and boot it again on the same home."""
    damage: tuple[Damage, ...] = ()
    """Done during the restart."""

    @model_validator(mode="after")
    def _one_action(self) -> Self:
        actions = {action.replace("hides", "sees") for action in _ACTIONS if getattr(self, action)}
        if len(actions) != 1:
            raise ValueError("a step has exactly one of call, rpc, sees (or hides), close and restart")
        if self.damage and not self.restart:
            raise ValueError("`damage` is done while DSH is stopped, so it belongs to a `restart` step")
        if not (self.call or self.rpc) and (stray := sorted(self.model_fields_set & {"args", "expect", "keep"})):
            raise ValueError(f"`{stray[0]}` belongs to a `call` or an `rpc` step")
        if taken := sorted(GIVEN & self.keep.keys()):
            raise ValueError(f"${{{taken[0]}}} is given by dsheval; keep the value under another name")
        return self

    def placeholders(self) -> set[str]:
        texts = (self.args, self.expect.value or "", *self.expect.contains, *self.expect.lacks)
        return {name for text in texts for name in PLACEHOLDER.findall(text)}


def _in_order(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    known, closed = set(GIVEN), set[str]()
    for number, step in enumerate(steps):
        if unknown := sorted(step.placeholders() - known):
            raise Misfit(f"no earlier step keeps ${{{unknown[0]}}}", number)
        if not step.restart and (name := step.close or step.session) in closed:
            raise Misfit(f"an earlier step closed session {name}", number)
        known |= step.keep.keys()
        closed = set() if step.restart else closed | {step.close or ""}
    return steps


def _in_one_session(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    if any(step.close or step.restart or "session" in step.model_fields_set for step in steps):
        raise ValueError("these steps run in a session that dsheval chooses, so leave out session, close and restart")
    return steps


Steps = Annotated[tuple[Step, ...], AfterValidator(_in_order)]
SessionSteps = Annotated[Steps, AfterValidator(_in_one_session)]


class Package(Part):
    """What the tarball must hold."""

    name: Text | None = None
    """Its npm name."""
    version: Text | None = None
    """Its exact version."""
    files: tuple[Relative, ...] = ()
    """Every file that is packed, and no other."""
    sha256: Sha256 | None = None
    """The digest of the tarball."""
    digests: dict[Relative, Sha256] = {}
    """The digests of packed files."""
    tree: Path | None = None
    """The work tree of a tarball or an npm release, for the byte gate and the build."""
    frozen: Path | None = None
    """The folder of frozen candidates. A version that is in it is rechecked, and not packed again."""
    forbid: tuple[Text, ...] = ()
    """Text that no packed file may hold, such as the name of an internal folder."""
    tag: Text | None = None
    """The npm tag under which it must be published."""


class Build(Part):
    commands: Annotated[tuple[Text, ...], Field(min_length=1)]
    """Shell commands that check and build the work tree. They run offline, in the sandbox."""
    outputs: tuple[Relative, ...] = ()
    """Files and folders that are removed first, and that must come out as they were packed."""
    seconds: PositiveFloat = 600
    """How long one command may take."""


class Tools(Part):
    """The exact names of the plugin's own tools. A list that is left out is not compared."""

    global_: Annotated[tuple[Text, ...] | None, Field(alias="global")] = None
    """Outside any session."""
    session: tuple[Text, ...] | None = None
    """In a new session."""
    activated: tuple[Text, ...] | None = None
    """In a session after the `activate` steps."""
    reject_bad_arguments: bool = False
    """Arguments that break a tool's schema must give a tool error, and not only leave DSH running."""


class Coexistence(Part):
    rival: Name
    """A Plugin that has some of the same tool names."""
    hidden: tuple[Text, ...] = ()
    """The rival's other tools that an activated session no longer has."""
    own: SessionSteps = ()
    """Steps in an activated session, which show that the shared names lead to the plugin."""
    sibling: SessionSteps = ()
    """Steps in a session that is not activated, which show that the rival still works."""
    untouched: tuple[Relative, ...] = ()
    """Patterns from the home folder for the rival's files, which must be as they are without the plugin."""


class Bounds(Part):
    max_result_bytes: PositiveInt = 1_000_000
    """The most that one call may return."""
    steps: Annotated[Steps, Field(min_length=1)]
    """Calls that ask for much output, or that type `${secret}`, which must not reach the disk."""


class Conformance(Document):
    kind: Literal["Conformance"] = "Conformance"
    plugin: Name
    """The Plugin whose source is the release."""
    hosts: tuple[Name, ...] = ()
    """The Hosts on which it must work. If empty, every shipped Host that it declares."""
    app: App | None = None
    """The DSH app to load it in. If left out, the web app is used where the plugin or a step needs it."""
    package: Package = Package.model_construct()
    """What the tarball must hold."""
    build: Build | None = None
    """How the work tree is built."""
    tools: Tools = Tools.model_construct()
    """The tools that it must have."""
    workspace: Path | None = None
    """A folder of fixture files that is copied to the sessions' workspace."""
    activate: SessionSteps = ()
    """Steps that switch the plugin on in a session. They run in each session when it is first used."""
    calls: Steps = ()
    """Direct calls, with the results that they must give."""
    coexistence: Coexistence | None = None
    """A rival to load beside it."""
    isolation: Steps = ()
    """Steps in two or more sessions, which show what is shared and what is private."""
    persistence: Steps = ()
    """Steps around a `restart`, which show what is kept."""
    bounds: Bounds | None = None
    """The cap on its results, and calls that type a secret."""
    trial: Name | None = None
    """A Run in which an agent uses the plugin on a Benchmark."""
    call_seconds: PositiveFloat = 30
    """How long one call may take."""
    not_proven: tuple[Text, ...] = ()
    """The plugin's own exclusions, which every report repeats."""

    @model_validator(mode="after")
    def _can_prove(self) -> Self:
        if self.isolation and len({step.session for step in self.isolation if not (step.close or step.restart)}) < 2:
            raise Misfit("`isolation` needs steps in two sessions; add one with `session: b`", "isolation")
        if self.persistence and not any(step.restart for step in self.persistence[:-1]):
            raise Misfit("`persistence` needs a `restart` step, and a step after it", "persistence")
        if self.tools.activated is not None and not self.activate:
            raise Misfit("this needs `activate` steps; without any, use `session`", "tools", "activated")
        if self.app == "sdk" and any(step.rpc for step in self.steps()):
            raise Misfit("an `rpc` step needs the web app; remove `app: sdk`", "app")
        return self

    def names(self) -> Iterator[tuple[str, str, tuple[str | int, ...]]]:
        yield "Plugin", self.plugin, ("plugin",)
        yield from (("Host", name, ("hosts", number)) for number, name in enumerate(self.hosts))
        if self.coexistence:
            yield "Plugin", self.coexistence.rival, ("coexistence", "rival")
        if self.trial:
            yield "Run", self.trial, ("trial",)

    def steps(self) -> Iterator[Step]:
        yield from (*self.activate, *self.calls, *self.isolation, *self.persistence)
        yield from self.bounds.steps if self.bounds else ()
        yield from (*self.coexistence.own, *self.coexistence.sibling) if self.coexistence else ()
