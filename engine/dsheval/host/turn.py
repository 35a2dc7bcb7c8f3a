"""One turn: a message is sent, and its whole session tree is followed until it is quiet or passes a limit."""

import asyncio
import json
import math
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import from_json

from dsheval.errors import Fault
from dsheval.gateway.gate import Gate
from dsheval.gateway.wire.base import texts_of
from dsheval.host.dsh import Declined, Died, Dsh, Event
from dsheval.host.preset import Move
from dsheval.records.transcript import MAX_ANSWER, Injection, ToolCall, Turn
from dsheval.spec.task import Limits
from dsheval.text import encodable, one_line, shorten

MAX_KEPT = 200_000  # characters of one tool result, one call's arguments or one injection
MAX_CONTEXT = 4_000_000
MAX_TURN = 32_000_000  # all of them together
MAX_ITEMS = 5000
# A child's end is reported just after it idles. A session that only names a parent never reports one.
_CHILD_GRACE = 2.0
_CANCEL_SECONDS = 5.0
_PROVIDERS_DOING = re.compile(
    r'"code": "(TIMEOUT|TRANSPORT|MALFORMED_RESPONSE|EMPTY_RESPONSE|STREAM_CLOSED|CONTENT_FILTER)"'
)


@dataclass(frozen=True)
class Seat:
    """Where a turn is played."""

    session: str
    workspace: str
    resumed: bool = False


