"""One budget for every machine: each posts its own running total with the scheduler, and reads the others'."""

import asyncio
from typing import Any

from dsheval.gateway.budget import Meter


class Totals:
    def __init__(self, client: Any, job: str, name: str) -> None:
        self._client, self._job, self._name = client, job, name
        self._posting = asyncio.Lock()  # An older total must not overtake a newer one.

    async def post(self, tokens: int) -> None:
        async with self._posting:
            await self._client.set_metadata([self._job, self._name], tokens)

    async def of_others(self) -> int:
        totals: dict[str, int] = await self._client.get_metadata([self._job], {})
        return sum(tokens for name, tokens in totals.items() if name != self._name)


class SharedMeter(Meter):
    """A worker's meter."""

    def __init__(self, limit: int | None, totals: Totals) -> None:
        super().__init__(limit)
        self._totals = totals
        self._own = 0
        self._posts: set[asyncio.Task[None]] = set()

    async def check(self) -> None:
        if self.limit is not None:
            self.spent = await self._totals.of_others() + self._own
        await super().check()

    def add(self, tokens: int) -> None:
        self._own += tokens
        post = asyncio.create_task(self._totals.post(self._own))
        self._posts.add(post)
        post.add_done_callback(self._posts.discard)

    async def posted(self) -> None:
        await asyncio.shield(asyncio.gather(*self._posts))
