"""A Run as a step graph. A key hashes all that its step reads, so what has not changed is never done again."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Literal

from dsheval.digest import digest_of, joined_digest
from dsheval.errors import BadInput, Place, Problem
from dsheval.host.preset import Move
from dsheval.plan.graph import Graph, Step
from dsheval.plan.inputs import Pins, Placement, condition_identity, model_identity, needs_of
from dsheval.plan.manifest import describe
from dsheval.plan.work import Admit, Assess, Part, Play
from dsheval.protocols import protocol_named
from dsheval.protocols.base import JUDGED_STAGES, Stage, TaskSet
from dsheval.records.manifest import Manifest, PlannedTrial
from dsheval.spec.setup import Condition, Setup
from dsheval.spec.task import Limits, Task

PLAY_VERSION = 1
"""Raise it whenever DSH would be configured or driven in a way that could change an answer."""
MAX_TRIALS = 1_000_000
_PHASES = {"start": 0, "": 1, "end": 2}


@dataclass(frozen=True)
class Plan:
    graph: Graph
    manifest: Manifest


@dataclass(frozen=True)
class _Arm:
    """A condition on one track, in one place of the batch."""

    stage: Admit
    track: str
    cohort: int
    bracket: Literal["", "start", "end"]
    key: str
    needs: tuple[str, ...]  # empty if the condition cannot run


@dataclass(frozen=True)
class _Scored:
    """What a task brings to its keys, worked out once for all its trials."""

    task: Task
    limits: Limits
    limits_key: str
    stages: tuple[tuple[Stage, str], ...]
    key: str


def compile_run(setup: Setup, pins: Pins, tasks: TaskSet, placement: Placement, cohorts: Mapping[str, int]) -> Plan:
    compiler = _Compiler(setup, pins, placement)
    arms = list(compiler.arms(cohorts))
    if (count := len(arms) * len(tasks.tasks) * setup.run.repeats) > MAX_TRIALS:
        message = f"the Run has {count:,} trials, and the limit is {MAX_TRIALS:,}; set `sample` or lower `repeats`"
        raise BadInput(Problem(message, Place(setup.file)))
    # Conditions take turns, so that a provider's slow hour falls on all of them alike.
    trials = [trial for task in tasks.tasks for trial in compiler.trials(task, arms)]
    return Plan(compiler.graph, describe(setup, pins, placement, tasks, compiler.preparation, trials))


class _Compiler:
    def __init__(self, setup: Setup, pins: Pins, placement: Placement) -> None:
        self.graph = Graph()
        self.preparation: dict[str, dict[str, None]] = {condition.name: {} for condition in setup.conditions}
        self._setup, self._pins, self._placement = setup, pins, placement
        self._protocol = protocol_named(setup.benchmark.protocol)
        self._chat = setup.benchmark.protocol == "chat"
        self._identities = {c.name: condition_identity(setup, c, pins) for c in setup.conditions}
        self._digests: dict[tuple[Move, ...], str] = {}
        self._limit_keys: dict[Limits, str] = {}
        self._judge = model_identity(setup.judge) if setup.judge else ""
        unread = {"name", "description", "include", "tasks", "tasks_from", "dataset", "ranking"}
        settings = [setup.benchmark.stated(without=unread), self._protocol.settings(setup)]
        self._scoring = digest_of(self._protocol.scoring_version, settings, bool(setup.judge))

    def arms(self, cohorts: Mapping[str, int]) -> Iterator[_Arm]:
        baseline, *others = self._setup.conditions
        if self._protocol.brackets:
            random.Random(f"{self._setup.run.seed} {self._placement.batch}").shuffle(others)
        for track in baseline.tracks:
            if self._protocol.brackets:
                yield self._arm(baseline, track, 1, "start")
            else:
                in_use = {cohorts.get(condition.name, 1) for condition in others or [baseline]}
                yield from (self._arm(baseline, track, cohort, "") for cohort in sorted(in_use))
            yield from (self._arm(c, track, cohorts.get(c.name, 1), "") for c in others if track in c.tracks)
            if self._protocol.brackets and others:
                yield self._arm(baseline, track, 1, "end")

    def trials(self, task: Task, arms: list[_Arm]) -> Iterator[PlannedTrial]:
        scored = self._scored(task)
        scripts = dict.fromkeys((arm.track, arm.stage.condition.control) for arm in arms)
        parts = {key: self._split(self._protocol.script(self._setup, task, *key)) for key in scripts}
        for repeat in range(1, self._setup.run.repeats + 1):
            for arm in arms:
                condition = arm.stage.condition
                runnable = self._chat or arm.needs
                segments = self._segments(arm, scored, repeat, parts[arm.track, condition.control]) if runnable else ()
                stages, score = self._assessment(arm, scored, segments) if runnable else ({}, "")
                yield PlannedTrial(
                    condition=condition.name,
                    track=arm.track,
                    task=task.id,
                    repeat=repeat,
                    bracket=arm.bracket,
                    cohort=arm.cohort,
                    category=task.category,
                    group=task.group,
                    apart=task.apart,
                    origin=task.origin,
                    segments=segments,
                    stages=stages,
                    score=score,
                )

    def _arm(self, condition: Condition, track: str, cohort: int, bracket: Literal["", "start", "end"]) -> _Arm:
        setup, protocol = self._setup, self._protocol
        stage = Admit(condition, protocol.preset(setup, condition, track))
        api = None if setup.model.is_reference else setup.model.api
        booted = digest_of(
            PLAY_VERSION, self._identities[condition.name], asdict(stage.preset), api, self._placement.sandbox
        )
        played = [
            model_identity(setup.model),
            protocol.reference_version if setup.model.is_reference else None,
            protocol.play_inputs(setup, condition),
            setup.run.settle_seconds,
            setup.run.allow_origins,
        ]
        # The closing C0 must come after every condition, so a new condition gets a new one.
        enclosed = sorted(self._identities.values()) if bracket == "end" else None
        key = digest_of(booted, played, track, self._placement.batch, cohort, bracket, enclosed)
        return _Arm(stage, track, cohort, bracket, key, self._prepare(stage, booted))

    def _prepare(self, stage: Admit, booted: str) -> tuple[str, ...]:
        name, wants = stage.condition.name, needs_of(self._setup, stage.condition)
        if not wants or any(want in self._pins.faults for want in wants):
            return ()
        fetches = tuple(
            self.graph.add(
                Step(digest_of("fetch", self._pins.digest(want)), "fetch", want, lane="fetch", transient=True)
            )
            for want in wants
        )
        admission = self.graph.add(Step(booted, "admit", stage, fetches, lane="trial", condition=name))
        self.preparation[name] |= dict.fromkeys((*fetches, admission))
        return (*fetches, admission)

    def _scored(self, task: Task) -> _Scored:
        limits = self._protocol.limits(self._setup.benchmark, task)
        if limits not in self._limit_keys:
            self._limit_keys[limits] = digest_of(limits.stated())
        stages = tuple(
            (stage, digest_of(stage.name, stage.inputs, self._judge if stage.name in JUDGED_STAGES else ""))
            for stage in self._protocol.stages(self._setup, task)
        )
        # What is said is in the segments' keys already.
        key = digest_of(self._scoring, task.stated(without={"steps", "origin"}), [step.stated() for step in task.asks])
        return _Scored(task, limits, self._limit_keys[limits], stages, key)

    def _split(self, moves: tuple[Move, ...]) -> list[Part]:
        ends = [index + 1 for index, move in enumerate(moves) if move.kind in ("restart", "crash")]
        parts, session, workspace = [], 1, 1
        for start, end in zip([0, *ends], [*ends, len(moves)], strict=True):
            piece = moves[start:end]
            digest = self._digests.get(piece) or self._digests.setdefault(piece, digest_of(piece))
            parts.append(Part(piece, digest, session, workspace))
            session += sum(move.kind not in ("say", "ask") for move in piece)
            workspace += sum(move.kind == "switch-workspace" for move in piece)
        return parts

    def _segments(self, arm: _Arm, scored: _Scored, repeat: int, parts: list[Part]) -> tuple[str, ...]:
        condition = arm.stage.condition
        alone = self._chat or (condition.plugin and condition.plugin.remote_state)
        key = joined_digest(arm.key, str(repeat), scored.limits_key, scored.task.id if alone else "")
        phase = _PHASES[arm.bracket] if self._protocol.brackets else None
        keys: list[str] = []
        for part in parts:
            key = joined_digest(key, part.digest)
            if key not in self.graph.steps:
                work = Play(arm.stage, part, scored.limits, keys[-1] if keys else None)
                self.graph.add(Step(key, "segment", work, (*arm.needs, *keys[-1:]), "trial", phase, condition.name))
            keys.append(self.graph.steps[key].key)
        return tuple(keys)

    def _assessment(self, arm: _Arm, scored: _Scored, segments: tuple[str, ...]) -> tuple[dict[str, str], str]:
        condition, last = arm.stage.condition, segments[-1]
        stages: dict[str, str] = {}
        for stage, inputs in scored.stages:
            work = Assess(condition, arm.track, scored.task, segments, dict(stages), stage)
            step = Step(joined_digest(last, inputs), stage.name, work, (last,), "service", condition=condition.name)
            last = stages[stage.name] = self.graph.add(step)
        work = Assess(condition, arm.track, scored.task, segments, stages)
        step = Step(joined_digest(last, scored.key), "score", work, (last,), "score", condition=condition.name)
        return stages, self.graph.add(step)
