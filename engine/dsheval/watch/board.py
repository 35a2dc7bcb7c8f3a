"""The board's routes."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from dsheval.errors import BadInput
from dsheval.watch.asking import list_models
from dsheval.watch.guard import UNTRUSTED, SameOrigin
from dsheval.watch.page import ASSETS, page
from dsheval.watch.settings import read_change
from dsheval.watch.view import View
from dsheval.watch.watcher import Watcher

MAX_BODY = 64 << 10
LIST_CACHE_SECONDS = 60
# Only what is done from outside (a deleted file, a round of `watch --once`) has to wait this long to be seen.
LOOK_AGAIN_SECONDS = 15
_TYPES = {"svg": "image/svg+xml", "txt": "text/plain; charset=utf-8"}


class Board:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._view = watcher, View(watcher)
        self._listed: dict[str, tuple[float, list[str]]] = {}
        self._closed = False

    def app(self) -> ASGIApp:
        routes = [
            Route("/", self.page),
            Route("/assets/{name:path}", self.asset),
            Route("/answers/{stem}.{suffix}", self.answer),
            Route("/api/events", self.events),
            Route("/api/state", self.state),
            Route("/api/trend/{series}/{subject}", self.trend),
            Route("/api/providers", self.providers),
            Route("/api/providers/{id}/models", self.models),
            Route("/api/settings", self.settings, methods=["POST"]),
            Route("/api/run", self.run, methods=["POST"]),
            Route("/api/stop", self.stop, methods=["POST"]),
        ]
        return SameOrigin(Starlette(routes=routes))

    def close(self) -> None:
        """End the event streams, which the server would otherwise wait for."""
        self._closed = True
        self._watcher.announce()

    async def page(self, _: Request) -> Response:
        return HTMLResponse(page(self._watcher.lineup.watch.name))

    async def asset(self, request: Request) -> Response:
        path = ASSETS.get(request.path_params["name"])
        if path is None:
            raise HTTPException(404)
        return FileResponse(path)

    async def answer(self, request: Request) -> Response:
        stem, suffix, history = request.path_params["stem"], request.path_params["suffix"], self._watcher.history
        if stem in history.by_stem and suffix in _TYPES:
            with suppress(OSError):
                headers = {**UNTRUSTED, "cache-control": "private, max-age=86400"}
                return Response(history.file(stem, suffix).read_bytes(), headers=headers, media_type=_TYPES[suffix])
        raise HTTPException(404)

    async def state(self, request: Request) -> Response:
        return JSONResponse(self._view.state(request.query_params.get("series", "")))

    async def events(self, request: Request) -> Response:
        return StreamingResponse(self._states(request.query_params.get("series", "")), media_type="text/event-stream")

    async def _states(self, series: str) -> AsyncIterator[str]:
        sent = None
        while not self._closed:
            changed, state = self._watcher.changed, self._view.state(series)
            yield ":\n\n" if state == sent else f"retry: 2000\ndata: {json.dumps({**state, 'now': time.time()})}\n\n"
            sent = state
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), LOOK_AGAIN_SECONDS)

    async def trend(self, request: Request) -> Response:
        return JSONResponse(self._view.trend(**request.path_params))

    async def providers(self, _: Request) -> Response:
        return JSONResponse(self._view.offer())

    async def models(self, request: Request) -> Response:
        lineup = self._watcher.lineup
        provider = lineup.providers.get(request.path_params["id"])
        if provider is None:
            raise HTTPException(404)
        until, models = self._listed.get(provider.id, (0, []))
        problem = ""
        if until < time.monotonic():
            models, problem = await list_models(provider, lineup.keys)
            self._listed[provider.id] = 0 if problem else time.monotonic() + LIST_CACHE_SECONDS, models
        return JSONResponse({"models": models, "problem": problem})

    async def settings(self, request: Request) -> Response:
        try:
            self._watcher.change(read_change(await _body(request)))
        except BadInput as error:
            raise HTTPException(400, str(error)) from error
        except OSError as error:
            raise HTTPException(500, f"the settings could not be saved: {error}") from error
        return Response(status_code=204)

    async def run(self, _: Request) -> Response:
        self._watcher.run_round()
        return Response(status_code=204)

    async def stop(self, _: Request) -> Response:
        self._watcher.stop()
        return Response(status_code=204)


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY:
            raise HTTPException(413, f"a change is at most {MAX_BODY >> 10} KiB")
    return body
