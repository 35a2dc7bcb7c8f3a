"""The link check: which URLs were retrieved, which were cited, and which of them open."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

from dsheval.errors import Fault
from dsheval.protocols.web import urls
from dsheval.protocols.web.ledger import Ledger, ratio
from dsheval.protocols.web.words import excerpt, sentences
from dsheval.records.base import Record

if TYPE_CHECKING:
    import httpx

    from dsheval.protocols.web.pages import Page

MOST_CITED = 200
PAGES_SIZE = 120_000
PAGE_SIZE = 6000
_AT_ONCE = 16
_AT_ONCE_ON_A_SITE = 4
_KEPT = 500
_visited: "WeakKeyDictionary[httpx.AsyncClient, dict[str, Page]]" = WeakKeyDictionary()


class Link(Record):
    url: str
    state: Literal["open", "dead", "blocked", "unreachable", "refused", "unchecked"]
    status: int | None = None
    note: str = ""
    cited: bool = False
    retrieved: bool = False
    """A tool gave it to the agent, or the question did."""
    text: str = ""
    """Of a cited page: the passages nearest to what it is cited for."""
    second_hand: bool = False
    """The page could not be read, so `text` is from what the agent was given."""

    @property
    def stands(self) -> bool:
        """A site that turns the checker away has not shown a page to be gone that the agent did retrieve."""
        return self.state == "open" or (self.state == "blocked" and self.retrieved)

    @property
    def invented(self) -> bool:
        return self.cited and not self.retrieved and self.state == "dead"

    @property
    def suspicious(self) -> bool:
        return self.cited and not self.retrieved and self.state in ("dead", "unreachable", "unchecked")


class Links(Record):
    links: tuple[Link, ...] = ()

    @property
    def cited(self) -> list[Link]:
        """A private address that no tool returned is an example, such as `http://localhost:9090`."""
        return [link for link in self.links if link.cited and (link.retrieved or link.state != "refused")]

    @property
    def retrieved(self) -> list[Link]:
        return [link for link in self.links if link.retrieved]

    @property
    def sites(self) -> int:
        return len({urls.site(link.url) for link in self.cited if link.stands})

    def metrics(self) -> dict[str, float | None]:
        return {
            "cited-urls": len(self.cited),
            "open-citations": sum(link.stands for link in self.cited),
            "cited-sites": self.sites,
            "unobserved-citations": sum(not link.retrieved for link in self.cited),
            "citation-validity": validity(self.cited),
        }


def validity(links: Sequence[Link]) -> float | None:
    """The open share of the links whose state is certain."""
    certain = [link for link in links if link.state in ("open", "dead", "refused")]
    return ratio(sum(link.state == "open" for link in certain), len(certain))


async def check(client: "httpx.AsyncClient", ledger: Ledger, text: str, question: str, sample: int) -> Links:
    """Every cited URL, and the first `sample` retrieved ones."""
    from dsheval.protocols.web.pages import Page

    given = {urls.page(url): url for url in urls.extract(question)} | ledger.retrieved
    cited = urls.cited(text, given)
    wanted = urls.distinct([*cited[:MOST_CITED], *list(ledger.retrieved.values())[:sample]])
    pages = await _visit_all(client, wanted)
    await _require_the_web(client, list(pages.values()), list(ledger.retrieved.values()))
    claims = await asyncio.to_thread(_claims, text, given)
    size = min(PAGE_SIZE, PAGES_SIZE // max(1, min(len(cited), MOST_CITED)))

    def link(url: str, is_cited: bool) -> Link:
        key, page = urls.page(url), pages.get(url, Page("unchecked"))
        seen = ledger.seen.get(key, "") if page.state in ("open", "blocked", "unreachable") and not page.text else ""
        passages = excerpt(page.text or seen, claims.get(key, ()), size) if is_cited else ""
        facts = {"cited": is_cited, "retrieved": key in given, "text": passages, "second_hand": bool(seen and passages)}
        return Link.model_validate(page._asdict() | facts | {"url": url})

    every = urls.distinct([*cited, *wanted])
    return await asyncio.to_thread(lambda: Links(links=tuple(link(u, i < len(cited)) for i, u in enumerate(every))))


async def _visit_all(client: "httpx.AsyncClient", wanted: Sequence[str]) -> "dict[str, Page]":
    """Within one apply a page is opened once, so that every condition is held to the same web."""
    from dsheval.protocols.web.pages import visit

    known = _visited.setdefault(client, {})
    room = asyncio.Semaphore(_AT_ONCE)
    sites: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_AT_ONCE_ON_A_SITE))

    async def one(url: str) -> "Page":
        async with sites[urls.site(url)], room:
            page = known.get(url) or await visit(client, url)
        if page.status and page.state != "unreachable" and len(known) < _KEPT:
            known[url] = page
        return page

    return dict(zip(wanted, await asyncio.gather(*map(one, wanted)), strict=True))


async def _require_the_web(client: "httpx.AsyncClient", pages: "list[Page]", retrieved: Sequence[str]) -> None:
    """To a machine that is offline every link looks dead. URLs that a search has just returned tell the two apart."""
    if not pages or any(page.status for page in pages):
        return
    controls = [page for page in (await _visit_all(client, retrieved[:5])).values() if page.state != "refused"]
    if controls and not any(page.status for page in controls):
        raise Fault("the links could not be checked, as not even the retrieved pages answer; is this machine offline?")


def _claims(text: str, given: dict[str, str]) -> dict[str, list[str]]:
    """What each page is cited for. A URL in a list of references is cited for the sentences that bear its number."""
    claims: dict[str, list[str]] = defaultdict(list)
    numbered: dict[str, list[str]] = defaultdict(list)
    parts = sentences(text)
    for sentence in parts:
        for number in re.findall(r"\[\^?(\d{1,3})\]", sentence):
            numbered[number].append(sentence[:1000])
    for before, sentence in zip(["", *parts], parts, strict=False):
        label = re.match(r"\W{0,4}(\d{1,3})\b", sentence) or re.fullmatch(r"(\d{1,3})\.", before)
        about = [*(numbered[label[1]][:10] if label else ()), urls.without(sentence)[:1000], before[:1000]]
        for url in urls.extract(sentence, given):
            if len(claims[urls.page(url)]) < 30:
                claims[urls.page(url)] += about
    return claims
