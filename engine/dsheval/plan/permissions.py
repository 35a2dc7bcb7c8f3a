"""Everything that a Run would be allowed: each key, each host and each build script."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dsheval.protocols import protocol_named
from dsheval.spec.model import Model
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.source import Source
from dsheval.text import one_line


@dataclass(frozen=True)
class Permission:
    kind: Literal["model", "key", "host", "file", "source", "script"]
    subject: str  # the model, variable, host, path or package
    to: str  # the address or plugin that gets it

    def __str__(self) -> str:
        return {
            "model": f"the tasks and answers go to {self.subject} at {self.to}",
            "key": f"your variable {self.subject} goes to {self.to}",
            "host": f"{self.to} may reach {self.subject}",
            "file": f"{self.subject} is read for {self.to}",
            "source": f"{self.subject} is downloaded for {self.to}",
            "script": f"the build scripts of {self.subject} run offline, in the sandbox, for {self.to}",
        }[self.kind]


def permissions(setup: Setup) -> list[Permission]:
    protocol = protocol_named(setup.benchmark.protocol)
    browsing = [c for c in setup.conditions if any(protocol.preset(setup, c, track).web for track in c.tracks)]
    live = browsing if browsing and protocol.stand_in(setup) is None else []
    found = [*_of_model(setup.model, search=bool(live)), *(_of_model(setup.judge) if setup.judge else ())]
    found += [Permission("host", "any public address", condition.name) for condition in live]
    found += [Permission("host", origin, "the gateway") for origin in setup.run.allow_origins]
    found += [permission for condition in setup.conditions for permission in _of_plugin(condition)]
    benchmark = setup.benchmark
    found += _of_files((benchmark.tasks_from, benchmark.corpus, setup.run.private_tasks), "the tasks")
    found += _of_source(benchmark.dataset.source, "the tasks") if benchmark.dataset else ()
    # What asks for consent comes last, next to the question.
    return sorted(dict.fromkeys(found), key=lambda permission: needs_consent([permission]))


def needs_consent(granted: list[Permission]) -> bool:
    return any(permission.kind in ("model", "key", "host") for permission in granted)


def _of_model(model: Model, *, search: bool = False) -> Iterator[Permission]:
    if model.is_reference:
        return
    for url in filter(None, (model.base_url, search and model.search_url)):
        yield Permission("model", one_line(model.model, 60), str(url))
        if model.api_key_env:
            yield Permission("key", model.api_key_env, str(url))


def _of_plugin(condition: Condition) -> Iterator[Permission]:
    if plugin := condition.plugin:
        to = f"the plugin {plugin.name}"
        yield from (Permission("key", variable, to) for variable in plugin.required_env)
        yield from (Permission("host", host, to) for host in plugin.network)
        yield from (Permission("script", package, to) for package in plugin.allow_scripts)
        for source in (*plugin.companions, plugin.source):
            yield from _of_source(source, to)


def _of_source(source: Source, to: str) -> Iterator[Permission]:
    remote = {"npm:": source.npm, "github:": source.github, "": source.url}
    yield from (Permission("source", prefix + name, to) for prefix, name in remote.items() if name)
    yield from _of_files((source.path, *source.diffs), to)


def _of_files(paths: Iterable[Path | None], to: str) -> Iterator[Permission]:
    """By their real names: a link in someone else's folder could stand for any file of the user's."""
    return (Permission("file", str(path.resolve()), to) for path in paths if path)
