"""Finding URLs in English and Chinese prose, and telling when two name the same page or site."""

import re
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

LONGEST = 2048
_MOST_CUTS = 80

_STOP = r"\s\x00-\x1f\x7f-\x9f<>\"`\\|^{}\[\]()\u200b-\u200f\u202a-\u202e\u2060-\u206f\ud800-\udfff\ufeff"
_PUNCTUATION = re.compile(
    "[\u2014-\u2027\u3001-\u3004\u3008-\u3020\ufe30-\ufe6f\uff01-\uff20\uff3b-\uff40\uff5b-\uff65]"
)
# A scheme begins the next URL, unless it follows / or = as in an archive's or a redirect's address.
_SCHEME = "(?ai:https?)://"
_BODY = rf"(?!(?<![/=]){_SCHEME})[^{_STOP}]"
_HOST = rf"(?:\[[0-9a-fA-F:.]{{2,45}}\])?(?:(?![/?#]){_BODY})*+"
_URL = re.compile(rf"{_SCHEME}{_HOST}(?:[/?#](?:{_BODY}|\((?:{_BODY})*+\))*+)?")
_CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]")
# Prose that runs on from a URL: Chinese straight after a Latin letter or a bracket, and not after a separator.
_RUN_ON = re.compile(f"(?<![/=#_:(+&-])(?<!{_CJK.pattern}){_CJK.pattern}")
_FENCE = re.compile(r"[ \t]*(```|~~~)[ \t]*([\w+#-]*)[ \t]*$")
_PROSE = frozenset(("", "markdown", "md", "text", "txt", "plaintext"))
_USER = re.compile(r"(?<=://)[^/?#]*@")
_SECOND_LEVELS = frozenset(("ac", "co", "com", "edu", "go", "gov", "net", "or", "org"))


class Found(NamedTuple):
    start: int
    end: int
    url: str


def find(text: str, known: Container[str] = ()) -> Iterator[Found]:
    """`known` holds the `page` of URLs seen elsewhere, which settles where one ends inside Chinese prose."""
    for match in _URL.finditer(text):
        start, url = match.start(), match[0]
        delimited = text[max(0, start - 2) : start].endswith(("](", "<")) and text.startswith((")", ">"), match.end())
        url = url if delimited else _in_prose(url[: LONGEST + 1], known)
        if len(url) <= LONGEST and host(url):
            user = _USER.match(url, url.index("://") + 3)
            yield Found(start, start + len(url), url[: user.start()] + url[user.end() :] if user else url)


def extract(text: str, known: Container[str] = ()) -> list[str]:
    """One URL for each page, in order of first mention."""
    return distinct(found.url for found in find(text, known))


def cited(text: str, known: Container[str] = ()) -> list[str]:
    """An address in a block of program code is an example, and no citation."""
    lines, fence, code = [], "", False
    for line in text.split("\n"):
        if (mark := _FENCE.match(line[:200].rstrip())) and fence in ("", mark[1]):
            fence, code = ("", False) if fence else (mark[1], mark[2].lower() not in _PROSE)
        elif not code:
            lines.append(line)
    return extract("\n".join(lines), known)


def without(text: str) -> str:
    """The text less its URLs, whose words and digits state nothing."""
    pieces, at = [], 0
    for found in find(text):
        target = text[max(0, found.start - 2) : found.start] == "](" and text.startswith(")", found.end)
        pieces.append(text[at : found.start - target])
        at = found.end + target
    return "".join([*pieces, text[at:]])


def distinct(urls: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for url in urls:
        first.setdefault(page(url), url)
    return list(first.values())


def host(url: str) -> str:
    """Without `www.`; empty unless it is a usable http or https URL."""
    try:
        parts = urlsplit(url)
        name = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else ""
    except ValueError:
        return ""
    return (name or "").rstrip(".").removeprefix("www.")


@lru_cache(maxsize=4096)
def page(url: str) -> str:
    """Equal for spellings of one page: scheme, `www.`, escapes, a final slash, tracking and fragment do not count."""
    if not (name := host(url)):
        return url
    parts = urlsplit(url)
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    query = "&".join(pair for pair in parts.query.split("&") if pair and not pair.startswith("utm_"))
    return name + port + unquote(parts.path).rstrip("/") + (f"?{unquote(query)}" if query else "")


def site(url: str) -> str:
    """The domain that one owner holds, such as `bbc.co.uk`."""
    labels = host(url).split(".")
    if labels[-1].isdecimal():
        return ".".join(labels)
    national = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if national else -2 :])


def _in_prose(url: str, known: Container[str]) -> str:
    if url.isascii():
        return _trimmed(url)
    if known:
        cuts = [mark.start() for mark in re.finditer(r"[^\x00-\x7f]", url)][:_MOST_CUTS]
        for cut in reversed([*cuts, len(url)]):
            if page(short := _trimmed(url[:cut])) in known:
                return short
    for end in (_PUNCTUATION, _RUN_ON):
        if mark := end.search(url):
            url = url[: mark.start()]
    return _trimmed(url)


def _trimmed(url: str) -> str:
    if url.count("(") > url.count(")"):
        url = url[: url.rindex("(")]
    return url.rstrip(".,;:!?'*~")
