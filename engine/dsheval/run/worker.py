"""Does the steps that need a sandbox or the Run's model. It reads no records, so it can be on another machine."""

import json
from collections.abc import Awaitable, Mapping
from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import structlog

from dsheval.errors import DshevalError, Fault
from dsheval.gateway.budget import Meter
from dsheval.gateway.client import ModelClient
from dsheval.gateway.reference import serve
from dsheval.plan.work import Admit, Play
from dsheval.protocols import protocol_named
from dsheval.records.base import Record
from dsheval.records.states import States
from dsheval.records.transcript import MAX_ANSWER, ModelCall, Segment, Turn
from dsheval.run.job import Job, key_of
from dsheval.sources.cache import Cache
from dsheval.sources.wants import Want
from dsheval.spec.model import REFERENCE
from dsheval.spec.setup import Condition
from dsheval.text import redact, shorten
from dsheval_sandbox import Sandbox, SandboxError

if TYPE_CHECKING:
    import httpx

    from dsheval.gateway.gate import Gate
    from dsheval.net.guard import Guard
    from dsheval.run.staging import Staging

log = structlog.get_logger()


class Worker(AsyncExitStack):
    def __init__(
        self,
        job: Job,
        sandbox: Sandbox | None,
        cache: Cache,
        meter: Meter,
        environment: Mapping[str, str],
    ) -> None:
        super().__init__()
        self._job, self._sandbox, self._cache = job, sandbox, cache
        self._meter, self._environment = meter, environment
        self._protocol = protocol_named(job.setup.benchmark.protocol)

    async def perform(self, work: Want | Admit | Play, parent: Segment | None, states: States) -> bytes:
        if isinstance(work, Want):
            await self._staging.tree(work)
            return b"{}"
        if self._sandbox is None and isinstance(work, Play):
            return _encode(await self._chat(work))
        condition = (work if isinstance(work, Admit) else work.stage).condition
        secrets = [secret.strip() for secret in self._staging.secrets(condition).values()]
        secrets += [json.dumps(secret, ensure_ascii=False)[1:-1] for secret in secrets]
        if isinstance(work, Admit):
            gate = self._gate(work, reference=True)
            doing: Awaitable[Record] = self._staging.admit(work, gate)
        else:
            gate = self._gate(work.stage, reference=self._job.setup.model.is_reference)
            doing = self._play(work, parent, states, gate)
        try:
            return redact(_encode(await doing).decode(), secrets).encode()
        except (DshevalError, SandboxError, OSError) as error:
            if hosts := sorted({redact(request.host, secrets) for request in gate.proxy.requests}):
                log.warning("requests of a step that did not finish", condition=condition.name, hosts=hosts)
            if (message := redact(str(error), secrets)) != str(error):
                raise Fault(message) from None
            raise

    @cached_property
    def web(self) -> "httpx.AsyncClient":
        import httpx

        client = httpx.AsyncClient(transport=self._stand_in) if self._stand_in else self._guard.client()
        self.push_async_callback(client.aclose)
        return client

    async def _play(self, work: Play, parent: Segment | None, states: States, gate: "Gate") -> Segment:
        from dsheval.run.segment import SegmentPlayer

        if parent and parent.ends_trial:
            return Segment()
        await self._client.provider.check()
        setup = self._job.setup
        player = SegmentPlayer(
            work,
            parent,
            gate,
            setup.run.settle_seconds,
            lambda: self._protocol.referee(setup, work.stage.condition, work.limits),
        )
        return await player.play(self._staging, states)

    async def _chat(self, work: Play) -> Segment:
        turns = []
        for move in work.part.moves:
            reply = await self._client.complete(move.text)
            if not reply.text.strip() and reply.finish == "stop":
                raise Fault(f"{self._job.setup.model.name} gave an empty reply")
            passed = {
                "output": len(reply.text) > MAX_ANSWER,
                "tokens": work.limits.tokens and reply.usage.total > work.limits.tokens,
            }
            breach = next((limit for limit, over in passed.items() if over), "")
            turn = Turn(
                kind="ask",
                text=move.text,
                answer=shorten(reply.text, MAX_ANSWER),
                end="breach" if breach else "max-tokens" if reply.finish == "length" else "completed",
                breach=breach,
                seconds=reply.seconds,
                model_calls=(ModelCall(seconds=reply.seconds, usage=reply.usage),),
            )
            turns.append(turn)
        return Segment(turns=tuple(turns))

    def _gate(self, stage: Admit, *, reference: bool) -> "Gate":
        """An admission never reaches the Run's model, so that it costs nothing and needs no key."""
        from dsheval.gateway.gate import Gate, Upstream
        from dsheval.gateway.provider import Provider
        from dsheval.gateway.proxy import Access

        plugin = stage.condition.plugin
        hosts = plugin.network if plugin else ()
        origins = self._job.setup.run.allow_origins if stage.preset.web else ()
        local = (urlsplit(origin).netloc for origin in origins)
        reaches = hosts or stage.preset.web
        access = Access(self._guard, self.web, (*hosts, *local), stage.preset.web, self._stand_in) if reaches else None
        model = self._job.setup.model
        provider = Provider(REFERENCE, None) if reference and not model.is_reference else self._client.provider
        return Gate(Upstream(provider, self._reference(stage.condition) if reference else None), access)

    def _reference(self, condition: Condition) -> "httpx.AsyncBaseTransport":
        if condition.name not in self._references:
            self._references[condition.name] = serve(self._protocol.reference(condition))
        return self._references[condition.name]

    @cached_property
    def _references(self) -> dict[str, "httpx.AsyncBaseTransport"]:
        return {}

    @cached_property
    def _client(self) -> ModelClient:
        setup = self._job.setup
        transport = self._reference(setup.conditions[0]) if setup.model.is_reference else None
        client = ModelClient(setup.model, key_of(setup.model, self._environment), transport, meter=self._meter)
        self.push_async_exit(client)
        return client

    @cached_property
    def _staging(self) -> "Staging":
        from dsheval.run.staging import Staging

        assert self._sandbox
        staging = Staging(self._job, self._sandbox, self._cache, self._environment)
        self.push_async_callback(staging.aclose)
        return staging

    @cached_property
    def _guard(self) -> "Guard":
        from dsheval.net.guard import Guard

        return Guard(self._job.setup.run.allow_origins)

    @cached_property
    def _stand_in(self) -> "httpx.AsyncBaseTransport | None":
        return self._protocol.stand_in(self._job.setup)


def _encode(record: Record) -> bytes:
    return record.model_dump_json(exclude_defaults=True).encode()
