"""Plugins, the patches that configure them, and the DSH they run on."""

from typing import Literal

from dsheval.spec.base import Document, Name, Part, Text, Variable
from dsheval.spec.source import Source
from dsheval.spec.web import WebPlugin

Track = Literal["passive", "guided", "session-reference", "default"]


class ToolUse(Part):
    tool: Text
    args: Text = "{}"
    """A JSON object; `$text` in its strings stands for the user's message."""


class Reference(Part):
    """The tools that the reference model calls."""

    save: ToolUse | None = None
    recall: ToolUse | None = None
    forget: ToolUse | None = None
    search: ToolUse | None = None
    fetch: ToolUse | None = None


class RemoteState(Part):
    """Declares that the plugin keeps its memory outside the sandbox."""

    namespace_env: Variable | None = None
    """The variable that receives a fresh namespace for each trial. Without one, results are not ranked."""


class Plugin(Document, WebPlugin):
    kind: Literal["Plugin"] = "Plugin"
    source: Source
    companions: tuple[Source, ...] = ()
    """Further DSH bundles that are installed and loaded before this one."""
    repository: str | None = None
    """`owner/name` on GitHub, by which a rankings file selects it."""
    required_env: tuple[Variable, ...] = ()
    """The only variables of the user's that it receives."""
    env: dict[Variable, str] = {}
    """Literal variables."""
    network: tuple[str, ...] = ()
    """The only hosts that it may reach: `host`, `host:port` or `*.domain`."""
    patches: tuple[Name, ...] = ()
    tracks: tuple[Track, ...] = ()
    """The tracks that it runs on; all of the Run's if empty."""
    allow_scripts: tuple[str, ...] = ()
    """The packages whose build scripts may run, offline, in the sandbox."""
    packages: tuple[str, ...] = ()
    """Further conda-forge packages for its root file system."""
    allow_host_version: bool = False
    """Load it on a DSH version outside its declared range. Shown in the results."""
    remote_state: RemoteState | None = None
    reference: Reference | None = None


class Patch(Document):
    kind: Literal["Patch"] = "Patch"
    rows: Text
    """DSH patch rows, as text. They are evaluated only inside the sandbox."""


class Host(Document):
    kind: Literal["Host"] = "Host"
    version: Text
    """An exact version of the `deepseek-harness-runtime-bin` package."""
