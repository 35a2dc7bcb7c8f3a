"""The agent trial: a Run with the candidate as its only plugin."""

from collections.abc import Sequence
from dataclasses import replace

from dsheval.errors import Fault
from dsheval.records.results import Results
from dsheval.run import apply
from dsheval.spec.plugin import Plugin
from dsheval.spec.setup import BASELINE, Setup
from dsheval.verify.findings import Finding, Status, counted, finding
from dsheval.verify.workshop import Workshop


async def check_trial(setup: Setup, plugin: Plugin, workshop: Workshop) -> Finding:
    """The Run's gates decide if it has any. Otherwise every trial of the plugin must pass."""
    options, host = workshop.options, setup.host.name
    conditions = tuple(replace(each, plugin=plugin) if each.plugin else each for each in setup.conditions)
    file = options.folder / setup.file.name if plugin.source.path else setup.file
    settings = apply.Options(options.records, (await workshop.sandbox()).name, options.jobs, options.new_batch)
    try:
        applied = await apply.apply(replace(setup, file=file, conditions=conditions), settings)
    except Fault as fault:
        return finding("trial", "INFRA_ERROR", str(fault), host=host)
    workshop.ran += sum(applied.ran.values())
    workshop.reused += applied.reused
    if not applied.complete or not applied.summary:
        why = applied.stopped or next(iter(applied.faults), "some trials are undone")
        return finding("trial", "INFRA_ERROR", why, host=host)
    rows = Results(workshop.store, applied.manifest).rows()
    own, baseline = ([row.verdict for row in rows if row.condition == name] for name in (plugin.name, BASELINE))
    gates = [gate.state for gate in applied.summary.gates]
    summary = (
        f"{own.count('pass')} of {counted(len(own), 'trial')} of {setup.benchmark.name} passed with the "
        f"{setup.model.name} model, and {baseline.count('pass')} of {len(baseline)} without the plugin"
    )
    details = [f"gate {gate.state}: {gate.detail.en}" for gate in applied.summary.gates]
    details += [
        f"{row.task} ({row.track}): {row.verdict}, {row.reason}"
        for row in rows
        if row.condition == plugin.name and row.verdict != "pass"
    ]
    warnings = ["the reference model shows that the plumbing works, not how a real model would use it"]
    status = _by_gates(gates) if gates else _by_verdicts(own)
    return finding("trial", status, summary, host=host, details=details, warnings=warnings * setup.model.is_reference)


def _by_gates(states: Sequence[str]) -> Status:
    return "FAIL" if "failed" in states else "PARTIAL_PASS" if "inconclusive" in states else "PASS"


def _by_verdicts(verdicts: Sequence[str]) -> Status:
    if set(verdicts) <= {"unjudged"}:
        return "NOT_RUN"
    return "PASS" if set(verdicts) == {"pass"} else "PARTIAL_PASS" if {"pass", "partial"} & set(verdicts) else "FAIL"
