"""One segment: restore a state, boot, play the moves, stop or crash, and save what is left."""

import asyncio
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from stat import S_ISDIR

from dsheval.gateway.gate import Gate
from dsheval.host.dsh import STOP_SECONDS, Declined, Died, Inactive
from dsheval.host.preset import Move, session_id
from dsheval.host.profile import is_dsh_own, make_workspaces, sandbox_path, workspace
from dsheval.host.turn import Seat, TurnPlayer
from dsheval.plan.work import Play
from dsheval.protocols.base import Referee
from dsheval.records.states import States, TooBig, walk
from dsheval.records.transcript import ModelCall, Segment, Turn
from dsheval.run.staging import Live, Staging
from dsheval.scratch import scratch_folder
from dsheval.text import printable
from dsheval_sandbox.process import in_thread, uninterrupted

MAX_LISTED_FILES = 500
_HOW = {
    "new-session": "new-session: in the running DSH",
    "switch-workspace": "switch-workspace: in the running DSH",
    "restart": "restart: stopped gracefully",
    "crash": "crash: killed",
}


@dataclass
class SegmentPlayer:
    work: Play
    parent: Segment | None
    gate: Gate
    settle_seconds: float
    referee: Callable[[], Referee]  # a fresh one for each turn
    _turns: list[Turn] = field(default_factory=list)
    _barriers: list[str] = field(default_factory=list)
    _idle_calls: list[ModelCall] = field(default_factory=list)
    _tools: tuple[str, ...] = ()
    _failure: str = ""

    async def play(self, staging: Staging, states: States) -> Segment:
        try:
            return await self._play(staging, states)
        except Inactive as failure:
            # The plugin booted on a fresh home. Not surviving its own torn store is what a crash is there to show.
            if self.work.stage.condition.plugin and self.parent and self.parent.barriers[-1] == _HOW["crash"]:
                return Segment(failure=f"after the crash, {failure}", requests=tuple(self.gate.proxy.requests))
            raise

    async def _play(self, staging: Staging, states: States) -> Segment:
        part, plugin = self.work.part, self.work.stage.condition.plugin
        variable = plugin.remote_state.namespace_env if plugin and plugin.remote_state else None
        namespace = (self.parent.namespace if self.parent else f"dsheval-{secrets.token_hex(8)}") if variable else ""
        with scratch_folder() as tree:
            if self.parent and self.parent.state:
                await uninterrupted(in_thread(states.restore, self.parent.state, tree))
            make_workspaces(tree, part.workspace + sum(move.kind == "switch-workspace" for move in part.moves))
            before = _stamps(tree)
            self.gate.begin(self.work.limits)
            env = {variable: namespace} if variable else {}
            async with staging.boot(self.work.stage, tree, self.gate, part.workspace, env) as live:
                await self._moves(live)
                stop_seconds = await self._end(live)
            self._next_stretch()
            if overrun := live.dsh.running.overrun:
                self._failure = f"it overran the sandbox's {overrun} limit"
            state, written = await uninterrupted(in_thread(self._save, tree, before, states))
        return Segment(
            turns=tuple(self._turns),
            failure=self._failure,
            barriers=tuple(self._barriers),
            boot_seconds=live.seconds,
            stop_seconds=stop_seconds,
            idle_calls=tuple(self._idle_calls),
            requests=tuple(self.gate.proxy.requests),
            written=written,
            plugin_tools=self._tools,
            state=state,
            namespace=namespace,
            log=printable(live.dsh.running.stderr()),
        )

    @property
    def _over(self) -> bool:
        return bool(self._failure) or any(turn.breach for turn in self._turns)

    async def _moves(self, live: Live) -> None:
        number, place = self.work.part.session, self.work.part.workspace
        seat: Seat | None = None
        try:
            for move in self.work.part.moves:
                if self._over:
                    return
                if move.kind in ("say", "ask"):
                    seat = seat or await self._sit(live, Seat(session_id(number), workspace(place)), move)
                    await self._turn(live, seat, move)
                else:
                    seat, number, place = None, number + 1, place + (move.kind == "switch-workspace")
                    self._barriers.append(_HOW[move.kind])
        except (Died, Declined) as failure:
            self._failure = str(failure)

    async def _sit(self, live: Live, seat: Seat, move: Move) -> Seat:
        last = self.parent.turns[-1] if self.parent and self.parent.turns else None
        if move.resume and last and not self._turns:
            with suppress(Declined):  # The session did not reach the disk; the record says that another took over.
                await live.dsh.open(last.session, last.workspace, resume=True)
                seat = Seat(last.session, last.workspace, resumed=True)
        if not seat.resumed:
            await live.dsh.open(seat.session, seat.workspace)
        self._tools = self._tools or await live.plugin_tools(seat.session)
        return seat

    async def _turn(self, live: Live, seat: Seat, move: Move) -> None:
        self._next_stretch(seat.session)
        player = TurnPlayer(live.dsh, self.gate, seat, self.work.limits, self.referee())
        turn = await player.play(move)
        calls = self.gate.begin(self.work.limits)
        self._turns.append(turn.model_copy(update={"model_calls": tuple(calls)}))
        self._failure = self._failure or player.failure
        if turn.end == "completed":
            live.dsh.listener = lambda event: None

    def _next_stretch(self, session: str = "") -> None:
        if self.gate.fault:
            raise self.gate.fault
        if self.gate.breach and not self._over:
            self._failure = f"it passed the limit `{self.gate.breach}` outside a turn"
        self._idle_calls += self.gate.begin(self.work.limits, session)

    async def _end(self, live: Live) -> float:
        """Returns how long stopping took. Leaving the sandbox kills whatever still runs, which is all a crash is."""
        ending = self.work.part.moves[-1].kind
        if self._over or ending == "crash":
            return 0
        if ending == "restart" and self.settle_seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(live.dsh.ended.wait(), self.settle_seconds)
        began = time.monotonic()
        code = await live.dsh.stop()
        if ending == "restart" and code != 0:
            self._failure = f"DSH did not stop in {STOP_SECONDS} s" if code is None else await live.dsh.last_words()
        return time.monotonic() - began

    def _save(
        self, tree: Path, before: dict[str, tuple[int, int]], states: States
    ) -> tuple[str | None, tuple[str, ...]]:
        try:
            changed = [name for name, stamp in _stamps(tree).items() if before.get(name) != stamp]
            state = states.save(tree)
        except TooBig as excess:
            self._failure = str(excess)
            return None, ()
        written = [printable(sandbox_path(name)) for name in changed if not is_dsh_own(name)]
        more = [f"({len(written) - MAX_LISTED_FILES:,} more)"] if len(written) > MAX_LISTED_FILES else []
        return state, (*written[:MAX_LISTED_FILES], *more)


def _stamps(tree: Path) -> dict[str, tuple[int, int]]:
    return {name: (status.st_size, status.st_mtime_ns) for name, status in walk(tree) if not S_ISDIR(status.st_mode)}
