"""The reference model's part: it saves, forgets or recalls when told to, and answers by quoting its context."""

import json
import re
from dataclasses import dataclass

from pydantic import JsonValue

from dsheval.gateway.conversation import Call, Conversation, Message, Reply
from dsheval.protocols.memory.quoting import best_sentences, order_to_forget
from dsheval.protocols.memory.script import PERSONA, RECALL, SAVE
from dsheval.scoring.answers.folding import has_han
from dsheval.spec.plugin import Reference, ToolUse

_DSH_OWN = re.compile(
    r"^(You are an AI agent powered by|Current runtime context\.|Current DSH file policy|Approval policy:).*", re.M
)
_NOTES = re.compile("|".join(map(re.escape, [*SAVE.values(), *RECALL.values(), PERSONA])))
_MENTION = re.compile(r"@session-\d+|@\[session-\d+\]\(\S+\)")


@dataclass(frozen=True)
class _Prompt:
    message: Message
    text: str  # less the instruction
    saving: bool
    recalling: bool
    called: bool  # a tool was called already in this turn


def respond(tools: Reference, conversation: Conversation) -> Reply:
    prompt = _prompt(conversation)
    if prompt is None:
        return answer_from_context(conversation)
    use = tools.recall if prompt.recalling else None
    if prompt.saving:
        use = tools.forget if order_to_forget(prompt.text) else tools.save
    if use and not prompt.called:
        return Reply(calls=(_call(use, prompt.text),))
    if prompt.saving:
        return Reply("好的。" if has_han(prompt.text) else "Noted.")
    return answer_from_context(conversation)


def answer_from_context(conversation: Conversation) -> Reply:
    """The sentence of the context that best matches the question, or an admission that there is none."""
    prompt = _prompt(conversation)
    if prompt is None:
        return Reply("I do not know.")
    passages = [
        without_boilerplate(message.text)
        for message in conversation.messages
        if message.role != "assistant" and message is not prompt.message
    ]
    found = best_sentences(_MENTION.sub("", prompt.text).strip(), passages, conversation.tools)
    return Reply(" ".join(found) or ("我不知道。" if has_han(prompt.text) else "I do not know."))


def without_boilerplate(text: str) -> str:
    """Less what DSH and the evaluation say to the model under every condition."""
    return _NOTES.sub("", _DSH_OWN.sub("", text))


def _prompt(conversation: Conversation) -> _Prompt | None:
    """The user's own message in the current turn. Injected context has the same role, and mostly follows it."""
    messages = conversation.messages
    ends = [i for i, message in enumerate(messages) if message.role == "assistant" and not message.calls]
    turn = messages[ends[-1] + 1 :] if ends else messages
    users = [message for message in turn if message.role == "user" and not _DSH_OWN.match(message.text)]
    notes = (*SAVE.values(), *RECALL.values())
    guided = [message for message in users if message.text.rstrip().endswith(notes)]
    asking = [message for message in users if message.text.rstrip().endswith(("?", "？"))]
    if not users:
        return None
    message = (guided or asking or users)[0]
    saving = message.text.rstrip().endswith(tuple(SAVE.values()))
    text = message.text.rstrip().rpartition("\n\n")[0] if guided else message.text
    return _Prompt(message, text, saving, bool(guided) and not saving, any(message.calls for message in turn))


def _call(use: ToolUse, text: str) -> Call:
    values = {"$text": text, "$quote": order_to_forget(text) or text}

    def filled(value: JsonValue) -> JsonValue:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item) for item in value]
        return re.sub(r"\$text|\$quote", lambda match: values[match[0]], value) if isinstance(value, str) else value

    return Call(use.tool, {key: filled(value) for key, value in json.loads(use.args).items()})
