import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.protocols.web.ledger import Ledger
from dsheval.protocols.web.referee import referee
from dsheval.protocols.web.results import Result
from dsheval.protocols.web.tools import kinds_of
from dsheval.records.transcript import WebRequest
from dsheval.spec.plugin import Plugin
from dsheval.spec.task import Limits
from support.web import FERRY, LIGHT, called, searched, trial

PLUGIN = Plugin(name="p", source={"npm": "p@1.0.0"}, tools={"find": "search", "research_init": "planning"})


def ledger(*calls, **more):
    return Ledger(trial("research", {"answers": ["x"]}, "", calls, **more))


def rulings(limits, *calls):
    judge = referee(kinds_of(PLUGIN), Limits.model_validate(limits))
    return [judge(call) for call in calls]


def test_reaching_a_limit_is_allowed_and_each_query_counts():
    two = called("web_search", {"queries": ["a", "b", "A"]})
    assert rulings({"searches": 3}, two, searched(query="c"), searched(query="d")) == [None, None, "searches"]


def test_a_name_that_holds_search_is_no_search():
    calls = [called("research_init", {"query": "a"}), called("research_other", {"query": "a"}), called("grep")]
    assert rulings({"searches": 0, "researchCalls": 1}, *calls) == [None] * 3


def test_another_option_or_spelling_is_the_same_query():
    calls = [called("find", {"q": "Ｔｉｄａｌ  power", "page": 1}), called("find", {"q": "tidal power", "page": 2})]
    assert rulings({"queryUses": 1}, *calls) == [None, "queryUses"]


def test_children_that_one_call_started_count_when_they_act():
    calls = [called("workflow", session="root"), called("read", session="a"), called("read", session="b")]
    assert rulings({"subagents": 1}, *calls) == [None, None, "subagents"]


@pytest.mark.parametrize(
    "text",
    [
        f"- [Title]({LIGHT}) — A snippet.",
        f"1. Title\n   URL: {LIGHT}\n   A snippet.",
        f"Title: {LIGHT} - A snippet.",
        json.dumps({"data": [{"link": LIGHT, "name": "Title", "description": "A snippet."}]}),
    ],
)
def test_a_tool_that_returns_only_text_has_rows_too(text):
    assert Result(called("find", result=text)).hits == [(LIGHT, "Title", "A snippet.")]


def test_bare_urls_are_incomplete_rows():
    found = ledger(called("find", {"q": "a"}, f"Sources:\n{LIGHT}\n{FERRY}"), plugin=PLUGIN)
    assert found.metrics()["structured-completeness"] == pytest.approx(1 / 3)


def test_only_flags_make_a_failure_or_a_fallback():
    calls = [
        called("find", result=f"Error rates and fallback plans failed: {LIGHT}"),
        called("find", result=json.dumps({"provider": "b", "fallbackUsed": True, "engines": [{"ok": False}]})),
        called("find", result='{"ok": false}'),
        called("web_fetch", {"url": FERRY}, f"Fetched {FERRY} (HTTP 404)", meta={"statusCode": 404}),
    ]
    found = ledger(*calls, plugin=PLUGIN)
    assert list(found.retrieved.values()) == [LIGHT]
    wanted = {"tool-success": 0.5, "tool-errors": 2, "fallbacks": 1, "fallback-recovery": 1, "providers": 1}
    assert found.metrics().items() >= wanted.items()


def test_what_the_agent_wrote_itself_is_not_retrieved():
    calls = [
        called("find", {"q": FERRY}, f"No results for {FERRY}"),
        called("read", {"file_path": "notes.md"}, FERRY),
        called("subagent", {}, FERRY),
        called("bash", {"command": f"echo {FERRY}"}, FERRY, at=1),
        called("bash", {"command": f"curl {LIGHT}"}, "214 steps", at=2),
    ]
    found = ledger(*calls, plugin=PLUGIN, requests=(WebRequest(method="GET", host="lights.example", at=2.05),))
    assert list(found.retrieved.values()) == [LIGHT]


def test_a_plugin_is_used_through_its_tools_or_the_provider_that_it_replaces():
    provider = PLUGIN.model_copy(update={"tools": {"web_search": "search"}})
    assert ledger(searched(), plugin=PLUGIN, plugin_tools=("find",)).plugin_unused
    assert not ledger(called("find"), plugin=PLUGIN, plugin_tools=("find",)).plugin_unused
    assert not ledger(searched(), plugin=provider, plugin_tools=("find",)).plugin_unused
    assert not ledger(searched()).plugin_unused


KEYS = st.sampled_from(["url", "title", "ok", "queries", "q", "statusCode", "provider", "fallback"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=9) | st.just(LIGHT),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, VALUES, VALUES)
def test_any_call_can_be_counted(arguments, meta, result):
    metrics = ledger(called("web_search", arguments, json.dumps(result), meta=meta)).metrics()
    assert metrics["searches"] >= 1
    assert 0 <= (metrics["structured-completeness"] or 0) <= 1
