"""Plugins, the patches that configure them, and the DSH they run on."""

import re
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import field_validator

from dsheval.spec.base import Document, Misfit, Name, Part, Text
from dsheval.spec.hints import nearest
from dsheval.spec.source import Source
from dsheval.spec.values import HostPattern, JsonObject, PluginVariable, Repository
from dsheval.spec.web import WebPlugin

Track = Literal["passive", "guided", "session-reference", "default"]

_CONDITIONS = ("c0", "c1", "ceiling")
_ROW_KEYS = ("id", "insert", "name", "config", "group", "disabled", "inject", "intercept", "isolate")


class ToolUse(Part):
    """One call of a plugin's tool."""

    tool: Text
    """The tool's name."""
    args: JsonObject = "{}"
    """A JSON object, in quotes. In its strings `$text` stands for the user's message, and `$quote` for the part of
    it in quotation marks, such as what to forget (for all of it, if there is none)."""


class Reference(Part):
    """The tools that the reference model calls."""

    save: ToolUse | None = None
    """Stores a fact. The guided track needs it."""
    recall: ToolUse | None = None
    """Looks a fact up. Leave it out if the plugin adds its memories to the context by itself."""
    forget: ToolUse | None = None
    """Removes a fact."""
    search: ToolUse | None = None
    """Searches the web, in place of DSH's `web_search`."""
    fetch: ToolUse | None = None
    """Reads a page, in place of DSH's `web_fetch`."""


class RemoteState(Part):
    """Declares that the plugin keeps its memory outside the sandbox."""

    namespace_env: PluginVariable | None = None
    """The variable that receives a fresh namespace for each trial. Without one, results are not ranked."""


class Plugin(Document, WebPlugin):
    """A DSH plugin: where it comes from, and all that it is given."""

    kind: Literal["Plugin"] = "Plugin"
    source: Source
    """Where its code comes from."""
    companions: tuple[Source, ...] = ()
    """Further DSH bundles that are installed and loaded before this one."""
    repository: Repository | None = None
    """`owner/name` on GitHub, by which a rankings file selects it."""
    required_env: tuple[PluginVariable, ...] = ()
    """The only variables of the user's that it receives."""
    env: dict[PluginVariable, str] = {}
    """Literal variables."""
    network: tuple[HostPattern, ...] = ()
    """The only hosts that it may reach: `host`, `host:port` or `*.domain`."""
    patches: tuple[Name, ...] = ()
    """The Patches that configure it, in order."""
    tracks: tuple[Track, ...] = ()
    """The tracks that it runs on; all of the Run's if empty."""
    allow_scripts: tuple[Text, ...] = ()
    """The packages whose build scripts may run, offline, in the sandbox."""
    skip_scripts: tuple[Text, ...] = ()
    """The packages that are installed without their build scripts."""
    packages: tuple[Text, ...] = ()
    """Further conda-forge packages for its root file system."""
    allow_host_version: bool = False
    """Load it on a DSH version outside its declared range. Shown in the results."""
    remote_state: RemoteState | None = None
    """Say so if it keeps its memory outside the sandbox."""
    reference: Reference | None = None
    """The tools that the reference model calls. A real model does not see this."""

    def names(self) -> Iterator[tuple[str, str, tuple[str | int, ...]]]:
        return (("Patch", name, ("patches", index)) for index, name in enumerate(self.patches))

    def misfits(self) -> Iterator[Misfit]:
        if self.name.casefold() in _CONDITIONS:
            yield Misfit("C0, C1 and ceiling are the names of the controls; give the plugin another name", "name")
        for name in self.env.keys() & self.required_env:
            yield Misfit(f"{name} is in both `env` and `requiredEnv`; keep one", "env", name)
        for index, package in enumerate(self.packages):
            if re.search(r"[:/\[]", package):
                message = "packages come from conda-forge alone; give a name and a version, as in `python 3.12.*`"
                yield Misfit(message, "packages", index)
        for key, packages in ("allowScripts", self.allow_scripts), ("skipScripts", self.skip_scripts):
            for index, package in enumerate(packages):
                if "*" in package:
                    yield Misfit("name each package, with no *", key, index)
                elif key == "skipScripts" and package in self.allow_scripts:
                    yield Misfit(f"`{package}` is in both `allowScripts` and `skipScripts`; keep one", key, index)


class Patch(Document):
    """Changes to DSH's configuration."""

    kind: Literal["Patch"] = "Patch"
    rows: Text
    """DSH patch rows, as text under `rows: |`. They are evaluated only inside the sandbox."""

    @field_validator("rows", mode="before")
    @classmethod
    def _text(cls, rows: Any) -> Any:
        if not isinstance(rows, str):
            raise ValueError("rows are passed to DSH as text; write `rows: |` and indent them below it")
        return rows

    def misfits(self) -> Iterator[Misfit]:
        from dsheval.spec.yaml import YamlError, read_foreign_all

        try:
            documents = read_foreign_all(self.rows)
        except YamlError as error:
            yield Misfit(error.message, "rows", line=error.line)
            return
        if len(documents) != 1 or not isinstance(documents[0], list):
            yield Misfit("`rows` must be one YAML list; start each row with `- id: ROW` or `- insert:`", "rows", line=1)
            return
        for number, row in enumerate(documents[0], 1):
            if fault := _row_fault(row):
                yield Misfit(f"row {number} {fault}", "rows", line=1)


def _row_fault(row: Any) -> str | None:
    if not isinstance(row, dict) or not (row.get("id") or "insert" in row):
        return "needs `id: ROW` or `insert:`"
    for key in row:
        # DSH takes any key and ignores those that it does not know.
        if key not in _ROW_KEYS and (near := nearest(key, _ROW_KEYS)):
            return f"has the key `{key}`; did you mean `{near}`?"
    inserted = row.get("insert", [])
    if not isinstance(inserted, list) or not all(isinstance(new, dict) and new.get("name") for new in inserted):
        return "must insert a list of rows, each with a `name`"
    return None


class Host(Document):
    """A version of DSH."""

    kind: Literal["Host"] = "Host"
    version: Text
    """An exact version of the `deepseek-harness-runtime-bin` package."""

    @field_validator("version")
    @classmethod
    def _exact(cls, version: str) -> str:
        if not re.fullmatch(r"\d+\.\d+\.\d+((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?", version, re.ASCII):
            raise ValueError(f"`{version}` is not pinned; give one exact version as pip spells it, such as 0.1.5rc1")
        return version
