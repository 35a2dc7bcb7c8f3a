"""One file through the guard, within bounds on size and time."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import httpx

from dsheval.net.guard import Guard, Refused

MAX_BYTES = 2 << 30
SECONDS = 1800


class DownloadFailed(Exception):
    def __init__(self, reason: str, *, missing: bool = False) -> None:
        super().__init__(reason)
        self.missing = missing


def download(url: str, file: Path, allow_origins: tuple[str, ...], advance: Callable[[int], None]) -> None:
    try:
        asyncio.run(_download(Guard(allow_origins), url, file, advance))
    except TimeoutError:
        raise DownloadFailed(f"it took more than {SECONDS // 60} minutes") from None
    except (Refused, httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise DownloadFailed(str(error).rstrip(".")) from error


async def _download(guard: Guard, url: str, file: Path, advance: Callable[[int], None]) -> None:
    async with asyncio.timeout(SECONDS), guard.client(seconds=60) as client:
        request = client.build_request("GET", url, headers={"Accept-Encoding": "identity"})
        # httpx would read the whole body of each redirect.
        for _ in range(client.max_redirects + 1):
            response = await client.send(request, stream=True)
            try:
                if response.next_request is None:
                    return await _save(response, file, advance)
                request = response.next_request
            finally:
                await response.aclose()
    raise DownloadFailed("it redirects too often")


async def _save(response: httpx.Response, file: Path, advance: Callable[[int], None]) -> None:
    if response.status_code != httpx.codes.OK:
        raise DownloadFailed(f"the server answered {response.status_code}", missing=response.status_code in (404, 410))
    too_large = DownloadFailed(f"it is larger than {MAX_BYTES >> 20:,} MiB")
    if int(response.headers.get("Content-Length", 0)) > MAX_BYTES:
        raise too_large
    with file.open("wb") as stream:
        async for chunk in response.aiter_raw():
            advance(stream.write(chunk))
            if stream.tell() > MAX_BYTES:
                raise too_large
