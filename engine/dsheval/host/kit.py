"""What DSH would unpack, generate and compile at every start, made once by a boot with no plugin and shared read-only.

It holds nothing of any session, so a start with it is still cold.
"""

import asyncio
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from dsheval.digest import digest_of
from dsheval.errors import Fault
from dsheval.gateway.conversation import Reply
from dsheval.gateway.gate import Gate, Upstream
from dsheval.gateway.provider import Provider
from dsheval.gateway.reference import serve
from dsheval.host.dsh import Declined, Died, RowState, boot
from dsheval.host.preset import Move
from dsheval.host.profile import KIT, PROFILES, Profile, Runtime, make_workspaces, profile_files, workspace
from dsheval.host.turn import Seat, TurnPlayer
from dsheval.scratch import scratch_folder
from dsheval.sources.depot import Depot
from dsheval.spec.model import REFERENCE
from dsheval.spec.task import Limits
from dsheval_sandbox import Mount, Sandbox

KIT_VERSION = 1
_NATIVE = re.compile(r"\.(node|so[.\d]*)$|^spawn-helper$")


@dataclass(frozen=True)
class Stock:
    """The Host as it boots with no plugin and none of a spec's patches."""

    rows: dict[str, RowState]
    tools: frozenset[str]


_STOCK = TypeAdapter(Stock)


def kit_for(cache: Depot, sandbox: Sandbox, runtime: Runtime, profile: Profile) -> tuple[Path, Stock]:
    """Blocks, so call it from a thread. Only the profile's preset and API count."""
    runtime = Runtime(runtime.root, runtime.dsh, runtime.version)
    bare = Profile(replace(profile.preset, plugin_tools=None), api=profile.api)
    trees = [str(tree.relative_to(cache.trees)) for tree in (runtime.root, runtime.dsh)]
    key = digest_of(KIT_VERSION, trees, sandbox.name, profile_files(runtime.version, bare))
    kit = cache.tree(f"kit-{key}", "start-up kit of DSH", lambda folder: _build(folder, sandbox, runtime, bare))
    return kit, _STOCK.validate_json((kit / "stock.json").read_bytes())


def _build(kit: Path, sandbox: Sandbox, runtime: Runtime, profile: Profile) -> None:
    with scratch_folder() as scratch:
        filled, generated = scratch / "kit", scratch / "profiles"
        for folder in (filled / "native", generated):
            folder.mkdir(parents=True)
        (filled / "addons.json").write_text("{}")
        profile = replace(
            profile, fills_kit=True, mounts=(Mount(generated, f"{PROFILES}/node_modules", writable=True),)
        )
        try:
            stock = asyncio.run(_survey(sandbox, replace(runtime, kit=filled), profile, scratch / "state"))
        except (Died, Declined) as failure:
            raise Fault(f"DSH failed with no plugin: {failure}") from None
        shutil.copytree(filled, kit, symlinks=True, ignore=lambda folder, names: _unused(filled, Path(folder), names))
        shutil.copytree(generated, kit / "modules", symlinks=True)
    (kit / "stock.json").write_bytes(_STOCK.dump_json(stock))


async def _survey(sandbox: Sandbox, runtime: Runtime, profile: Profile, state: Path) -> Stock:
    """It plays one turn, as some of DSH loads only then."""
    make_workspaces(state, 1)
    gate = Gate(Upstream(Provider(REFERENCE, None), serve(lambda conversation: Reply("Ready."))))
    async with boot(sandbox, runtime, profile, state, gate) as dsh:
        await dsh.running.save_snapshot(KIT)
        tools = await dsh.tools()
        seat = Seat("survey", workspace(1))
        await dsh.open(seat.session, seat.workspace)
        player = TurnPlayer(dsh, gate, seat, Limits(), lambda call: None)
        await player.play(Move("say", "Are you ready?"))
        if player.failure or await dsh.stop() != 0:
            raise Died(player.failure or await dsh.last_words())
    return Stock({row.id: row for row in dsh.booted_rows}, frozenset(tool.name for tool in tools))


def _unused(filled: Path, folder: Path, names: list[str]) -> list[str]:
    if not folder.is_relative_to(filled / "native"):
        return []
    return [
        name
        for name in names
        if not any(_NATIVE.search(path.name) for path in (folder / name, *(folder / name).rglob("*")))
    ]
