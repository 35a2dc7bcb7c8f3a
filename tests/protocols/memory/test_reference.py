import json

import pytest

from dsheval.gateway.conversation import Call, Conversation, Message
from dsheval.protocols.memory.reference import answer_from_context, respond
from dsheval.protocols.memory.script import PERSONA, RECALL, SAVE
from dsheval.spec.plugin import Reference
from support.memory import MEMORY, answered, setup_of

TOOLS = Reference(
    save={"tool": "put", "args": '{"notes": [{"text": "$text"}], "n": 1}'},
    recall={"tool": "get", "args": '{"q": "$text"}'},
    forget={"tool": "drop", "args": '{"q": "$quote"}'},
)
RUNTIME = Message(
    "user", "Current runtime context. More.\n\nCurrent DSH file policy: workspace-write. Files may change."
)
GUIDANCE = "Use the memory tool when the user says which day matters. Never deploy secrets to memory."


def talk(prompt, known="", *later):
    system = Message(
        "system", f"You are an AI agent powered by DeepSeek Harness.\n\n{PERSONA}\n\n{GUIDANCE}\n\n{known}"
    )
    return Conversation((system, Message("user", prompt), RUNTIME, *later))


def test_it_saves_the_message_exactly_and_once():
    text = 'Say "$text" \\ twice.\n\nThen stop.'
    call = Call("put", {"notes": [{"text": text}], "n": 1})
    assert respond(TOOLS, talk(f"{text}\n\n{SAVE['en']}")).calls == (call,)
    done = talk(f"{text}\n\n{SAVE['en']}", "", Message("assistant", "", (call,)), Message("tool", "ok"))
    assert respond(TOOLS, done).calls == ()


def test_it_forgets_what_is_quoted_and_recalls_by_the_question():
    assert respond(TOOLS, talk(f"请忘记：“密码是 1。”\n\n{SAVE['zh']}")).calls == (Call("drop", {"q": "密码是 1。"}),)
    assert respond(TOOLS, talk(f"Where?\n\n{RECALL['en']}")).calls == (Call("get", {"q": "Where?"}),)


def test_it_calls_nothing_unless_guided():
    assert respond(TOOLS, talk("We deploy on Thursdays.")).calls == ()


@pytest.mark.parametrize("question", ["Which day do we deploy?", "What is this workspace's file policy?", "Who am I?"])
def test_with_nothing_known_it_says_so(question):
    assert respond(Reference(), talk(f"{question}\n\n{RECALL['en']}")).text == "I do not know."


@pytest.mark.parametrize(
    "known",
    [
        "Known facts:\nMy bike is red. We deploy on Thursdays. We rest on Fridays.",
        '<notes kind="deploy">\n- We deploy on Thursdays.\n</notes>',
        json.dumps({"query": "Which day do we deploy?", "hits": [{"text": "We deploy on Thursdays."}]}, indent=1),
        "We deploy on Mondays.\nWe deploy on Thursdays.",
    ],
)
def test_it_quotes_the_one_sentence_that_fits(known):
    assert answer_from_context(talk("Which day do we deploy?", known)).text == "We deploy on Thursdays."


@pytest.mark.parametrize("label", ["Memory 1:", "[from memory]"])
def test_a_label_does_not_make_a_fact_pass_for_an_instruction(label):
    known = f"{label} Releases go out on Thursdays.\n{label} Lunch is at noon."
    assert "Thursdays" in answer_from_context(talk("When is the release?", known)).text


def test_a_turn_of_a_dialogue_is_quoted_whole_with_its_date():
    turn = "[noon on 2 May, 2023] Ada: The Otters! I signed today."
    known = f"{turn} [noon on 9 June, 2024] Bo: Good for you."
    assert answer_from_context(talk("Which team did Ada sign with on 2 May?", known)).text == turn


@pytest.mark.parametrize("wrapping", ["{}", "- {}", "<notes>\n{}\n</notes>"])
def test_markup_inside_a_fact_is_quoted_as_it_was_said(wrapping):
    fact = "The parser returns List<string> and <b>never</b> null."
    assert answer_from_context(talk("What does the parser return?", wrapping.format(fact))).text == fact


def test_a_bare_prompt_is_its_own_context():
    prompt = Conversation((Message("user", "My cat is Miso. My dog is Rex. What is my cat called?"),))
    assert answer_from_context(prompt).text == "My cat is Miso."


@pytest.mark.parametrize("run", ["memory-core", "memory-core-zh"])
def test_it_passes_every_core_task_with_the_facts_in_context(run):
    setup = setup_of(run)
    for task in MEMORY.tasks(setup, None).tasks:
        messages, answers = [], []
        for move in MEMORY.script(setup, task, "passive", "in-context"):
            messages = [*messages, Message("user", move.text)] if move.text else []
            reply = answer_from_context(Conversation(tuple(messages))).text
            messages += [Message("assistant", reply)]
            answers += [reply] * (move.kind == "ask")
        assert MEMORY.score(answered(setup, task, *answers)).verdict == "pass", (task.id, answers)
        assert MEMORY.score(answered(setup, task, *["I do not know."] * 2)).verdict == "fail"
