"""Opening one link, and reading its page."""

import asyncio
import re
import socket
from html import unescape
from typing import Literal, NamedTuple

import httpx

from dsheval.net.guard import Refused

State = Literal["open", "dead", "blocked", "unreachable", "refused", "unchecked"]

SECONDS = 20
MOST_BYTES = 1 << 20
MOST_CHARACTERS = 100_000
_HOPS = 10
_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; dsheval link check)", "Accept-Encoding": "identity"}
_MISSING = re.compile(
    r"(?:error\W*)?(?:404(?:\W*$|\s*[-|:]|\s+(?:error|not|page))|(?:page )?not found\W*(?:$|[-|]))|页面不存在", re.I
)
_LOGIN = re.compile(r"(?<![a-z])(?:log-?in|sign-?in|captcha|consent|passport)(?![a-z])", re.I)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|noscript|svg|template)\b.*?(?:</\1|\Z)[^<>]*>?", re.I | re.S)
_BLOCK = re.compile(r"</?(?:p|div|br|li|tr|h[1-6]|title|section|article|table)\b[^<>]*>", re.I)
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>|&#\d{10,};?")  # `unescape` raises on a very long number.
_CHARSET = re.compile(rb"<meta[^<>]{0,200}charset=[\"']?([\w-]+)", re.I)


class Page(NamedTuple):
    state: State
    status: int | None = None
    note: str = ""
    text: str = ""


async def visit(client: httpx.AsyncClient, url: str) -> Page:
    """Always by GET, which more sites allow than HEAD. A passing failure is tried once more."""
    page = await _try(client, url)
    return await _try(client, url) if page.state == "unreachable" else page


async def _try(client: httpx.AsyncClient, url: str) -> Page:
    try:
        async with asyncio.timeout(SECONDS):
            return await _follow(client, client.build_request("GET", url, headers=_HEADERS))
    except Refused:
        return Page("refused", note="not a public address")
    except (httpx.InvalidURL, UnicodeError):
        return Page("dead", note="not a valid address")
    except (TimeoutError, httpx.TimeoutException):
        return Page("unreachable", note="timed out")
    except httpx.HTTPError as error:
        cause = error.__cause__
        if isinstance(cause, socket.gaierror) and cause.errno != socket.EAI_AGAIN:
            return Page("dead", note="no such host")
        return Page("unreachable", note="the connection failed")


async def _follow(client: httpx.AsyncClient, first: httpx.Request) -> Page:
    request: httpx.Request | None = first
    hops = 0
    while request and (hops := hops + 1) <= _HOPS:
        response = await client.send(request, stream=True, follow_redirects=False)
        try:
            if not (request := response.next_request):
                return _by_address(first.url, response) or await _by_content(response)
        finally:
            await response.aclose()
    return Page("blocked", note="it redirects without end")


def _by_address(asked: httpx.URL, response: httpx.Response) -> Page | None:
    status, final = response.status_code, response.url
    if status in (404, 410):
        return Page("dead", status)
    if status >= 500:
        return Page("unreachable", status)
    if status not in (200, 203, 206):
        return Page("blocked", status, "the site does not serve automated clients")
    if _LOGIN.search(final.host + final.path) and not _LOGIN.search(asked.host + asked.path):
        return Page("blocked", status, "it leads to a login page")
    if final.raw_path == b"/" and not re.fullmatch(r"/(?:index\.\w+|home|[a-z]{2})?/?", asked.path):
        moved = final.host.removeprefix("www.") != asked.host.removeprefix("www.")
        return None if moved else Page("dead", status, "it leads to the home page")
    return None


async def _by_content(response: httpx.Response) -> Page:
    kind = response.headers.get("content-type", "text/html").lower()
    if not any(word in kind for word in ("text/", "json", "xml")):
        return Page("open", response.status_code, "not text, so it was not read")
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk[:MOST_BYTES]
        if len(body) >= MOST_BYTES:
            break
    stated = _CHARSET.search(body[:4096])
    charset = response.charset_encoding or (stated[1].decode() if stated else "utf-8")
    try:
        text = body.decode(charset, "replace").encode(errors="replace").decode()
    except (LookupError, ValueError):
        return Page("open", response.status_code, "its character set is unknown, so it was not read")
    text = (readable(text) if "html" in kind else text)[:MOST_CHARACTERS]
    if _MISSING.match(text[:200].partition("\n")[0]):
        return Page("dead", response.status_code, "the page says that it does not exist")
    return Page("open", response.status_code, text=text)


def readable(html: str) -> str:
    """The text of a page, a block to a line. Patterns, as html.parser takes quadratic time on broken markup."""
    text = unescape(_TAG.sub("", _BLOCK.sub("\0", _HIDDEN.sub("", html))))
    return "\n".join(filter(None, (" ".join(block.split()) for block in text.split("\0"))))
