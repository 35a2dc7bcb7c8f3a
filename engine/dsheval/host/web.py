"""DSH's web app: how it is started, its login and RPC envelope, and its page."""

import asyncio
import http.client
import io
import json
import re
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dsheval.host.direct import printed
from dsheval.host.dsh import Declined, Died, Dsh, ToolResult
from dsheval.host.profile import Profile
from dsheval.text import one_line
from dsheval_sandbox import Mount, Stream

PORT = 18081
# The boot page stays until every client plugin is active, and loses its spinner if one fails.
PAGE_STATE = """(() => {
  const entries = window.__DSH_BOOT__?.entries
  const ready = Boolean(entries && document.readyState === 'complete' && document.body.innerText.trim())
    && !document.querySelector('[data-dsh-boot]')
  const failed = Boolean(document.querySelector('[data-dsh-boot]:not(:has([data-dsh-boot-spinner]))'))
  return { ready, done: ready || failed, facts: entries?.map(entry => entry.id) }
})()"""

_SERVICES = frozenset({"connection", "webApp", "webRuntime", "webServer"})
_PICKER = Mount(Path(__file__).with_name("picker"), "/node_modules/@deepseek-ai/dsh-host-directory-picker")
_ADDRESS = re.compile(rf"^dsh web: (http://127\.0\.0\.1:{PORT}/[!-~]*)\s", re.MULTILINE)
_WAITING = re.compile(r"waiting for services?: ([\w, ]+)")


def has_web_app(version: str) -> bool:
    """In the executables of 0.1, it cannot create a session."""
    return not version.startswith(("0.0.", "0.1."))


def as_web_app(profile: Profile) -> Profile:
    arguments = ("--port", str(PORT), "--no-open")
    return replace(profile, app="web", arguments=arguments, mounts=(*profile.mounts, _PICKER))


def web_services(missing: Iterable[str], stderr: str) -> list[str]:
    """The services of the web app among those that rows are waiting for."""
    told = (name.strip() for names in _WAITING.findall(stderr) for name in names.split(","))
    return sorted(_SERVICES & {*missing, *told})


async def login_url(dsh: Dsh) -> str:
    return await printed(dsh, _ADDRESS, "the address of its web app")


@dataclass(frozen=True)
class WebApp:
    dsh: Dsh
    cookie: str

    @classmethod
    async def log_in(cls, dsh: Dsh, seconds: float) -> "WebApp":
        address = urlsplit(await login_url(dsh))
        response, _ = await _exchange(dsh, f"GET {address.path}?{address.query}", {}, b"", seconds)
        return cls(dsh, "; ".join(line.partition(";")[0] for line in response.headers.get_all("set-cookie", [])))

    async def rpc(self, method: str, payload: object, seconds: float) -> ToolResult:
        """A refusal of any kind is an error result, as it is for a tool."""
        envelope = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": method, "payload": payload}
        headers = {"cookie": self.cookie, "content-type": "application/json"}
        response, body = await _exchange(
            self.dsh, f"POST /api/{method}", headers, json.dumps(envelope).encode(), seconds
        )
        try:
            result = json.loads(body)["result"]
            failed, value = not result["ok"], result.get("value" if result["ok"] else "error")
        except (ValueError, LookupError, TypeError, RecursionError):
            failed, value = True, f"HTTP {response.status}: {one_line(body.decode(errors='replace'))}"
        return ToolResult(isError=failed, value=value)


class _Received(io.BytesIO):
    """Stands for the socket that http.client reads a response from."""

    def makefile(self, *_: object) -> Any:
        return self


async def _exchange(
    dsh: Dsh, line: str, headers: dict[str, str], body: bytes, seconds: float
) -> tuple[http.client.HTTPResponse, bytes]:
    fields = {"host": f"127.0.0.1:{PORT}", "connection": "close", "content-length": str(len(body)), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    try:
        async with asyncio.timeout(seconds):
            stream = await dsh.running.dial(PORT)
            await stream.write(f"{line} HTTP/1.1\r\n{head}\r\n".encode() + body)
            response = http.client.HTTPResponse(await _read_all(stream))  # type: ignore[arg-type]
        response.begin()
        return response, response.read()
    except TimeoutError:
        raise Declined(f"the web app gave no answer in {seconds:g} s") from None
    except (ConnectionError, http.client.HTTPException):
        raise Died(await dsh.last_words()) from None


async def _read_all(stream: Stream) -> _Received:
    received = _Received()
    while data := await stream.read():
        received.write(data)
    stream.close()
    received.seek(0)
    return received
