"""Anthropic's messages."""

import json
from collections.abc import Iterator

from dsheval.gateway.conversation import Call, Conversation, Message, Reply
from dsheval.gateway.wire.base import Json, Tally, Wire, texts_of
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model

_FINISH = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}
_TOOL_CHANGES = {"anthropic-beta": "mid-conversation-tool-changes-2026-07-01"}


class Anthropic(Wire):
    path = "messages"
    fields = frozenset({"messages", "system", "tools", "tool_choice", "stop_sequences", "stream"})
    closing = 'event: message_stop\ndata: {"type": "message_stop"}\n\n'

    def url(self, base: str, path: str) -> str:
        return f"{base.rstrip('/').removesuffix('/v1')}/v1/{path}"

    def headers(self, key: str | None, body: Json) -> dict[str, str]:
        headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
        return headers | (_TOOL_CHANGES if any(map(_changes_tools, body.get("messages", ()))) else {})

    def request(self, user: str, system: str, *, json_object: bool) -> Json:
        return {"messages": [{"role": "user", "content": user}], "stream": False} | (
            {"system": system} if system else {}
        )

    def finish_request(self, shaped: Json, model: Model) -> Json:
        shaped.setdefault("max_tokens", model.max_tokens)  # This API requires one.
        if model.thinking == "off":
            shaped["thinking"] = {"type": "disabled"}
        elif model.thinking:
            # Anthropic's own `enabled` needs a budget in place of an effort.
            shaped["thinking"] = {"type": "adaptive" if model.is_standard else "enabled"}
            shaped["output_config"] = {"effort": model.thinking}
        return shaped

    def take(self, value: Json, tally: Tally) -> None:
        message, delta = value.get("message") or value, value.get("delta") or {}
        tally.model = str(message.get("model") or tally.model)
        tally.closed |= value.get("type") == "message_stop"
        tally.usage |= {key: count for key, count in (message.get("usage") or {}).items() if count}
        for block in (*(message.get("content") or ()), value.get("content_block") or {}, delta):
            tally.say(block.get("text"))
            tally.used_tools |= block.get("type") == "tool_use"
            tally.size += sum(len(str(block.get(key) or "")) for key in ("thinking", "partial_json", "input"))
        if finish := delta.get("stop_reason") or message.get("stop_reason") or ("content" in value and "end_turn"):
            tally.finish = _FINISH.get(finish, str(finish))

    def counts(self, usage: Json) -> tuple[int, int, int]:
        cached = usage.get("cache_read_input_tokens", 0)
        fresh = usage.get("input_tokens", 0) + usage.get("cache_creation_input_tokens", 0)
        return fresh + cached, cached, usage.get("output_tokens", 0)

    def conversation(self, body: Json) -> Conversation:
        messages = [Message("system", text) for text in texts_of(body.get("system"))]
        for message in body["messages"]:
            content = message["content"]
            blocks: list[Json] = [{"type": "text", "text": content}] if isinstance(content, str) else content
            if message["role"] == "assistant":
                calls = tuple(Call(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use")
                messages.append(Message("assistant", "\n".join(texts_of(blocks)), calls))
                continue
            for block in blocks:
                if block["type"] == "tool_result":
                    messages.append(Message("tool", "\n".join(texts_of(block.get("content")))))
                elif block["type"] == "text":
                    messages.append(Message(message["role"], str(block["text"])))
        return Conversation(tuple(messages), tuple(tool["name"] for tool in body.get("tools") or ()))

    def whole(self, reply: Reply, usage: Usage, model: str, name: str) -> Json:
        calls = [
            {"type": "tool_use", "id": f"call_{name}_{index}", "name": call.name, "input": call.arguments}
            for index, call in enumerate(reply.calls)
        ]
        return {
            "id": name,
            "type": "message",
            "role": "assistant",
            "model": model,
            "content": [*([{"type": "text", "text": reply.text}] if reply.text else []), *calls],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": usage.input, "output_tokens": usage.output},
        }

    def events(self, whole: Json) -> Iterator[str]:
        opening = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 0}}
        yield _event("message_start", message=whole | opening)
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                arguments = json.dumps(block["input"], ensure_ascii=False)
                start, delta = block | {"input": {}}, {"type": "input_json_delta", "partial_json": arguments}
            yield _event("content_block_start", index=index, content_block=start)
            yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        yield _event("message_delta", delta={"stop_reason": whole["stop_reason"]}, usage=whole["usage"])
        yield self.closing


def _changes_tools(message: Json) -> bool:
    """DSH 0.2 announces a tool that a plugin adds or removes during a session, in blocks that need an opt-in."""
    blocks = message["content"] if isinstance(message.get("content"), list) else ()
    return any(isinstance(block, dict) and block.get("type") in ("tool_addition", "tool_removal") for block in blocks)


def _event(kind: str, **data: object) -> str:
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n"
