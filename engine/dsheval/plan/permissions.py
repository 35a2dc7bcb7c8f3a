"""Everything that a Run would be allowed: each key, each host and each build script."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dsheval.protocols import protocol_named
from dsheval.spec.model import Model
from dsheval.spec.setup import Condition, Setup


@dataclass(frozen=True)
class Permission:
    kind: Literal["model", "key", "host", "file", "script"]
    subject: str  # the model, variable, host, path or package
    to: str  # the address or plugin that gets it

    def __str__(self) -> str:
        return {
            "model": f"the tasks and answers go to {self.subject} at {self.to}",
            "key": f"your variable {self.subject} goes to {self.to}",
            "host": f"{self.to} may reach {self.subject}",
            "file": f"{self.subject} is read for {self.to}",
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
    dataset = setup.benchmark.dataset
    for path in filter(None, (setup.benchmark.tasks_from, dataset and dataset.source.path)):
        found.append(Permission("file", str(path), "the tasks"))
    return list(dict.fromkeys(found))


def needs_consent(granted: list[Permission]) -> bool:
    return any(permission.kind in ("model", "key", "host") for permission in granted)


def _of_model(model: Model, *, search: bool = False) -> Iterator[Permission]:
    if model.is_reference:
        return
    for url in filter(None, (model.base_url, search and model.search_url)):
        yield Permission("model", model.model, str(url))
        if model.api_key_env:
            yield Permission("key", model.api_key_env, str(url))


def _of_plugin(condition: Condition) -> Iterator[Permission]:
    if plugin := condition.plugin:
        to = f"the plugin {plugin.name}"
        yield from (Permission("key", variable, to) for variable in plugin.required_env)
        yield from (Permission("host", host, to) for host in plugin.network)
        yield from (Permission("script", package, to) for package in plugin.allow_scripts)
        for source in (*plugin.companions, plugin.source):
            yield from (Permission("file", str(path), to) for path in (source.path, *source.diffs) if path)
