"""A Run's names to a Setup."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.base import Document
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.model import Model
from dsheval.spec.plugin import Host, Patch, Plugin, Track
from dsheval.spec.run import Run
from dsheval.spec.setup import BASELINE, CONTROL_NAMES, Condition, Rows, Setup
from dsheval.spec.yaml import Key

if TYPE_CHECKING:
    from dsheval.spec.project import Project

D = TypeVar("D", bound=Document)


class _Resolver:
    def __init__(self, project: "Project") -> None:
        self.project = project
        self.problems: list[Problem] = []

    def named(self, cls: type[D], name: str, by: Document, *at: Key) -> D | None:
        try:
            return self.project.named(cls, name, by=by, at=at)
        except BadInput as error:
            self.problems.extend(error.problems)
            return None

    def patches(self, owner: Run | Plugin) -> Iterator[Rows]:
        for index, name in enumerate(owner.patches):
            if patch := self.named(Patch, name, owner, "patches", index):
                written = self.project.written(patch)
                yield Rows(patch, written.node.at("rows").text_place if written else Place(self.project.file))

    def plugins(self, run: Run) -> list[Plugin]:
        found = [self.named(Plugin, name, run, "plugins", index) for index, name in enumerate(run.plugins)]
        return [plugin for plugin in found if plugin]

    def conditions(self, run: Run, tracks: tuple[Track, ...]) -> tuple[Condition, ...]:
        shared = tuple(self.patches(run))
        plugins = [
            Condition(
                plugin.name,
                tuple(track for track in tracks if not plugin.tracks or track in plugin.tracks),
                (*shared, *self.patches(plugin)),
                plugin,
            )
            for plugin in self.plugins(run)
        ]
        used = tuple(track for track in tracks if any(track in plugin.tracks for plugin in plugins)) or tracks
        controls = [Condition(CONTROL_NAMES[control], used, shared, control=control) for control in run.controls]
        return (Condition(BASELINE, used, shared), *controls, *plugins)


def resolve(project: "Project", run: Run) -> Setup:
    resolver = _Resolver(project)
    benchmark = resolver.named(Benchmark, run.benchmark, run, "benchmark")
    host = resolver.named(Host, run.host, run, "host")
    model = resolver.named(Model, run.model, run, "model")
    judge = resolver.named(Model, run.judge, run, "judge") if run.judge else None
    usual: tuple[Track, ...] = ("default",) if benchmark and benchmark.protocol != "memory" else ("passive", "guided")
    conditions = resolver.conditions(run, run.tracks or usual)
    if resolver.problems or not (benchmark and host and model):
        raise BadInput(*resolver.problems)
    return Setup(project.file, run, benchmark, host, model, judge, conditions)
