"""The first boots on a Host: the control, then the plugin with its tools, then the same home without it."""

from collections.abc import Iterator

from dsheval.errors import Fault
from dsheval.host.direct import node_version, row_failure, skipped_bundles
from dsheval.host.dsh import BootFailed, RowState
from dsheval.host.web import has_web_app, web_services
from dsheval.records.base import Record
from dsheval.spec.conformance import App
from dsheval.text import one_line
from dsheval.verify.bench import TROUBLE, Bench, Leftovers, Rig, open_bench
from dsheval.verify.findings import Finding, Findings, counted, differences, judged, some
from dsheval.verify.scenario import FAILURES, Player


class Baseline(Record):
    """A Host with no plugin."""

    app: App
    node: str
    rows: dict[str, bool]  # whether each is active
    global_tools: tuple[str, ...]
    session_tools: tuple[str, ...]
    left: Leftovers


class Survey(Findings):
    baseline: Baseline
    refusal: tuple[str, ...] = ()  # why the plugin did not load
    needs_web: tuple[str, ...] = ()  # the services of the web app that it waits for
    tools: dict[str, tuple[str, ...]] = {}
    observed: tuple[str, ...] = ()


async def control(rig: Rig) -> Baseline:
    try:
        async with open_bench(rig.bare()) as bench:
            return await _baseline(bench, bench.rig, "control")
    except TROUBLE as trouble:
        raise Fault(f"{rig.host} does not work even without the plugin: {trouble}") from None


async def survey(rig: Rig, baseline: Baseline, *, remove: bool) -> Survey:
    """Moves to the web app if the plugin waits for it, unless the spec chose the app."""
    async with open_bench(rig.using(baseline.app)) as bench:
        found = await _survey(bench, baseline, remove)
    if found.needs_web and baseline.app == "sdk" and not rig.spec.app and has_web_app(rig.runtime.version):
        return await survey(rig, await control(rig.using("web")), remove=remove)
    return found


async def observe(rig: Rig, baseline: Baseline, exempt: Rig | None) -> Survey:
    """What happens outside the declared range: as it is and, given an `exempt` rig, with DSH's own opt-in."""
    found = await survey(rig, baseline, remove=False)
    told = [f"Loaded as it is: {outcome(found)}"]
    if exempt and skipped_bundles("\n".join(found.refusal)):
        found = await survey(exempt, baseline, remove=False)
        told.append(f"Loaded with allowHostVersion: {outcome(found)}")
    return found.model_copy(update={"observed": tuple(one_line(line, 900) for line in told)})


async def admit(bench: Bench, baseline: Baseline) -> tuple[list[str], list[str]]:
    """Boot. Gives why the bundles did not load, if so, and the web app's services that they wait for."""
    try:
        await bench.start()
    except BootFailed as failure:
        return [str(failure)], web_services((), failure.stderr)
    rows = bench.dsh.booted_rows
    stuck = [row for row in rows if not (row.active or row.disabled) and baseline.rows.get(row.id, True)]
    added = any(row.active and row.id not in baseline.rows for row in rows)
    if stuck or not added:
        await bench.dsh.stop()  # DSH may tell the cause only after it has listed its rows.
    stderr = bench.dsh.running.stderr()
    problems = [f"DSH boots without it, {line}" for line in skipped_bundles(stderr)]
    problems += [f"the row {row.id} is not active: {_why(row, stderr)}" for row in stuck]
    if not (problems or added):
        problems.append("DSH boots, but the plugin adds no active row")
    return problems, web_services((service for row in stuck for service in row.missing), "")


def _why(row: RowState, stderr: str) -> str:
    return f"it waits for {some(row.missing)}" if row.missing else row_failure(stderr, row.id) or "it failed to load"


async def _baseline(bench: Bench, rig: Rig, session: str) -> Baseline:
    await bench.start(rig)
    await bench.open(session)
    return Baseline(
        app=rig.app,
        node=await node_version(bench.dsh),
        rows={row.id: row.active for row in bench.dsh.booted_rows},
        global_tools=tuple(await bench.tools()),
        session_tools=tuple(await bench.tools(session)),
        left=await bench.stop(),
    )


async def _survey(bench: Bench, baseline: Baseline, remove: bool) -> Survey:
    host = bench.rig.host
    problems, needs_web = await admit(bench, baseline)
    if problems:
        failed = judged("lifecycle", problems, "", host=host)
        return Survey(
            baseline=baseline, refusal=(failed.summary, *failed.details), needs_web=tuple(needs_web), findings=(failed,)
        )
    rows = [row.id for row in bench.dsh.booted_rows if row.active and row.id not in baseline.rows]
    tools: dict[str, tuple[str, ...]] = {}
    inventory = await _inventory(bench, baseline, tools)
    held = f"it boots in the {baseline.app} app with {counted(len(rows), 'active row')}, and stops"
    try:
        kept = set((await bench.stop()).kept) - set(baseline.left.kept)
        if remove:
            problems += _traces(await _baseline(bench, bench.rig.bare(), "removed"), baseline)
            held += "; once it is removed, DSH is like the control" + f" (its files stay: {some(kept)})" * bool(kept)
    except TROUBLE as trouble:
        problems.append(f"{'after its removal' if bench.stops else 'with it loaded'}, {trouble}")
    findings = (judged("lifecycle", problems, held, host=host), inventory, *bench.cleanup(baseline.left.temporary))
    return Survey(baseline=baseline, tools=tools, findings=findings)


async def _inventory(bench: Bench, baseline: Baseline, tools: dict[str, tuple[str, ...]]) -> Finding:
    spec, player = bench.rig.spec, Player(bench)
    problems: list[str] = []
    warnings: list[str] = []

    async def note(scope: str, session: str | None, known: tuple[str, ...], expected: tuple[str, ...] | None) -> None:
        found = set(await bench.tools(session))
        tools[scope] = tuple(sorted(found - set(known)))
        problems.extend(differences(tools[scope], expected, f"{scope} tools") if expected is not None else ())
        warnings.extend([f"it takes away DSH's {some(lost)}"] if (lost := set(known) - found) else ())

    try:
        await note("global", None, baseline.global_tools, spec.tools.global_)
        session = await player.enter("a", activated=False)
        await note("session", session, baseline.session_tools, spec.tools.session)
        if spec.activate:
            await player.activate("a")
            await note("activated", session, baseline.session_tools, spec.tools.activated)
    except FAILURES as failure:
        problems.append(str(failure))
    return judged("tools", problems, _counts(tools), host=bench.rig.host, warnings=warnings)


def _counts(tools: dict[str, tuple[str, ...]]) -> str:
    places = {"global": "globally", "session": "in a new session", "activated": "once activated"}
    return ", ".join(f"{counted(len(names), 'tool')} {places[scope]}" for scope, names in tools.items())


def _traces(after: Baseline, before: Baseline) -> Iterator[str]:
    active = [[row for row, on in each.rows.items() if on] for each in (after, before)]
    yield from differences(active[0], active[1], "active rows after its removal")
    tools = [each.global_tools + each.session_tools for each in (after, before)]
    yield from differences(tools[0], tools[1], "tools after its removal")


def outcome(found: Survey) -> str:
    if found.refusal:
        return "; ".join(found.refusal[:3])
    failures = [each.summary for each in found.findings if each.status == "FAIL"]
    return "; ".join([f"it activates in the {found.baseline.app} app, with {_counts(found.tools)}", *failures])
