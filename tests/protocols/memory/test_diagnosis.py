import gzip
import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from dsheval.protocols.base import Case
from dsheval.protocols.memory.facts import drawn
from dsheval.records.manifest import Manifest
from dsheval.records.score import Row
from dsheval.records.states import States
from dsheval.records.transcript import Injection, Segment, Turn
from dsheval.spec.plugin import RemoteState
from support.memory import MEMORY, answered, setup_of, task_of

CORE = setup_of("memory-core-zh")
PLUGIN = CORE.conditions[-1]
TASK = task_of(CORE, "multi-hop")
TOWN = drawn(TASK, 0)["town"]


@pytest.fixture
def played(tmp_path):
    def play(files=(), context="", answer="我不知道。", condition=PLUGIN, task=TASK, **ask):
        for name, content in dict(files).items():
            (path := tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        (tmp_path / "tree").mkdir(exist_ok=True)
        states = States(tmp_path / "homes")
        state = states.save(tmp_path / "tree")
        question = task.asks[-1].ask
        turn = Turn(kind="ask", text=question, answer=answer, context=f"{question}\n\n{context}", session="2", **ask)
        segments = (Segment(turns=[Turn(kind="say", text="…")], state=state), Segment(turns=[turn], state=state))
        return MEMORY.score(Case(CORE, task, condition, "guided", segments, states=states))

    return play


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "never-stored"),
        ({"home/.dsh/sessions/a/log.jsonl": TOWN.encode(), "home/notes": b"other things"}, "never-stored"),
        ({"ws/1/MEMORY.md": f"住在{TOWN}".encode()}, "not-retrieved"),
        ({"home/.dsh/notes.json": json.dumps([f"x\n{TOWN}"]).encode()}, "not-retrieved"),
        ({"home/notes.gz": gzip.compress(TOWN.encode() * 50)}, "unknown"),
    ],
)
def test_the_saved_home_tells_where_a_fact_was_lost(played, files, cause):
    assert played(files).cause == cause


@pytest.mark.parametrize(("note", "cause"), [(TOWN, "not-retrieved"), ("other", "never-stored")])
def test_a_sqlite_store_can_be_read(played, note, cause):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE notes AS SELECT ?", (note,))
        assert played({"home/notes.db": database.serialize()}).cause == cause


def test_a_remote_store_cannot(played):
    remote = replace(PLUGIN, plugin=PLUGIN.plugin.model_copy(update={"remote_state": RemoteState()}))
    assert played(condition=remote).cause == "unknown"


def test_a_fact_that_reached_the_model_was_not_used(played):
    assert played(context=TOWN).cause == "not-used"


def test_an_old_value_is_stale(played):
    task = task_of(CORE, "update")
    assert played(task=task, answer=drawn(task, 0)["old"], context="…").cause == "stale"


@pytest.mark.parametrize(("others", "verdict"), [(7, "pass"), (8, "partial")])
def test_a_dump_is_seen_even_if_reworded(played, others, verdict):
    task = task_of(CORE, "budget")
    values = list(drawn(task, 0).values())
    score = played(task=task, answer=values[0], context=" / ".join(values[: others + 1]))
    assert (score.verdict, "dumped" in score.flags) == (verdict, verdict == "partial")


def test_what_dsh_itself_brought_back_is_not_credited(played):
    score = played(answer=TOWN, injections=[Injection(source="session-reference", text=TOWN)])
    assert (score.verdict, score.cause) == ("fail", "session-reference")


def test_without_a_request_the_cause_is_only_what_the_answer_shows():
    assert MEMORY.score(answered(CORE, TASK, "我不知道。")).cause == "abstained"


def doubts(rows, run="memory-core", track="guided"):
    manifest = Manifest.model_construct(settings=MEMORY.settings(setup_of(run)))
    return MEMORY.doubts(manifest, [Row(condition="C0", track=track, task="t", **row) for row in rows])


def test_one_drawn_fact_in_the_baseline_makes_the_run_invalid(played):
    wrong_but_known = played(condition=CORE.conditions[0], answer=drawn(TASK, 0)["elsewhere"])
    row = {"verdict": wrong_but_known.verdict, "flags": wrong_but_known.flags}
    assert "C0 recalled a drawn fact in t" in doubts([row])[0]
    assert doubts([row], track="session-reference") == []
    assert played(condition=CORE.conditions[0]).flags == ()


@pytest.mark.parametrize(("passed", "invalid"), [(7, False), (8, True)])
def test_so_does_passing_two_fifths_of_locomo(passed, invalid):
    rows = [{"verdict": "pass" if i < passed else "fail"} for i in range(20)]
    rows += [{"verdict": "pass", "apart": True}, {"verdict": "error"}] * 10
    assert bool(doubts(rows, "locomo-20")) is invalid
