"""Loading a Run, and telling its plan. `plan` and `apply` share this, so both refuse the same things."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from dsheval.cli.options import listed
from dsheval.errors import BadInput
from dsheval.host.patches import layering
from dsheval.plan.draft import Draft
from dsheval.plan.graph import Step
from dsheval.plan.lint import lint
from dsheval.plan.permissions import permissions
from dsheval.sources.wants import wants
from dsheval.spec.load import load
from dsheval.spec.setup import Setup
from dsheval.text import one_line, printable
from dsheval_sandbox import unenforced


def load_setup(file: Path, run: str | None, tasks: tuple[str, ...], plugins: tuple[str, ...]) -> Setup:
    project = load(file)
    errors, warnings = lint(project)
    if errors:
        raise BadInput(*errors)
    setup = project.setup(run, tasks=listed(tasks), plugins=listed(plugins))
    lost = (warning for condition in setup.conditions for warning in layering(condition.patches).warnings)
    for warning in dict.fromkeys([*warnings, *lost, *_searchless(setup)]):
        click.echo(f"warning: {printable(str(warning))}", err=True)
    return setup


def _searchless(setup: Setup) -> Iterator[str]:
    if setup.benchmark.protocol in ("search", "research") and not (setup.benchmark.corpus or setup.model.search_url):
        yield f"the Model {setup.model.name} has no searchUrl and the Benchmark no corpus, so web_search will fault"


def outline(draft: Draft, pending: Sequence[Step], spent: int) -> dict[str, Any]:
    setup, manifest = draft.setup, draft.plan.manifest
    to_run = Counter(step.kind for step in pending)
    kept = Counter(step.kind for step in draft.plan.graph.steps.values() if not step.transient)
    models = [model for model in (setup.model, setup.judge) if model and not model.is_reference]
    return {
        "run": manifest.run,
        "benchmark": manifest.benchmark,
        "model": setup.model.name,
        "host": setup.host.name if manifest.protocol != "chat" else None,
        "batch": manifest.batch,
        "sandbox": manifest.sandbox or None,
        "conditions": {condition.name: list(condition.tracks) for condition in setup.conditions},
        "trials": len(manifest.trials) if draft.tasks_known else None,
        "steps": {"run": len(pending), "reused": (kept - to_run).total()},
        "kinds": {kind: {"run": to_run[kind], "reused": (kept - to_run)[kind]} for kind in to_run | kept},
        "unlocked": [want.name for want in wants(setup) if want not in draft.pins.entries],
        "budget": manifest.budget
        and {"tokens": manifest.budget, "spent": spent, "callsInFlight": sum(model.concurrency for model in models)},
        "permissions": [asdict(permission) | {"text": str(permission)} for permission in permissions(setup)],
        "patches": {
            c.name: {"order": [rows.patch.name for rows in c.patches], "rows": layering(c.patches).final}
            for c in setup.conditions
            if c.patches
        },
        "obstacles": _obstacles(setup),
        "unenforced": list(unenforced(manifest.sandbox or None)) if manifest.protocol != "chat" else [],
    }


def _obstacles(setup: Setup) -> dict[str, list[str]]:
    from dsheval.protocols.web.admission import obstacles

    return {plugin.name: found for plugin in setup.plugins if (found := obstacles(plugin))}


def tell(plan: dict[str, Any]) -> Iterator[str]:
    where = f", on {plan['host']} under {plan['sandbox'] or 'Docker or bubblewrap'}" if plan["host"] else ""
    yield f"Run {plan['run']}, batch {plan['batch']}: {plan['benchmark']} with the model {plan['model']}{where}"
    yield from _section("Conditions", (f"{name}: {', '.join(tracks)}" for name, tracks in plan["conditions"].items()))
    trials = "known once the data set is fetched" if plan["trials"] is None else f"{plan['trials']:,}"
    kinds = (f"{kind}: {n['run']:,} to run, {n['reused']:,} reused" for kind, n in plan["kinds"].items())
    yield from _section("Steps", (f"trials: {trials}", *kinds))
    yield from _section("To be locked", plan["unlocked"])
    if budget := plan["budget"]:
        bound = f"once it is spent no call starts; at most {budget['callsInFlight']} calls in flight can overshoot it"
        yield from _section("Budget", (f"{budget['spent']:,} of {budget['tokens']:,} tokens spent", bound))
    for name, patches in plan["patches"].items():
        rows = (f"{row}: {json.dumps(final, ensure_ascii=False)}" for row, final in patches["rows"].items())
        yield from _section(f"Patches of {name}, in order: {', '.join(patches['order'])}", [*rows] or ["new rows only"])
    yield from _section(
        "Not admissible", (f"{name}: {why}" for name, found in plan["obstacles"].items() for why in found)
    )
    yield from _section("Limits that are not exact", plan["unenforced"])
    # Last, so that nothing in a spec can scroll it out of sight.
    allowed = [permission["text"] for permission in plan["permissions"]]
    yield from _section("Allowed", allowed or ["no key, no host and no build script"])


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    if lines := list(lines):
        yield f"\n{title}"
        yield from (f"  {one_line(line, 2000)}" for line in lines)
