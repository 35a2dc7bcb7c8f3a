"""The rules that a Run must keep with the documents that it names."""

from collections.abc import Collection, Iterator

from dsheval.spec.base import Misfit
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.hints import listed, unknown
from dsheval.spec.model import Model
from dsheval.spec.plugin import Plugin, Track
from dsheval.spec.run import Control, Run
from dsheval.spec.setup import BASELINE, Setup
from dsheval.spec.task_rules import foreign_keys

_MEMORY_TRACKS: tuple[Track, ...] = ("passive", "guided", "session-reference")
_CONTROLS: dict[Control, str] = {"in-context": "memory", "closed-book": "search"}


def tracks_of(run: Run, protocol: str) -> tuple[Track, ...]:
    if protocol != "memory":
        return ("default",)
    return tuple(track for track in run.tracks if track in _MEMORY_TRACKS) or ("passive", "guided")


def against_benchmark(run: Run, benchmark: Benchmark) -> Iterator[Misfit]:
    protocol = benchmark.protocol
    yield from foreign_keys(run, protocol)
    for index, track in enumerate(run.tracks):
        if protocol == "memory" and track not in _MEMORY_TRACKS:
            message = f"the memory protocol has no {track} track, only: {listed(_MEMORY_TRACKS)}; remove it"
            yield Misfit(message, "tracks", index)
    for index, control in enumerate(run.controls):
        if _CONTROLS[control] != protocol:
            message = f"`{control}` is a control of the {_CONTROLS[control]} protocol, not of {protocol}; remove it"
            yield Misfit(message, "controls", index)
    plugins = set(run.plugins) - {BASELINE}
    for key, value in ("plugins", plugins), ("pluginsFrom", run.plugins_from), ("patches", run.patches):
        if value and protocol == "chat":
            yield Misfit(f"a chat run is a bare model call with no DSH, so it has no `{key}`; remove them", key)
    if run.tasks and not benchmark.dataset:
        ids = dict.fromkeys(task.id for task in benchmark.tasks)
        missing = [(index, name) for index, name in enumerate(run.tasks) if name not in ids]
        for count, (index, name) in enumerate(missing):
            yield Misfit(unknown("task", name, ids if count < 3 else ()), "tasks", index)


def against_model(run: Run, model: Model, key: str) -> Iterator[Misfit]:
    if key == "judge" and model.is_reference:
        yield Misfit("the reference model cannot judge; name a Model with a baseUrl, or remove `judge`", key)
    elif key == "model" and not model.is_reference and not run.budget:
        message = f"a Run that calls `{model.name}` needs a budget; add one, such as `budget: {{tokens: 2000000}}`"
        yield Misfit(message, key)


def doubts(run: Run, protocol: str) -> Iterator[Misfit]:
    """What may not be meant, but does not stop the Run."""
    if protocol != "memory" and set(run.tracks) - {"default"}:
        yield Misfit(f"the {protocol} protocol has one track, `default`, which is run in place of these", "tracks")
    if run.judge and not run.budget:
        yield Misfit("nothing limits the judge's tokens; add a budget, such as `budget: {tokens: 200000}`", "judge")


def own_tracks(plugin: Plugin, tracks: Collection[Track]) -> tuple[Track, ...]:
    return tuple(track for track in tracks if not plugin.tracks or track in plugin.tracks)


def why_not(plugin: Plugin, tracks: Collection[Track], on_reference: bool) -> str | None:
    """Why a plugin cannot be measured on these tracks, if it cannot."""
    own = own_tracks(plugin, tracks)
    if not own:
        return (
            f"`{plugin.name}` runs only on the tracks {listed(plugin.tracks)}, and the Run has {listed(tracks)}; "
            "add one of its tracks to the Run, or remove the plugin"
        )
    if "guided" in own and on_reference and not (plugin.reference and plugin.reference.save):
        return (
            f"on the guided track the reference model must be told which tool of `{plugin.name}` saves a fact; give "
            """the Plugin `reference: {save: {tool: NAME, args: '{"text": "$text"}'}}`, or use a real model"""
        )
    return None


def against_gates(setup: Setup) -> Iterator[Misfit]:
    """Checked as the Run was written: a choice of plugins on the command line may leave a gate's condition out."""
    tracks = {condition.name: condition.tracks for condition in setup.conditions}
    for index, gate in enumerate(setup.run.gates):
        for key, name in ("condition", gate.condition), ("noWorseThan", gate.no_worse_than):
            if name and name not in tracks:
                yield Misfit(unknown("condition", name, tracks), "gates", index, key)
        possible = tracks.get(gate.condition or BASELINE, tracks[BASELINE])
        if gate.track and gate.track not in possible:
            message = f"the {gate.track} track is not run for this gate's condition, only: {listed(possible)}"
            yield Misfit(message, "gates", index, "track")


def shared_keys(plugin: Plugin, models: Collection[Model]) -> Iterator[Misfit]:
    for index, variable in enumerate(plugin.required_env):
        for model in models:
            if variable == model.api_key_env:
                yield Misfit(
                    f"{variable} is the key of the Model `{model.name}`, and a model's key never enters a sandbox; "
                    f"give `{plugin.name}` a key of its own, in another variable",
                    "requiredEnv",
                    index,
                )
