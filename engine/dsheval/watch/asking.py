"""The two requests that a Watch makes of a provider: a picture, and the list of its models."""

import asyncio
import time
import uuid

from dsheval.errors import Fault
from dsheval.gateway.client import ModelClient
from dsheval.text import one_line
from dsheval.watch.drawing import read_answer
from dsheval.watch.dsh_home import Keys, NoKey
from dsheval.watch.entries import Cause, Drawing
from dsheval.watch.history import Answer, stem_of
from dsheval.watch.lineup import Lineup
from dsheval.watch.targets import Provider, Target

LIST_SECONDS = 8
MAX_LISTED = 2000


def failure(lineup: Lineup, target: Target, cause: Cause, detail: str = "", seconds: float | None = None) -> Answer:
    drawing = Drawing(
        subject=target.subject,
        series=lineup.series,
        at=time.time() - (seconds or 0),
        outcome="error",
        cause=cause,
        detail=one_line(detail, 400),
        seconds=seconds,
    )
    return Answer(drawing)


async def draw(lineup: Lineup, target: Target) -> Answer:
    limit, model = lineup.watch.timeout_seconds, target.model
    if "timeout_seconds" not in model.model_fields_set:
        model = model.model_copy(update={"timeout_seconds": limit + 1})
    at, began = time.time(), time.monotonic()
    try:
        key = lineup.keys.get(model.api_key_env)
        async with asyncio.timeout(limit), ModelClient(model, key, retries=0) as client:
            reply = await client.complete(lineup.watch.prompt, capped=False)
    except NoKey as error:
        return failure(lineup, target, "no-key", str(error))
    except TimeoutError:
        return failure(lineup, target, "timeout", f"no whole answer within {limit:g} s", time.monotonic() - began)
    except Fault as error:
        return failure(lineup, target, "provider", str(error), time.monotonic() - began)
    drawing = Drawing(
        subject=target.subject,
        series=lineup.series,
        at=at,
        outcome="no-picture",
        seconds=round(reply.seconds, 3),
        usage=reply.usage,
        finish=one_line(reply.finish, 40),
        served=one_line(reply.model, 120),
        stem=stem_of(at, target.subject.name, uuid.uuid4().hex[:6]),
    )
    return await asyncio.to_thread(read_answer, drawing, reply.text)


async def list_models(provider: Provider, keys: Keys) -> tuple[list[str], str]:
    """The configured models and those that the provider lists, with the reason if it listed none."""
    listed: list[str] = []
    problem = ""
    try:
        key = keys.get(provider.key_name)
        async with asyncio.timeout(LIST_SECONDS), ModelClient(provider.model(provider.host), key, retries=0) as client:
            listed = sorted(one_line(name, 120) for name in (await client.models())[:MAX_LISTED])
    except TimeoutError:
        problem = f"no answer within {LIST_SECONDS} s"
    except Fault as error:
        problem = one_line(str(error))
    return list(dict.fromkeys((*provider.models, *listed))), problem
