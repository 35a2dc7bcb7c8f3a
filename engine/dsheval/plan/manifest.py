"""The manifest of a compiled Run."""

from collections.abc import Iterable, Mapping, Sequence

from dsheval import __version__
from dsheval.plan.inputs import Pins, Placement, needs_of
from dsheval.protocols import protocol_named
from dsheval.protocols.base import TaskSet
from dsheval.records.manifest import ConditionInfo, Manifest, Origin, PlannedTrial
from dsheval.sources.wants import Want, plugin_of
from dsheval.spec.setup import Condition, Setup


def describe(
    setup: Setup,
    pins: Pins,
    placement: Placement,
    tasks: TaskSet,
    preparation: Mapping[str, Iterable[str]],
    trials: Sequence[PlannedTrial],
) -> Manifest:
    run, benchmark, dataset = setup.run, setup.benchmark, setup.benchmark.dataset
    return Manifest(
        run=run.name,
        benchmark=benchmark.name,
        description=benchmark.description,
        protocol=benchmark.protocol,
        batch=placement.batch,
        sandbox=placement.sandbox,
        model=setup.model.model,
        reference=setup.model.is_reference,
        judge=setup.judge.model if setup.judge else None,
        prices=setup.model.prices,
        budget=run.budget.tokens if run.budget else None,
        seed=run.seed,
        repeats=run.repeats,
        settle_seconds=run.settle_seconds,
        ranking=benchmark.ranking,
        gates=run.gates,
        settings=protocol_named(benchmark.protocol).settings(setup),
        left_out=tasks.left_out,
        credit=f"{dataset.credit} ({dataset.licence})" if dataset else "",
        version=__version__,
        origins=tuple(origin for want in pins.entries if (origin := _origin(want, pins))),
        conditions=tuple(_info(setup, condition, pins, preparation[condition.name]) for condition in setup.conditions),
        trials=tuple(trials),
    )


def _origin(want: Want, pins: Pins) -> Origin | None:
    entry = pins.entries.get(want)
    return Origin(role=want.role, name=want.name, version=entry.version, digest=entry.digest) if entry else None


def _info(setup: Setup, condition: Condition, pins: Pins, steps: Iterable[str]) -> ConditionInfo:
    plugin = condition.plugin
    return ConditionInfo(
        name=condition.name,
        role="plugin" if plugin else "control" if condition.control else "baseline",
        tracks=condition.tracks,
        description=plugin.description if plugin else "",
        repository=plugin.repository if plugin else None,
        origin=_origin(plugin_of(plugin), pins) if plugin else None,
        patches=tuple(rows.patch.name for rows in condition.patches),
        isolated=not (plugin and plugin.remote_state and not plugin.remote_state.namespace_env),
        allow_host_version=bool(plugin and plugin.allow_host_version),
        steps=tuple(steps),
        fault=next((pins.faults[want] for want in needs_of(setup, condition) if want in pins.faults), ""),
    )
