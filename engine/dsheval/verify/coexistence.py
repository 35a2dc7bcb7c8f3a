"""The plugin beside a rival that has some of its tool names, in both load orders."""

from dataclasses import dataclass

from dsheval.digest import file_digest
from dsheval.errors import Fault
from dsheval.host.profile import Profile
from dsheval.spec.conformance import Coexistence
from dsheval.verify.bench import Bench, Rig, open_bench
from dsheval.verify.findings import Finding, counted, judged, some
from dsheval.verify.scenario import FAILURES, Broken, Player, expect_tools, home_files
from dsheval.verify.survey import Survey, admit


@dataclass(frozen=True)
class _Alone:
    """The rival with no plugin beside it."""

    tools: frozenset[str]
    files: dict[str, str]


async def check_coexistence(rig: Rig, own: Profile, rival_patches: tuple[str, ...], found: Survey) -> Finding:
    """The rig has the bundles of both, and `own` those of the plugin."""
    wanted = rig.spec.coexistence
    assert wanted
    rival = tuple(bundle for bundle in rig.profile.bundles if bundle not in own.bundles)
    alone = await _alone(rig.loading(rival, rival_patches), found, wanted)
    problems = []
    for order, bundles in (("after", rival + own.bundles), ("before", own.bundles + rival)):
        try:
            async with open_bench(rig.loading(bundles, rival_patches + own.patches)) as bench:
                await _together(bench, found, wanted, alone)
        except FAILURES as failure:
            problems.append(f"loaded {order} {wanted.rival}: {failure}")
    shared = alone.tools.intersection(_in_session(found))
    held = f"in both load orders beside {wanted.rival}, with {counted(len(shared), 'shared tool name')}"
    warnings = [] if shared else [f"{wanted.rival} shares no tool name with it, so no clash was tried"]
    if shared and not wanted.own:
        warnings.append("with no `own` steps, nothing shows that the shared names lead to the plugin")
    return judged("coexistence", problems, held, host=rig.host, warnings=warnings)


def _in_session(found: Survey) -> tuple[str, ...]:
    return found.tools.get("activated", found.tools.get("session", ()))


async def _alone(rig: Rig, found: Survey, wanted: Coexistence) -> _Alone:
    try:
        async with open_bench(rig) as bench:
            await _admitted(bench, found)
            player = Player(bench)
            tools = await bench.tools(await player.enter("sibling", activated=False))
            await player.play([step for step in wanted.sibling if step.call], "sibling", "sibling")
            await bench.stop()
            if unmatched := [pattern for pattern in wanted.untouched if not home_files(bench.state, pattern)]:
                raise Broken(f"it has no file like {some(unmatched)}")
            return _Alone(frozenset(tools).difference(found.baseline.session_tools), _digests(bench, wanted))
    except FAILURES as failure:
        raise Fault(f"the rival {wanted.rival} does not work even by itself: {failure}") from None


async def _together(bench: Bench, found: Survey, wanted: Coexistence, alone: _Alone) -> None:
    await _admitted(bench, found)
    player = Player(bench)
    tools = set(await bench.tools(await player.enter("own")))
    expect_tools(tools, [*_in_session(found), *alone.tools.difference(wanted.hidden)], wanted.hidden, "its session")
    await player.play(wanted.own, "own", "own")
    sibling = await player.enter("sibling", activated=False)
    await player.play(wanted.sibling, "sibling", "sibling")
    if bench.rig.spec.activate:
        expect_tools(set(await bench.tools(sibling)), list(alone.tools), (), "a sibling session")
    await bench.stop()
    files = _digests(bench, wanted)
    if changed := {name for name, _ in files.items() ^ alone.files.items()}:
        raise Broken(f"the rival's files are not as they are without the plugin: {some(changed)}")


async def _admitted(bench: Bench, found: Survey) -> None:
    problems, _ = await admit(bench, found.baseline)
    if problems:
        raise Broken(problems[0])


def _digests(bench: Bench, wanted: Coexistence) -> dict[str, str]:
    return {
        name: file_digest(path)
        for pattern in wanted.untouched
        for name, path in home_files(bench.state, pattern).items()
    }
