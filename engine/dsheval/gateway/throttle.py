"""How many calls may be in flight: fewer, and none for a while, when the provider says so."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Throttle:
    def __init__(self, most: int) -> None:
        self._most = most
        self._slots = asyncio.Semaphore(most)
        self._withheld = 0  # slots taken out of use
        self._owed = 0  # slots to take out of use as their calls end
        self._successes = 0
        self._paused_until = 0.0

    @property
    def limit(self) -> int:
        return self._most - self._withheld - self._owed

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        await self._slots.acquire()
        while self._owed:
            self._owed, self._withheld = self._owed - 1, self._withheld + 1
            await self._slots.acquire()
        try:
            while (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            yield
        finally:
            self._slots.release()

    def slow_down(self, seconds: float) -> None:
        now = time.monotonic()
        if now >= self._paused_until:  # The calls that were in flight together are one complaint.
            self._owed += self.limit // 2
        self._paused_until = max(self._paused_until, now + seconds)
        self._successes = 0

    def succeeded(self) -> None:
        self._successes += 1
        if self._successes < 2 * self.limit:
            return
        self._successes = 0
        if self._owed:
            self._owed -= 1
        elif self._withheld:
            self._withheld -= 1
            self._slots.release()
