"""OpenAI's chat completions."""

import json
from collections.abc import Iterator
from typing import Any

from dsheval.errors import Fault
from dsheval.gateway.conversation import Call, Conversation, Message, Reply
from dsheval.gateway.wire.base import Json, Tally, Wire, texts_of
from dsheval.records.transcript import Usage
from dsheval.spec.model import Model

_FINISH = {"tool_calls": "stop", "function_call": "stop", "content_filter": "refusal"}
_BROKEN_OFF = ("insufficient_system_resource", "aborted", "abort", "error")
_UNSEEN = ("reasoning_content", "reasoning", "tool_calls")


class OpenAi(Wire):
    path = "chat/completions"
    fields = frozenset({"messages", "tools", "tool_choice", "parallel_tool_calls", "response_format", "stop", "stream"})
    closing = "data: [DONE]\n\n"

    def url(self, base: str, path: str) -> str:
        return f"{base.rstrip('/')}/{path}"

    def headers(self, key: str | None, body: Json) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def request(self, user: str, system: str, *, json_object: bool) -> Json:
        messages = [{"role": role, "content": text} for role, text in (("system", system), ("user", user)) if text]
        return {"messages": messages, "stream": False} | (
            {"response_format": {"type": "json_object"}} if json_object else {}
        )

    def finish_request(self, shaped: Json, model: Model) -> Json:
        if shaped.get("stream"):
            shaped["stream_options"] = {"include_usage": True}
        if model.thinking not in (None, "off"):
            shaped["reasoning_effort"] = model.thinking
        return _as_standard(shaped, model) if model.is_standard else _as_deepseek(shaped, model)

    def take(self, value: Json, tally: Tally) -> None:
        tally.model = str(value.get("model") or tally.model)
        tally.usage |= {key: count for key, count in (value.get("usage") or {}).items() if count is not None}
        for choice in (value.get("choices") or ())[:1]:
            message = choice.get("delta") or choice.get("message") or {}
            for text in texts_of(message.get("content")):
                tally.say(text)
            tally.say(message.get("refusal"))
            tally.used_tools |= bool(message.get("tool_calls"))
            tally.size += sum(len(str(message.get(key) or "")) for key in _UNSEEN)
            # Some servers leave the finish reason out of a whole reply; a stream without one was cut.
            finish = (
                "refusal" if message.get("refusal") else choice.get("finish_reason") or ("message" in choice and "stop")
            )
            if finish in _BROKEN_OFF:
                raise Fault(f"the provider broke off its reply: {finish}")
            if finish and tally.finish != "refusal":
                tally.finish = _FINISH.get(finish, str(finish))

    def counts(self, usage: Json) -> tuple[int, int, int]:
        cached = usage.get("prompt_cache_hit_tokens") or (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        prompt = usage["prompt_tokens"]
        # Some servers count reasoning in the total only.
        return prompt, cached or 0, max(usage["completion_tokens"], usage.get("total_tokens", 0) - prompt)

    def conversation(self, body: Json) -> Conversation:
        messages = []
        for message in body["messages"]:
            role: Any = {"developer": "system"}.get(message["role"], message["role"])
            texts = texts_of(message.get("content"))
            if role == "user":
                messages += [Message(role, text) for text in texts]
            else:
                calls = tuple(_call(call["function"]) for call in message.get("tool_calls") or ())
                messages.append(Message(role, "\n".join(texts), calls))
        return Conversation(tuple(messages), tuple(tool["function"]["name"] for tool in body.get("tools") or ()))

    def whole(self, reply: Reply, usage: Usage, model: str, name: str) -> Json:
        calls = [
            {
                "index": index,
                "id": f"call_{name}_{index}",
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for index, call in enumerate(reply.calls)
        ]
        message = {"role": "assistant", "content": reply.text} | ({"tool_calls": calls} if calls else {})
        return {
            "id": name,
            "object": "chat.completion",
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
            "usage": {"prompt_tokens": usage.input, "completion_tokens": usage.output, "total_tokens": usage.total},
        }

    def events(self, whole: Json) -> Iterator[str]:
        (choice,) = whole["choices"]
        head = {"id": whole["id"], "object": "chat.completion.chunk", "model": whole["model"]}
        last = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
        yield f"data: {json.dumps(head | {'choices': [{'index': 0, 'delta': choice['message']}]})}\n\n"
        yield f"data: {json.dumps(head | {'choices': [last], 'usage': whole['usage']})}\n\n"
        yield self.closing


def _as_standard(shaped: Json, model: Model) -> Json:
    if "max_tokens" in shaped:
        shaped["max_completion_tokens"] = shaped.pop("max_tokens")
    return shaped | ({"reasoning_effort": "none"} if model.thinking == "off" else {})


def _as_deepseek(shaped: Json, model: Model) -> Json:
    if model.thinking:
        shaped["thinking"] = {"type": "enabled" if model.thinks else "disabled"}
    if model.thinks and shaped.get("tools"):
        # DeepSeek refuses an earlier turn without this field, and DSH leaves it out where there was no reasoning.
        shaped["messages"] = [
            {"reasoning_content": ""} | message if message.get("role") == "assistant" else message
            for message in shaped["messages"]
        ]
    return shaped


def _call(function: Json) -> Call:
    try:
        return Call(function["name"], dict(json.loads(function["arguments"])))
    except (ValueError, TypeError):  # Models do write arguments that are no JSON object.
        return Call(function["name"])
