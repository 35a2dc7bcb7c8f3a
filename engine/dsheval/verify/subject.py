"""What `dsheval verify` was pointed at, with every name resolved."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.conformance import Conformance
from dsheval.spec.kinds import shipped_files
from dsheval.spec.load import Project, all_shipped, load, shipped
from dsheval.spec.plugin import Host, Patch, Plugin
from dsheval.spec.run import Run
from dsheval.spec.setup import Setup
from dsheval.spec.source import Source

_NAME = "candidate"
_FORMS = "give a folder, a tarball, npm:name@version, or a spec file with a Conformance"


@dataclass(frozen=True)
class Configured:
    plugin: Plugin
    patches: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subject:
    spec: Conformance
    own: Configured
    hosts: tuple[Host, ...]  # those to try
    known: tuple[Host, ...]  # those and the shipped ones
    file: Path | None = None
    rival: Configured | None = None
    trial: Setup | None = None

    @property
    def plugin(self) -> Plugin:
        return self.own.plugin

    @property
    def folder(self) -> Path | None:
        """The source, if it is still to be packed."""
        path = self.plugin.source.path
        return path if path and path.is_dir() else None

    @property
    def title(self) -> str:
        source = self.plugin.source
        return f"npm:{source.npm}" if source.npm else Path(source.path or str(source.url).partition("?")[0]).name


def resolve(text: str, spec_file: Path | None, name: str | None, hosts: Sequence[str]) -> Subject:
    """With `spec_file`, its Conformance is applied to the release that `text` names."""
    if as_spec := _spec_file(text):
        if spec_file:
            raise BadInput("--spec applies a Conformance to a folder, a tarball or npm:name@version, not to a spec")
        return _of_spec(load(as_spec), name, None, hosts)
    source = _source(text)
    if spec_file:
        return _of_spec(load(_spec_file(str(spec_file)) or spec_file), name, source, hosts)
    if name:
        raise BadInput("--conformance chooses among the documents of a spec file; name that file with --spec")
    chosen = [shipped(Host, host) for host in hosts]
    return Subject(
        Conformance(name=_NAME, plugin=_NAME), Configured(Plugin(name=_NAME, source=source)), *_hosts(chosen)
    )


def _spec_file(text: str) -> Path | None:
    path = Path(text)
    if path.suffix.lower() in (".yaml", ".yml") and not path.is_dir():
        return path
    return None if path.exists() else shipped_files("Conformance").get(text)


def _source(text: str) -> Source:
    if text.startswith("npm:"):
        try:
            return Source(npm=text.removeprefix("npm:"))
        except ValidationError as error:
            raise BadInput(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    path = Path(text).resolve()
    if not text or not (path.is_file() or path.is_dir()):
        hint = f"did you mean npm:{text}?" if "@" in text[1:] and ":" not in text else _FORMS
        raise BadInput(Problem(f"no such file or folder; {hint}", Place(Path(text))))
    if path.is_dir() and not (path / "package.json").is_file():
        raise BadInput(Problem(f"this folder holds no package.json; {_FORMS}", Place(Path(text))))
    return Source(path=path)


def _hosts(chosen: Sequence[Host]) -> tuple[tuple[Host, ...], tuple[Host, ...]]:
    tried = {host.name: host for host in chosen or all_shipped(Host)}
    return tuple(tried.values()), tuple(({host.name: host for host in all_shipped(Host)} | tried).values())


def _of_spec(project: Project, name: str | None, source: Source | None, hosts: Sequence[str]) -> Subject:
    spec = project.only(Conformance, name)

    def configured(plugin_name: str, instead: Source | None = None) -> Configured:
        plugin = project.named(Plugin, plugin_name, by=spec)
        patches = tuple(project.named(Patch, patch, by=plugin).rows for patch in plugin.patches)
        return Configured(plugin.model_copy(update={"source": instead}) if instead else plugin, patches)

    own = configured(spec.plugin, source)
    if own.plugin.source.github or own.plugin.source.diffs or own.plugin.source.folder:
        advice = "a release is verified as it is packed, with no `github`, `folder` or `diffs`; use a checkout's `path`"
        raise BadInput(Problem(advice, project.place(own.plugin, "source")))
    for path, key in ((spec.workspace, ("workspace",)), (spec.package.tree, ("package", "tree"))):
        if path and not path.is_dir():
            raise BadInput(Problem(f"{path.name} is not a folder", project.place(spec, *key)))
    trial = project.named(Run, spec.trial, by=spec) if spec.trial else None
    return Subject(
        spec,
        own,
        *_hosts([project.named(Host, host, by=spec) for host in hosts or spec.hosts]),
        file=project.file,
        rival=configured(spec.coexistence.rival) if spec.coexistence else None,
        trial=project.setup_of(trial.model_copy(update={"plugins": (spec.plugin,), "plugins_from": None}))
        if trial
        else None,
    )
