"""The board answers only its own page, and the user's own programs."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, as a tunnel may change it. A name that DNS can point at loopback is what must be refused.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'"
)
_HEADERS = {
    "content-security-policy": f"{POLICY}; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
# `sandbox` gives a picture that is opened in a tab of its own an origin of its own, and no scripts.
UNTRUSTED = {"content-security-policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"}


def refusal(headers: Headers) -> str:
    host = headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "This board answers only at 127.0.0.1 and localhost."
    own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    if not own_origin or headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return "This board answers no other site. To open it, type its address into the address bar."
    return ""


class SameOrigin:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        reason = refusal(Headers(scope=scope))
        await (PlainTextResponse(reason, 403) if reason else self._app)(scope, receive, send_guarded)