class TurnPlayer:
    def __init__(self, dsh: Dsh, gate: Gate, seat: Seat, limits: Limits, referee: Callable[[ToolCall], str | None]):
        self.failure = ""
        self._dsh, self._gate, self._seat, self._limits, self._referee = dsh, gate, seat, limits, referee
        self._changed = asyncio.Event()
        self._began = self._progress = time.monotonic()
        self._running: set[str] = set()
        self._tree = {seat.session}
        self._unfinished: set[str] = set()
        self._calls: list[dict[str, Any]] = []
        self._unanswered: dict[tuple[str, str], dict[str, Any]] = {}  # Some servers reuse call ids.
        self._injections: list[Injection] = []
        self._approvals: list[str] = []
        self._answer = self._breach = ""
        self._ending: dict[str, Any] | None = None
        self._size = self._results = 0
        self._interrupt_after: int | None = None

    async def play(self, move: Move) -> Turn:
        """The gate's stretch must have begun. Raises the Fault of a provider; a failure of DSH is kept in `failure`."""
        self._interrupt_after = move.interrupt_after
        self._dsh.listener, self._gate.changed = self._hear, self._changed.set
        try:
            await self._dsh.prompt(self._seat.session, move.text, self._limits.seconds)
            await self._follow()
        except (Died, Declined) as failure:
            self.failure = str(failure)
        seconds = time.monotonic() - self._began - self._gate.waited()
        end = self._end()
        if end == "breach":
            await self._cancel()
        context = encodable(shorten(self._gate.context(), MAX_CONTEXT)) if move.kind == "ask" else ""
        return Turn(
            kind="ask" if move.kind == "ask" else "say",
            text=move.text,
            answer=self._answer,
            end=end,
            breach=self._breach,
            **vars(self._seat),
            at=self._began - self._gate.began,
            seconds=seconds,
            tool_calls=tuple(ToolCall(**call) for call in self._calls),
            injections=tuple(self._injections),
            children=len(self._tree) - 1,
            approvals=tuple(self._approvals),
            context=context,
        )

    @property
    def _interrupted(self) -> bool:
        return self._interrupt_after is not None and self._results >= self._interrupt_after

    async def _follow(self) -> None:
        while True:
            self._changed.clear()
            if self._gate.fault:
                raise self._gate.fault
            self._breach = self._breach or self._gate.breach
            if self._breach or self._interrupted:
                return None
            if self._dsh.ended.is_set():
                raise Died(await self._dsh.last_words())
            limit, left = self._next_deadline()
            if left <= 0:
                return self._expire(limit)
            await self._await_change(left)

    def _next_deadline(self) -> tuple[str, float]:
        now = time.monotonic()
        deadlines = {"seconds": self._began + self._gate.waited() + self._limits.seconds - now}
        if self._ending is not None and not self._running:
            deadlines[""] = self._progress + _CHILD_GRACE - now if self._unfinished else -math.inf
        elif self._limits.idle_seconds:
            # While a call is open, silence is the provider's, and has its own limit.
            self._progress = now if self._gate.busy else max(self._progress, self._gate.active)
            deadlines["idleSeconds"] = self._progress + self._limits.idle_seconds - now
        return min(deadlines.items(), key=lambda item: item[1])

    def _expire(self, limit: str) -> None:
        silence = self._gate.silence()
        if limit and silence > self._limits.seconds / 2:
            raise Fault(f"the provider was silent for {silence:.0f} s of the turn's {self._limits.seconds:g} s")
        self._breach = limit

    def _end(self) -> Literal["completed", "max-tokens", "interrupted", "breach", "failed"]:
        if self._gate.fault:
            raise self._gate.fault
        if self._breach:
            return "breach"
        kind = (self._ending or {}).get("kind")
        if self.failure:
            return "failed"
        if self._interrupted:
            return "interrupted"
        if kind == "max-tokens":
            return "max-tokens"
        if self._gate.complaint and (kind != "completed" or not self._answer):
            raise Fault(self._gate.complaint)
        if kind != "completed":
            reason = json.dumps(self._ending, ensure_ascii=False)
            if _PROVIDERS_DOING.search(reason):
                raise Fault(f"DSH could not use the provider's reply: {one_line(reason, 400)}")
            self.failure = f"the turn ended early: {one_line(reason, 400)}"
            return "failed"
        return "completed"

    async def _cancel(self) -> None:
        with suppress(Died, Declined, TimeoutError):
            async with asyncio.timeout(_CANCEL_SECONDS):
                await self._dsh.cancel(self._tree)
                while self._running and not self._dsh.ended.is_set():
                    self._changed.clear()
                    await self._changed.wait()

    async def _await_change(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), max(seconds, 0.01))

    def _hear(self, event: Event) -> str | None:
        self._changed.set()
        if event.type == "child/start" and event.data["parent"] in self._tree:
            self._tree.add(event.session)
            self._unfinished.add(event.session)
        if event.session and event.session not in self._tree:
            return None
        self._progress = time.monotonic()
        if event.type == "tool/permit":
            return self._permit(event)
        self._note(event)
        return None

    def _note(self, event: Event) -> None:
        root, data = event.session == self._seat.session, event.data
        match event.type:
            case "running":
                self._running.add(event.session)
            case "idle":
                self._running.discard(event.session)
            case "prompted":  # Whatever the session said before is no answer to this message.
                self._ending, self._answer = None, ""
            case "child/end":
                self._unfinished.discard(event.session)
            case "turn/end" if root:
                self._ending = dict(data["reason"])
            case "approval":
                self._approvals.append(self._keep(data["name"]))
            case "user/message" if root and data["source"]["kind"] != "user":
                source = self._keep(data["source"].get("plugin") or data["source"]["kind"])
                self._injections.append(Injection(source=source, text=self._keep("\n".join(texts_of(data["content"])))))
            case "assistant/message" if root:
                text = encodable("".join(texts_of(data["message"]["content"])))
                self._breach = self._breach or ("output" if len(text) > MAX_ANSWER else "")
                self._answer = shorten(text, MAX_ANSWER) if text.strip() else self._answer
            case "tool/call":
                self._call(event)
            case "tool/result":
                self._result(event)

    def _call(self, event: Event) -> dict[str, Any]:
        key = (event.session, str(event.data["callId"]))
        if key not in self._unanswered:
            arguments = event.data.get("arguments")
            self._unanswered[key] = {
                "name": self._keep(event.data["name"]),
                "arguments": self._keep_json(arguments if isinstance(arguments, str) else json.dumps(arguments)),
                "session": one_line(event.session, 100),
                "at": time.monotonic() - self._gate.began,
            }
            self._calls.append(self._unanswered[key])
        return self._unanswered[key]

    def _permit(self, event: Event) -> str | None:
        call = self._call(event)
        if not self._interrupted:
            self._breach = self._breach or self._referee(ToolCall(**call)) or ""
        if refusal := self._breach or ("interruptAfter" if self._interrupted else ""):
            call["refused"] = refusal
            return f"not run: the limit `{refusal}` is reached"
        return None

    def _result(self, event: Event) -> None:
        message = event.data["message"]
        result = message if "toolCallId" in message else message["content"][0]  # 0.2 and 0.1
        if call := self._unanswered.pop((event.session, str(result["toolCallId"])), None):
            self._results += 1
            call["seconds"] = time.monotonic() - self._gate.began - call["at"]
            call["result"] = self._keep("\n".join(texts_of(result["content"])))
            call["meta"] = self._keep_json(json.dumps(event.data.get("meta")))
            call["failed"] = bool(result.get("isError"))

    def _keep(self, value: object) -> str:
        text = encodable(str(value))
        if len(text) > MAX_KEPT:
            text = f"{text[:MAX_KEPT]}\n[cut: {len(text):,} characters in all]"
        self._size += len(text)
        if self._size > MAX_TURN or len(self._calls) + len(self._injections) + len(self._approvals) > MAX_ITEMS:
            self._breach = self._breach or "output"
        return text

    def _keep_json(self, text: str) -> Any:
        text = self._keep(text)
        try:
            return from_json(text, allow_inf_nan=False)
        except ValueError:
            return text
