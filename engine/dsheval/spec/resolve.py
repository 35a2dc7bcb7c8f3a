"""A Run's names to a Setup."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec import run_rules
from dsheval.spec.base import Document, Misfit
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.model import Model
from dsheval.spec.plugin import Host, Patch, Plugin, Track
from dsheval.spec.run import Run
from dsheval.spec.setup import BASELINE, CONTROL_NAMES, Condition, Rows, Setup
from dsheval.spec.web import WebPlugin
from dsheval.spec.yaml import Key

if TYPE_CHECKING:
    from dsheval.spec.project import Project

D = TypeVar("D", bound=Document)


def _serves_web(plugin: Plugin) -> bool:
    """A catalog entry shows by its tracks, or else by its other keys, which protocols it is for."""
    if plugin.tracks:
        return "default" in plugin.tracks
    tools = plugin.reference and (plugin.reference.search or plugin.reference.fetch)
    return bool(tools or plugin.model_fields_set & WebPlugin.model_fields.keys())


class Resolver:
    """Goes on after a problem, so that all are reported at once."""

    def __init__(self, project: "Project", run: Run) -> None:
        self.project, self.run = project, run
        self.problems: list[Problem] = []
        self.passive_only: set[str] = set()

    def setup(self) -> Setup:
        run = self.run
        benchmark = self.named(Benchmark, run.benchmark, run, "benchmark")
        host = self.named(Host, run.host, run, "host")
        model = self.model(run.model, "model")
        judge = self.model(run.judge, "judge") if run.judge else None
        tracks: tuple[Track, ...] = ()
        if benchmark:
            self.report(run, run_rules.against_benchmark(run, benchmark))
            self.warn(run_rules.doubts(run, benchmark.protocol))
            tracks = run_rules.tracks_of(run, benchmark.protocol)
        with_plugins = not benchmark or benchmark.protocol != "chat"
        plugins = self.plugins(tracks, bool(model and model.is_reference)) if with_plugins else []
        conditions = self.conditions(tracks, plugins)
        if self.problems or not (benchmark and host and model):
            raise BadInput(*dict.fromkeys(self.problems))
        return Setup(self.project.file, run, benchmark, host, model, judge, conditions)

    def named(self, cls: type[D], name: str, by: Document, *at: Key) -> D | None:
        try:
            return self.project.named(cls, name, by=by, at=at)
        except BadInput as error:
            self.problems.extend(error.problems)
            return None

    def report(self, document: Document, misfits: Iterable[Misfit]) -> None:
        self.problems.extend(self.project.problems(document, misfits))

    def warn(self, misfits: Iterable[Misfit]) -> None:
        self.project.library.warnings.extend(self.project.problems(self.run, misfits))

    def model(self, name: str, key: str) -> Model | None:
        if model := self.named(Model, name, self.run, key):
            self.report(self.run, run_rules.against_model(self.run, model, key))
        return model

    def conditions(self, tracks: tuple[Track, ...], chosen: list[Plugin]) -> tuple[Condition, ...]:
        shared = tuple(self.patches(self.run))
        plugins = []
        for plugin in chosen:
            self.report(plugin, run_rules.shared_keys(plugin, self.project.library.models()))
            own = ("passive",) if plugin.name in self.passive_only else run_rules.own_tracks(plugin, tracks)
            plugins.append(Condition(plugin.name, own, (*shared, *self.patches(plugin)), plugin))
        used = tuple(track for track in tracks if any(track in plugin.tracks for plugin in plugins)) or tracks
        controls = [Condition(CONTROL_NAMES[control], used, shared, control=control) for control in self.run.controls]
        return (Condition(BASELINE, used, shared), *controls, *plugins)

    def patches(self, owner: Run | Plugin) -> Iterator[Rows]:
        for index, name in enumerate(owner.patches):
            if patch := self.named(Patch, name, owner, "patches", index):
                written = self.project.written(patch)
                yield Rows(patch, written.node.at("rows").text_place() if written else Place(self.project.file))

    def plugins(self, tracks: tuple[Track, ...], on_reference: bool) -> list[Plugin]:
        chosen = {}
        for index, name in enumerate(self.run.plugins):
            if name != BASELINE and (plugin := self.named(Plugin, name, self.run, "plugins", index)):
                chosen[name] = plugin
                if not (tracks and (reason := run_rules.why_not(plugin, tracks, on_reference))):
                    continue
                if not self.run.tracks and "passive" in run_rules.own_tracks(plugin, tracks):
                    # The guided track was only a default.
                    self.passive_only.add(name)
                    self.warn([Misfit(f"`{name}` takes only the passive track: {reason}", "plugins", index)])
                else:
                    self.report(self.run, [Misfit(reason, "plugins", index)])
        if self.run.plugins_from and tracks:
            for plugin in self.ranked(self.run.plugins_from, tracks, on_reference):
                chosen.setdefault(plugin.name, plugin)
        return list(chosen.values())

    def ranked(self, path: Path, tracks: tuple[Track, ...], on_reference: bool) -> list[Plugin]:
        from dsheval.spec import rankings

        try:
            order = {name: rank for rank, name in enumerate(rankings.read(path).plugins())}
        except BadInput as error:
            self.problems.extend(error.problems)
            return []
        selected = []
        for name in self.project.known(Plugin, by=self.run):
            plugin = self.named(Plugin, name, self.run, "pluginsFrom")
            if plugin and (plugin.repository or "").lower() in order and _serves_web(plugin) == ("default" in tracks):
                if reason := run_rules.why_not(plugin, tracks, on_reference):
                    self.warn([Misfit(f"`{name}` is left out: {reason}", "pluginsFrom")])
                else:
                    selected.append(plugin)
        if not selected:
            message = "the rankings file selects no plugin that can take this Run; give a Plugin its `repository`"
            self.report(self.run, [Misfit(message, "pluginsFrom")])
        return sorted(selected, key=lambda plugin: order[(plugin.repository or "").lower()])
