"""An apply that has work to do: locking, the sandbox, and the executor with its workers."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import structlog

from dsheval.errors import BadInput, Fault
from dsheval.gateway.budget import Meter
from dsheval.gateway.client import ModelClient
from dsheval.log import log_file, log_to
from dsheval.plan.draft import draft, place
from dsheval.plan.graph import Step
from dsheval.plan.inputs import Pins, cohort_context
from dsheval.plan.work import Admit, Assess, Play
from dsheval.protocols.base import JUDGED_STAGES
from dsheval.records.busy import is_busy, turn_of
from dsheval.records.store import Store, open_store
from dsheval.run.apply import Applied, Applying, Onlooker
from dsheval.run.assess import Assessor
from dsheval.run.executor import Execution, Executor, Journal, Observer
from dsheval.run.job import Job, default_jobs, in_background, key_of, variable
from dsheval.run.worker import Worker
from dsheval.sources.wants import Want, wants
from dsheval_sandbox import Sandbox, choose

SCORES_AT_ONCE = 32
log = structlog.get_logger()


async def conduct(applying: Applying, onlooker: Onlooker) -> Applied:
    setup, options = applying.setup, applying.options
    check_variables(applying)
    if not structlog.is_configured():
        log_to(log_file(options.records))
    if is_busy(options.records, setup.model.model):
        onlooker.waiting()
    async with turn_of(options.records, setup.model.model):
        with open_store(options.records, write=True) as store:
            sandbox = await _prepare(applying, store)
            digest = applying.record_plan(store)
            log.info("apply", run=setup.run.name, batch=applying.draft.placement.batch, steps=len(applying.pending))
            done = await _execute(applying, store, sandbox, onlooker)
            log.info("applied", run=setup.run.name, ran=done.ran, undone=done.undone)
            applied = Applied(applying.draft.plan.manifest, None, dict(done.ran), 0, done.undone, dict(done.faults))
            applied.stopped = done.stopped
            return applying.conclude(store, digest, applied)


def check_variables(applying: Applying) -> None:
    """A missing key is refused before anything is fetched. A cluster's workers read their own."""
    setup, options, known = applying.setup, applying.options, applying.draft.tasks_known
    kinds = {step.kind for step in applying.pending}
    if options.admit_only:
        return
    if setup.judge and (kinds & JUDGED_STAGES or not known):
        key_of(setup.judge, options.environment)
    if options.cluster or (known and "segment" not in kinds):
        return
    key_of(setup.model, options.environment)
    playing = {step.condition for step in applying.pending if step.kind == "segment"}
    for plugin in setup.plugins:
        for name in plugin.required_env if plugin.name in playing or not known else ():
            variable(name, f"the plugin {plugin.name}", options.environment)


async def _prepare(applying: Applying, store: Store) -> Sandbox | None:
    """Settle what the draft had to leave open, and plan again if that changes anything."""
    setup, options, before = applying.setup, applying.options, applying.draft
    pins = await _lock(applying)
    placement = place(setup, store, options.sandbox, options.new_batch)
    sandbox = None
    if setup.benchmark.protocol != "chat" and not placement.sandbox:
        sandbox = await in_background(lambda: choose(None, applying.cache.bwrap))
        placement = replace(placement, sandbox=sandbox.name)
    if (pins, placement) != (before.pins, before.placement) or not before.tasks_known:
        applying.draft = draft(setup, pins, placement, store, await _data(applying, pins))
    applying.pending = applying.to_do(store)
    if not sandbox and not options.cluster and any(step.kind == "fetch" for step in applying.pending):
        sandbox = await in_background(lambda: choose(placement.sandbox, applying.cache.bwrap))
    return sandbox


async def _lock(applying: Applying) -> Pins:
    """A plugin that cannot be had is that plugin's error; the rest of the Run goes on."""
    needed = wants(applying.setup)
    ensure = partial(applying.lock.ensure, cache=applying.cache, frozen=applying.options.frozen)
    found = await asyncio.gather(*(in_background(partial(ensure, want)) for want in needed), return_exceptions=True)
    applying.lock.save()
    entries, faults = {}, {}
    for want, entry in zip(needed, found, strict=True):
        if not isinstance(entry, BaseException):
            entries[want] = entry
        elif isinstance(entry, Fault) and want.role in ("plugin", "root"):
            faults[want] = str(entry)
        else:
            raise entry
    return Pins(entries, faults)


async def _data(applying: Applying, pins: Pins) -> Path | None:
    for want, entry in pins.entries.items():
        if want.role == "data":
            return await in_background(partial(applying.cache.get, want, entry))
    return None


async def _execute(applying: Applying, store: Store, sandbox: Sandbox | None, onlooker: Onlooker) -> Execution:
    setup, options, manifest = applying.setup, applying.options, applying.draft.plan.manifest
    journal, account = Journal(store), (manifest.run, manifest.batch)
    meter = Meter(manifest.budget, store.spent(*account), lambda n: journal.write(lambda: store.spend(*account, n)))
    job = Job(setup, applying.draft.pins, manifest.sandbox)
    async with AsyncExitStack() as stack:
        local = Worker(job, sandbox, applying.cache, meter, options.environment)
        await stack.enter_async_context(local)
        play, jobs = local.perform, options.jobs or default_jobs(setup)
        if options.cluster and _plays(applying.pending):
            from dsheval.run.cluster.coordinator import connect

            cluster = await stack.enter_async_context(
                connect(options.cluster, job, applying.cache, store.states, meter)
            )
            play, jobs = cluster.perform, options.jobs or cluster.jobs

        @cache
        def judge() -> ModelClient:
            if setup.judge is None or setup.judge.is_reference:
                raise BadInput("the reference model cannot judge; name a Model under `judge`")
            client = ModelClient(setup.judge, key_of(setup.judge, options.environment), meter=meter)
            stack.push_async_exit(client)
            return client

        assessor = Assessor(setup, store, judge, lambda: local.web)

        async def perform(step: Step) -> bytes:
            if isinstance(step.work, Assess):
                return await assessor.perform(step.work)
            assert isinstance(step.work, Want | Admit | Play)
            parent = step.work.parent if isinstance(step.work, Play) else None
            return await play(step.work, assessor.segment(parent) if parent else None, store.states)

        lanes = {"fetch": 4, "trial": jobs, "service": options.jobs or 16, "score": SCORES_AT_ONCE}
        onlooker.begin(applying.pending, meter)
        return await Executor(applying.pending, journal, perform, lanes, _observer(applying, journal, onlooker)).run()


def _observer(applying: Applying, journal: Journal, onlooker: Onlooker) -> Observer:
    context, joining = cohort_context(applying.setup, applying.draft.placement), dict(applying.draft.cohorts)

    def step_ended(step: Step, fault: str) -> None:
        # A condition joins its cohort when it is first measured, which may be long after it was first planned.
        if step.kind == "segment" and not fault and step.condition in joining:
            journal.write(partial(journal.store.join_cohort, context, *joining.pop(step.condition)))
        onlooker.step_ended(step, fault)

    return step_ended


def _plays(steps: Sequence[Step]) -> bool:
    return any(step.kind in ("admit", "segment") for step in steps)
