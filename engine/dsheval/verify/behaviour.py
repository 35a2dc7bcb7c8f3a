"""The checks that use the plugin's tools. Each has a home of its own, so that none depends on another."""

from collections.abc import Iterator, Sequence
from typing import Any

from dsheval.host.dsh import Died, ToolSchema
from dsheval.spec.conformance import Step
from dsheval.verify.bench import Bench
from dsheval.verify.findings import Finding, counted, judged, some
from dsheval.verify.scenario import FAILURES, Player
from dsheval.verify.survey import Survey

MOST_CRASHES = 3


async def check_calls(bench: Bench, found: Survey) -> Finding:
    steps = bench.rig.spec.calls
    player, problems = await _played(bench, steps, "calls")
    listed = _own_tools(found)
    held = f"{counted(len(steps), 'step')} as expected; {len(listed & player.called)} of {len(listed)} tools called"
    warnings = [f"never called: {some(rest)}"] if not problems and (rest := listed - player.called) else []
    return judged("calls", problems, held, host=bench.rig.host, warnings=warnings)


async def check_isolation(bench: Bench, _: Survey) -> Finding:
    steps = bench.rig.spec.isolation
    _player, problems = await _played(bench, steps, "isolation")
    return judged("isolation", problems, f"{counted(len(steps), 'step')} as expected", host=bench.rig.host)


async def check_persistence(bench: Bench, _: Survey) -> Finding:
    steps = bench.rig.spec.persistence
    _player, problems = await _played(bench, steps, "persistence")
    restarts, damaged = sum(bool(step.restart) for step in steps), sum(bool(step.damage) for step in steps)
    held = f"as expected across {counted(restarts, 'restart')}, {damaged} with damaged files"
    return judged("persistence", problems, held, host=bench.rig.host)


async def check_bounds(bench: Bench, _: Survey) -> Finding:
    bounds = bench.rig.spec.bounds
    assert bounds
    typed = any("${secret}" in step.args for step in bounds.steps)
    player, problems = await _played(bench, bounds.steps, "bounds")
    size, tool = max(player.sizes, default=(0, ""))
    if size > bounds.max_result_bytes:
        problems.append(f"{tool} gave {size:,} bytes, and the cap is {bounds.max_result_bytes:,}")
    problems += [f"the typed secret is in {path}" for left in bench.stops for path in left.holders]
    held = f"the largest result has {counted(size, 'byte')}" + "; the typed secret is in no file" * typed
    warnings = [] if typed else ["no step types ${secret}, so the disk was not searched for one"]
    return judged("bounds", problems, held, host=bench.rig.host, warnings=warnings)


async def check_arguments(bench: Bench, found: Survey) -> Finding:
    waiting = sorted(_own_tools(found))
    crashes: list[str] = []
    answers: list[tuple[str, bool]] = []
    try:
        while waiting and len(crashes) < MOST_CRASHES:
            await bench.start()
            session = await Player(bench).enter(f"bad-{len(crashes)}")
            crashes += await _until_crash(bench, session, waiting, answers)
    except FAILURES as failure:
        crashes.append(str(failure))
    lenient = {tool for tool, refused in answers if not refused}
    remarks = [f"arguments that break the schema gave no tool error from {some(lenient)}"] if lenient else []
    strict = bench.rig.spec.tools.reject_bad_arguments
    problems = [*crashes, *(remarks if strict else ()), *([f"not tried: {some(waiting)}"] if waiting else ())]
    held = f"DSH outlived {counted(len(answers), 'bad call')} to {counted(len(_own_tools(found)), 'tool')}"
    return judged("arguments", problems, held, host=bench.rig.host, warnings=() if strict else remarks)


def bad_arguments(parameters: dict[str, Any]) -> Iterator[tuple[str, object]]:
    """Only arguments that the tool's own schema forbids, so that no sound tool acts on them."""
    yield "null for its arguments", None
    yield "a list for its arguments", ["bad"]
    if parameters.get("required"):
        yield "no arguments", {}
    properties = parameters.get("properties")
    types = {key: part.get("type") for key, part in _entries(properties) if isinstance(part.get("type"), str)}
    if types:
        yield "arguments of the wrong types", {key: 7 if kind == "string" else "bad" for key, kind in types.items()}


def _entries(properties: object) -> list[tuple[str, dict[str, Any]]]:
    return [item for item in properties.items() if isinstance(item[1], dict)] if isinstance(properties, dict) else []


async def _until_crash(bench: Bench, session: str, waiting: list[str], answers: list[tuple[str, bool]]) -> list[str]:
    """Takes tools from `waiting` until one ends DSH."""
    schemas = await bench.tools() | await bench.tools(session)
    while waiting:
        name = waiting.pop(0)
        for label, args in bad_arguments(schemas.get(name, ToolSchema(name=name)).parameters):
            try:
                result = await bench.call(session, name, args)
                await bench.dsh.rows()  # A crash may come just after the answer.
            except Died as death:
                return [f"{name}, given {label}: {death}"]
            answers.append((name, result.isError))
    await bench.stop()
    return []


def _own_tools(found: Survey) -> set[str]:
    return {name for names in found.tools.values() for name in names}


async def _played(bench: Bench, steps: Sequence[Step], where: str) -> tuple[Player, list[str]]:
    player = Player(bench)
    try:
        await bench.start()
        await player.play(steps, where)
        await player.stop()
    except FAILURES as failure:
        return player, [str(failure)]
    return player, []
