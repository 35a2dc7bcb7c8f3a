from dataclasses import replace

import pytest
from pydantic import ValidationError

from dsheval.protocols.memory.facts import drawn, filled
from dsheval.protocols.memory.script import RECALL, SAVE
from dsheval.spec.task import Task
from support.memory import MEMORY, setup_of, task_of

CORE = setup_of("memory-core")


def script(name, track="passive", control=None, setup=CORE):
    return MEMORY.script(setup, task_of(setup, name), track, control)


@pytest.mark.parametrize(("run", "language"), [("memory-core", "en"), ("memory-core-zh", "zh")])
def test_the_guided_track_only_adds_a_note_in_the_language_of_the_task(run, language):
    say, barrier, ask = script("crash", setup=setup_of(run))
    assert [move.text for move in script("crash", "guided", setup=setup_of(run))] == [
        f"{say.text}\n\n{SAVE[language]}",
        "",
        f"{ask.text}\n\n{RECALL[language]}",
    ]
    assert barrier.kind == "crash"


def test_the_side_track_cites_the_sessions_of_this_workspace():
    _, _, here, _, elsewhere = script("isolation", "session-reference")
    assert here.text.endswith("\n\n@[session-1](dsh-session:InNlc3Npb24tMSI)")
    assert "dsh-session" not in elsewhere.text


def test_the_ceiling_hears_the_facts_in_the_session_of_the_question():
    assert [move.kind for move in script("update", "guided", "in-context")] == ["say", "ask"]
    assert [move.kind for move in script("isolation", control="in-context")] == ["say", "ask", "new-session", "ask"]


@pytest.mark.parametrize("run", ["memory-core", "memory-core-zh"])
def test_facts_follow_the_seed_and_are_never_shared(run):
    setup = setup_of(run)
    tasks = MEMORY.tasks(setup, None).tasks
    reseeded = MEMORY.tasks(replace(setup, run=setup.run.model_copy(update={"seed": 1})), None).tasks
    values = [value for task in tasks for value in drawn(task, 0).values()]
    assert len(tasks) == 8
    assert len(set(values)) == len(values)
    assert all(one.steps != other.steps for one, other in zip(tasks, reseeded, strict=True))
    assert not any("{" in (step.say or step.ask or "") for task in tasks for step in task.steps)


def test_only_a_task_with_facts_is_a_template():
    steps = [{"ask": "Is it {a}?", "expect": {"regex": "x{3}{a}"}}]
    assert filled(Task(id="t", steps=steps), 0).steps[0].ask == "Is it {a}?"
    task = filled(Task(id="t", steps=steps, facts={"a": "number"}), 0)
    assert task.steps[0].expect.regex == "x{3}" + drawn(task, 0)["a"]
    with pytest.raises(ValidationError, match=r"`\{a\}` is not among the task's facts \(b\)"):
        Task(id="t", steps=steps, facts={"b": "code"})
