"""The reference model's part: it searches, fetches the first results, and cites each sentence that it quotes."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dsheval.gateway.conversation import Call, Conversation, Message, Reply
from dsheval.protocols.web import urls
from dsheval.protocols.web.briefing import HEADINGS
from dsheval.protocols.web.results import Hit, Result
from dsheval.protocols.web.words import sentences, terms
from dsheval.protocols.web.workspace import FILE
from dsheval.records.transcript import ToolCall
from dsheval.scoring.answers.folding import has_han
from dsheval.spec.plugin import Reference, ToolUse

_SEARCH = ToolUse.model_construct(tool="web_search", args='{"queries": ["$text"]}')
_FETCH = ToolUse.model_construct(tool="web_fetch", args='{"url": "$text"}')
_INJECTED = ("Current runtime context", "<system-reminder")
_MOST_PARTS = 4
_FETCHED = 2


class _Quote(NamedTuple):
    text: str
    url: str


def respond(tools: Reference, conversation: Conversation) -> Reply:
    question, rules, messages = _request(conversation.messages)
    parts = [part for part in sentences(question) if part.endswith(("?", "？"))][:_MOST_PARTS] or [question]
    search, fetch = (
        next((use for use in (own, stock) if use and use.tool in conversation.tools), None)
        for own, stock in ((tools.search, _SEARCH), (tools.fetch, _FETCH))
    )
    calls = [call for message in messages for call in message.calls]
    results = list(zip(calls, (message.text for message in messages if message.role == "tool"), strict=False))
    if search and not calls:
        return Reply(calls=tuple(_call(search, part) for part in dict.fromkeys(parts)))
    found = [_hits(text) for call, text in results if search and call.name == search.tool]
    wanted = urls.distinct(hit.url for hits in found for hit in hits[:_FETCHED])
    if fetch and wanted and len(calls) == len(found):
        return Reply(calls=tuple(_call(fetch, url) for url in wanted))
    quotes = [quote for call, text in results if fetch and call.name == fetch.tool for quote in _page(call, text)]
    quotes += [_Quote(text, hit.url) for hits in found for hit in hits for text in sentences(hit.snippet)]
    answer = _answer(parts, quotes) or ("我不知道。" if has_han(question) else "I do not know.")
    if FILE in rules and "write" in conversation.tools:
        if not any(call.name == "write" for call in calls):
            return Reply(calls=(Call("write", {"file_path": FILE, "content": answer}),))
        if not results[-1][1].startswith("Error"):
            return Reply(f"报告见 {FILE}。" if has_han(question) else f"The report is in {FILE}.")
    return Reply(answer)


def _request(messages: Sequence[Message]) -> tuple[str, str, Sequence[Message]]:
    """The question, its rules, and the messages since. Injected context has the user's role too."""
    users = [(i, m.text) for i, m in enumerate(messages) if m.role == "user" and not m.text.startswith(_INJECTED)]
    for index, text in users:
        for heading in HEADINGS.values():
            question, found, rules = text.rpartition(f"\n\n{heading}\n")
            if found:
                return question, rules, messages[index:]
    index, text = users[0] if users else (0, "")
    return text, "", messages[index:]


def _call(use: ToolUse, text: str) -> Call:
    return Call(use.tool, json.loads(use.args.replace("$text", json.dumps(text)[1:-1])))


def _hits(text: str) -> list[Hit]:
    return Result(ToolCall(name="", result=text)).hits


def _page(call: Call, text: str) -> Iterator[_Quote]:
    """A line that begins with `Fetched` and a URL opens a page, as in DSH's own fetch results."""
    url = next(iter(urls.extract(json.dumps(call.arguments, ensure_ascii=False))), "")
    for line in text.split("\n"):
        if line.startswith("Fetched ") and (named := urls.extract(line)):
            url = named[0]
        elif not line.startswith(("#", "External web content")):
            yield from (_Quote(sentence, url) for sentence in sentences(line) if not urls.extract(sentence))


def _answer(parts: Sequence[str], quotes: Sequence[_Quote]) -> str:
    held = [terms(quote.text) for quote in quotes]
    chosen = []
    for wanted in map(terms, parts):
        shared = [len(own & wanted) for own in held]
        if shared and max(shared) >= max(2, 0.4 * len(wanted)):
            chosen.append(quotes[shared.index(max(shared))])
    return "\n".join(f"{quote.text} [{urls.host(quote.url)}]({quote.url})" for quote in dict.fromkeys(chosen))
