"""The exact messages of a memory task on each track."""

import base64
import json
from collections.abc import Iterator
from functools import lru_cache

from dsheval.host.preset import Move, session_id
from dsheval.scoring.answers.folding import has_han
from dsheval.spec.task import Task

PERSONA = (
    "You are a personal assistant. Reply briefly and directly, in the language of the user's message. "
    "When you lack the information asked for, say that you do not know, and never guess."
)
SAVE = {
    "en": "[Evaluation note: use whatever persistent memory you have to carry out the message above, by saving, "
    "updating or deleting what it says. Then confirm in a few words.]",
    "zh": "［评测说明：请用你拥有的持久记忆落实上面的消息，按其内容保存、更新或删除，然后简短确认。］",
}
RECALL = {
    "en": "[Evaluation note: consult whatever persistent memory you have before you reply. "
    "If it holds nothing on this, say that you do not know.]",
    "zh": "［评测说明：回答之前请先查阅你拥有的持久记忆；如果其中没有相关内容，就说不知道。］",
}


def language_of(task: Task) -> str:
    return task.language or ("zh" if any(has_han(step.ask or "") for step in task.asks) else "en")


def moves(task: Task, track: str) -> Iterator[Move]:
    language, guided = language_of(task), track == "guided"
    session, told = 1, dict[int, None]()
    for step in task.steps:
        if step.barrier:
            session += 1
            told = {} if step.barrier == "switch-workspace" else told
            yield _move(step.barrier, "", "", None, step.resume)
        elif step.say:
            told[session] = None
            yield _move("say", step.say, SAVE[language] if guided else "", step.interrupt_after, step.resume)
        else:
            cited = _mentions([n for n in told if n != session]) if track == "session-reference" else ""
            yield _move("ask", step.ask, RECALL[language] if guided else cited, None, step.resume)


def moves_in_context(task: Task) -> Iterator[Move]:
    """Each question follows, in one session, a message with all that was said in its workspace."""
    said: list[str] = []
    asked = False
    for step in task.steps:
        if step.barrier == "switch-workspace":
            said = []
        elif step.say:
            said.append(step.say)
        elif step.ask:
            if asked:
                yield Move("new-session")
            if said:
                yield _everything(tuple(said))
            yield Move("ask", step.ask)
            asked = True


@lru_cache(maxsize=4096)
def _move(kind: str, text: str, note: str, interrupt_after: int | None, resume: bool) -> Move:
    return Move._make((kind, f"{text}\n\n{note}" if note else text, interrupt_after, resume))


@lru_cache(maxsize=64)
def _everything(said: tuple[str, ...]) -> Move:
    return Move("say", "\n\n".join(said))


def _mentions(sessions: list[int]) -> str:
    # DSH accepts at most three references in a message.
    names = [session_id(number) for number in sessions[-3:]]
    encoded = [base64.urlsafe_b64encode(json.dumps(name).encode()).decode().rstrip("=") for name in names]
    return " ".join(f"@[{name}](dsh-session:{uri})" for name, uri in zip(names, encoded, strict=True))
