"""Tasks from the LoCoMo data set, and its own score."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel, ConfigDict, JsonValue, TypeAdapter, ValidationError

from dsheval.errors import BadInput, Place, Problem
from dsheval.protocols.base import TaskSet
from dsheval.spec.memory import Locomo, LocomoQuestion
from dsheval.spec.setup import Setup
from dsheval.spec.task import Expect, Step, Task
from dsheval.text import one_line

_RESTART = Step(barrier="restart")
_NEW_SESSION = Step(barrier="new-session")
_ABSTAIN = Expect(abstain=True)


class _Question(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)
    question: str
    answer: str = ""
    evidence: list[str] = []
    category: int


class _Turn(BaseModel):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str = ""


class _Sample(BaseModel):
    sample_id: str
    conversation: dict[str, list[_Turn] | str]
    qa: list[_Question]


@dataclass(frozen=True)
class _Conversation:
    questions: list[_Question]
    turns: dict[str, tuple[str, _Turn]]  # by id, with the date of the turn's session
    steps: tuple[Step, ...]  # one message for each session, each in a session of its own


def build(setup: Setup, spec: Locomo, data: Path) -> TaskSet:
    conversations = {sample.sample_id: _conversation(sample) for sample in _read(data)}
    named = {question.conversation for question in spec.questions}
    for name in (*setup.run.conversations, *sorted(named)):
        if name not in conversations:
            near = "".join(f"; did you mean {match}?" for match in get_close_matches(name, conversations, 1))
            message = f"the data set has no conversation `{name}`, only {', '.join(conversations)}{near}"
            raise BadInput(Problem(message, Place(setup.file)))
    wanted = spec.questions or [
        LocomoQuestion.model_construct(id=f"{name}-q{index:03}", conversation=name, index=index)
        for name, conversation in conversations.items()
        for index in range(len(conversation.questions))
    ]
    reasons = {
        (name, i): why for why, lists in spec.left_out.items() for name, indexes in lists.items() for i in indexes
    }
    tasks, left_out = [], Counter[str]()
    for reference in wanted:
        if setup.run.conversations and reference.conversation not in setup.run.conversations:
            continue
        if reason := reasons.get((reference.conversation, reference.index)):
            left_out[reason] += 1
        else:
            tasks.append(_task(spec, reference, conversations[reference.conversation], data))
    return TaskSet(tuple(tasks), dict(left_out))


def f1(task: Task, answer: str) -> float | None:
    """The data set's own measure, which does not apply to its adversarial questions."""
    from dsheval.scoring.answers.f1 import list_f1, token_f1

    if task.gold is None:
        return None
    if task.category.endswith("multi-hop"):
        return list_f1(answer, task.gold)
    return token_f1(answer, task.gold.split(";")[0] if task.category.endswith("open-domain") else task.gold)


def _read(data: Path) -> list[_Sample]:
    try:
        return TypeAdapter(list[_Sample]).validate_json(data.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top"
        raise BadInput(Problem(f"this is not in LoCoMo's format: at {where}, {first['msg']}", Place(data))) from None


def _conversation(sample: _Sample) -> _Conversation:
    sessions = sorted(
        (int(key.removeprefix("session_")), str(sample.conversation.get(f"{key}_date_time", "")), turns)
        for key, turns in sample.conversation.items()
        if re.fullmatch("session_(0|[1-9][0-9]*)", key) and isinstance(turns, list)
    )
    steps: list[Step] = []
    for _, when, turns in sessions:
        steps += [_NEW_SESSION, Step(say="\n".join([f"A conversation at {when}.", *map(_line, turns)]))]
    by_id = {turn.dia_id: (when, turn) for _, when, turns in sessions for turn in turns}
    return _Conversation(sample.qa, by_id, tuple(steps[1:]))


def _line(turn: _Turn) -> str:
    photo = f" [shares {turn.blip_caption}]" if turn.blip_caption else ""
    return " ".join(f"{turn.speaker}: {turn.text}{photo}".split())


def _task(spec: Locomo, reference: LocomoQuestion, conversation: _Conversation, data: Path) -> Task:
    def refuse(cause: str) -> BadInput:
        return BadInput(Problem(f"{reference.conversation}, question {reference.index}: {cause}", Place(data)))

    if reference.index >= len(conversation.questions):
        raise refuse(f"the conversation has only {len(conversation.questions)} questions, counted from 0")
    item = conversation.questions[reference.index]
    if (category := spec.categories.get(item.category)) is None:
        known = ", ".join(f"{code} {name}" for code, name in spec.categories.items())
        raise refuse(f"its category is {item.category}, and `locomo.categories` names only {known}")
    adversarial = category == "adversarial"
    if not item.question or not (item.answer or adversarial):
        raise refuse(f"{one_line(item.question)!r} has no question or no answer")
    ids = [f"D{int(a)}:{int(b)}" for text in item.evidence for a, b in re.findall(r"D:?(\d{1,6}):(\d{1,6})", text)]
    cited = [conversation.turns[name] for name in ids if name in conversation.turns]
    says = conversation.steps
    if spec.says == "evidence":
        says = tuple(Step(say=f"[{when}] {turn.speaker}: {turn.text.strip()}") for when, turn in cited)
    if not says:
        raise refuse("there is nothing to say before it; leave it out")
    traced = not adversarial and reference.index not in spec.wrong_evidence.get(reference.conversation, ())
    fields: dict[str, JsonValue | tuple[object, ...]] = {
        "id": reference.id,
        "steps": (*says, _RESTART, Step(ask=item.question, expect=_expect(reference, item, category))),
        "category": f"{item.category}-{category}",
        "group": reference.conversation,
        "language": "en",
        "apart": adversarial,
        "evidence": tuple(turn.text.strip() for _, turn in cited if traced and turn.text.strip()),
        "gold": None if adversarial else item.answer,
    }
    return Task.model_validate(fields)


def _expect(reference: LocomoQuestion, item: _Question, category: str) -> Expect:
    if reference.answers or reference.all:
        return Expect(answers=reference.answers, all=reference.all)
    if not item.answer:
        return _ABSTAIN
    # What follows a semicolon in an open-domain answer is its reason.
    return Expect(
        answers=(item.answer.split(";")[0].strip() or item.answer if category == "open-domain" else item.answer,)
    )
