import asyncio
import socket

import httpx
import pytest

from dsheval.errors import Fault
from dsheval.net.guard import Guard
from dsheval.protocols.web import links, pages
from dsheval.protocols.web.ledger import Ledger
from support.web import searched, trial

FILLER = "Nothing of note is said in this sentence. " * 400


async def endless():
    while True:
        yield b"<p>more</p>" * 10_000


def site(request):
    if request.url.host == "gone.test":
        raise httpx.ConnectError("unknown") from socket.gaierror(socket.EAI_NONAME, "unknown")
    name = request.url.path.strip("/")
    if name == "slow":
        raise httpx.ReadTimeout("slow")
    if name.isdecimal():
        return httpx.Response(int(name), text="text")
    moves = {"home": "/", "old": "/", "walled": "/login?next=x", "loop": "/loop", "hop": "/hop-"}
    if name in moves or (name.startswith("hop-") and len(name) < 9):
        return httpx.Response(302, headers={"location": moves.get(name, f"/{name}-")})
    replies = {
        "soft": {"html": "<title>404 Not Found</title>"},
        "about-404": {"html": "<title>404 ways to cook rice</title>"},
        "pdf": {"content": b"%PDF", "headers": {"content-type": "application/pdf"}},
        "gbk": {"content": '<meta charset="gbk"><p>南禅寺'.encode("gbk"), "headers": {"content-type": "text/html"}},
        "codec": {"content": b"text", "headers": {"content-type": "text/html; charset=base64"}},
        "entity": {"html": "&#" + "1" * 5000},
        "endless": {"content": endless()},
        "long": {"html": f"<p>{FILLER}</p><p>The stair has 214 steps.</p><p>{FILLER}</p>"},
    }
    return httpx.Response(200, **replies.get(name, {"html": "<script>x</script><p>A &amp;\n<b>B</b></p><!-- c -->"}))


def client(handler=site):
    return httpx.AsyncClient(transport=httpx.MockTransport(handler))


def visit(path):
    return asyncio.run(pages.visit(client(), f"http://a.test/{path}"))


def check(text, *retrieved, web=None):
    ledger = Ledger(trial("search", {"graded": True}, text, [searched(*retrieved)]))
    return asyncio.run(links.check(web or client(), ledger, text, "", 30))


@pytest.mark.parametrize(
    ("state", "paths"),
    [
        ("open", "200 hop pdf about-404 home endless codec entity"),
        ("dead", "404 410 soft old"),
        ("blocked", "202 401 403 412 429 walled loop"),
        ("unreachable", "503 slow"),
    ],
)
def test_states(state, paths):
    assert {path: visit(path).state for path in paths.split()} == dict.fromkeys(paths.split(), state)


def test_page_text():
    assert [visit(path).text for path in ("x", "gbk", "pdf")] == ["A & B", "南禅寺", ""]


def test_a_passing_failure_is_tried_again():
    statuses = iter([503, 200])
    assert asyncio.run(pages.visit(client(lambda _: httpx.Response(next(statuses))), "http://a.test/x")).state == "open"


def test_a_name_that_resolves_to_a_private_address_is_never_dialled():
    dialled = []

    async def resolver(host, port):
        return ["10.0.0.1"]

    async def dialer(address, port):
        dialled.append(address)
        raise OSError

    page = asyncio.run(pages.visit(Guard(resolver=resolver, dialer=dialer).client(), "http://inside.example.org/"))
    assert (page.state, dialled) == ("refused", [])


def test_cited_urls_are_checked_however_many_were_retrieved():
    found = check("http://gone.test/x http://a.test/403", *(f"http://a.test/p{n}" for n in range(50)))
    assert [(link.state, link.invented, link.suspicious) for link in found.cited] == [
        ("dead", True, True),
        ("blocked", False, False),
    ]
    assert len(found.retrieved) == 30


def test_citations_past_the_limit_get_no_free_pass(monkeypatch):
    monkeypatch.setattr(links, "MOST_CITED", 1)
    assert [link.suspicious for link in check("http://a.test/x http://a.test/y").cited] == [False, True]


def test_sources_are_sites_and_a_blocked_page_counts_only_if_retrieved():
    text = "http://a.test/x#1 http://a.test/x#2 http://m.a.test/y http://b.test/403 http://c.test/403"
    found = check(text, "http://b.test/403")
    assert (found.sites, found.metrics()["citation-validity"]) == (2, 1)
    assert [(link.text, link.second_hand) for link in found.cited[2:]] == [("A snippet.", True), ("", False)]


@pytest.mark.parametrize(
    "text", ["Its stair has 214 steps http://a.test/long", "214 steps [1].\n\nRefs\n[1] http://a.test/long"]
)
def test_the_judge_gets_the_passage_that_a_page_is_cited_for(text):
    (link,) = check(text).cited
    assert "The stair has 214 steps." in link.text
    assert len(link.text) <= links.PAGE_SIZE


def test_an_offline_machine_is_a_fault_and_not_a_finding():
    with pytest.raises(Fault, match="offline"):
        check("http://gone.test/x", "http://gone.test/x")


def test_a_page_is_opened_once_for_all_trials():
    asked = []
    web = client(lambda request: asked.append(request) or httpx.Response(200, text="text"))
    assert check("http://a.test/x", web=web) == check("http://a.test/x", web=web)
    assert len(asked) == 1
