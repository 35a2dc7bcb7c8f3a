"""A file of pages that stands in for the search service and for the whole web."""

import html
import json
import math
import socket
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, ValidationError

from dsheval.errors import BadInput, Place, Problem
from dsheval.protocols.web import urls
from dsheval.spec.base import Part, Text
from dsheval.spec.tables import json_rows

if TYPE_CHECKING:
    import httpx

SEARCH_HOST = "search.invalid"
_MOST_RESULTS = 8


class Page(Part):
    url: Annotated[str, Field(pattern=r"^http://[^\s/]+\.[^\s/]+\S*$")]
    title: Text
    text: Text
    """Its first sentence is its snippet in search results."""
    status: int = Field(200, ge=200, le=599)
    """With 404 it is a dead link that the search still returns."""
    indexed: bool = True
    """False if only a link leads to it."""


def read_corpus(file: Path) -> dict[str, Page]:
    pages: dict[str, Page] = {}
    for row in json_rows(file):
        place = Place(file, row.line)
        if row.fault:
            raise BadInput(Problem(row.fault, place))
        try:
            page = Page.model_validate(dict(zip(row.headings, row.values, strict=True)))
        except ValidationError as error:
            first = error.errors()[0]
            shape = "a page has `url` (http://, as no certificate is served), `title`, `text`, `status` and `indexed`"
            raise BadInput(Problem(f"`{first['loc'][0]}`: {first['msg']}; {shape}", place)) from None
        if pages.setdefault(urls.page(page.url), page) is not page:
            raise BadInput(Problem(f"{page.url} is given twice", place))
    if not pages:
        raise BadInput(Problem("the corpus has no page", Place(file)))
    return pages


class Index:
    """Pages by the rare words that they share with a query."""

    def __init__(self, pages: list[Page]) -> None:
        from dsheval.protocols.web.words import terms

        self._pages, self._terms = pages, terms
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, page in enumerate(pages):
            for term in terms(f"{page.title}\n{page.text}"):
                self._holders[term].append(number)

    def search(self, query: str) -> list[Page]:
        scores: dict[int, float] = defaultdict(float)
        for term in sorted(self._terms(query) & self._holders.keys()):
            for number in self._holders[term]:
                scores[number] += math.log(1 + len(self._pages) / len(self._holders[term]))
        ranked = sorted(scores, key=lambda number: (-scores[number], number))[:_MOST_RESULTS]
        return [self._pages[number] for number in ranked if scores[number] >= scores[ranked[0]] / 4]


def serve(file: Path) -> "httpx.AsyncBaseTransport":
    import httpx

    pages = read_corpus(file)
    index = Index([page for page in pages.values() if page.indexed])
    hosts = {urls.host(page.url) for page in pages.values()}

    def answer(request: httpx.Request) -> httpx.Response:
        if request.url.host == SEARCH_HOST:
            query = _query(request.content)
            return httpx.Response(400) if query is None else httpx.Response(200, json=_results(index.search(query)))
        if urls.host(str(request.url)) not in hosts:
            raise httpx.ConnectError("no such host in the corpus") from socket.gaierror(socket.EAI_NONAME, "unknown")
        page = pages.get(urls.page(str(request.url)))
        if page is None or page.status != 200:
            return httpx.Response(page.status if page else 404, html="<title>Not available</title>")
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in page.text.split("\n"))
        return httpx.Response(200, html=f"<html><body><h1>{html.escape(page.title)}</h1>{paragraphs}</body></html>")

    return httpx.MockTransport(answer)


def _query(body: bytes) -> str | None:
    """DSH asks a model to search: `Perform a web search for the query: ...`."""
    try:
        content = json.loads(body)["messages"][-1]["content"]
        text: str = content if isinstance(content, str) else content[0]["text"]
        return text.partition("query: ")[2] or text
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _results(pages: list[Page]) -> dict[str, object]:
    from dsheval.protocols.web.words import sentences

    rows = [{"type": "web_search_result", "url": page.url, "title": page.title} for page in pages]
    snippets = [{"url": page.url, "cited_text": sentences(page.text)[0]} for page in pages]
    blocks = [{"type": "web_search_tool_result", "content": rows}, {"type": "text", "text": "", "citations": snippets}]
    return {"content": blocks, "usage": {"input_tokens": 0, "output_tokens": 0}}
