"""The fixture plugins on real DSH. Each is given only the task that shows its defect."""

import json

import pytest

from dsheval.paths import FIXTURES
from dsheval_sandbox import probe
from support import need

RUN = f"""\
kind: Run
name: trial
include: [{FIXTURES}/memory/good/plugin.yaml, {FIXTURES}/memory/faulty.yaml]
"""


@pytest.fixture
def applied(cli, tmp_path):
    need(probe("bwrap") is None, "bubblewrap")

    def apply(spec):
        (tmp_path / "spec.yaml").write_text(RUN + spec, encoding="utf-8")
        cli("apply", "spec.yaml", "--sandbox", "bwrap")
        return {(row["condition"], row["task"]): row for row in cli("results", "spec.yaml", "--json").lines}

    return apply


@pytest.mark.parametrize(
    ("benchmark", "task", "defects"),
    [
        ("memory-core", "isolation", {"leaky": ("fail", "leaked")}),
        ("memory-core-zh", "budget", {"dumping": ("partial", "dumped")}),
        ("memory-core", "crash", {"never-saves": ("fail", "never-stored"), "never-recalls": ("fail", "not-retrieved")}),
    ],
)
def test_each_defect_is_diagnosed_as_what_it_is(applied, benchmark, task, defects):
    rows = applied(
        f"benchmark: {benchmark}\ntasks: [{task}]\ntracks: [guided]\nplugins: [good, {', '.join(defects)}]\n"
    )
    found = {condition: (row["verdict"], row["cause"]) for (condition, _), row in rows.items()}
    assert found == {"C0": ("fail", "never-stored"), "good": ("pass", ""), **defects}


def test_dsh_brings_back_a_session_that_the_question_cites(applied):
    rows = applied("benchmark: memory-core\ntasks: [single-hop]\ntracks: [session-reference]\n")
    assert rows["C0", "single-hop"]["verdict"] == "pass"


def test_a_conversation_is_ingested_once_and_no_question_sees_another(applied, cli, tmp_path):
    said = ["I adopted a parrot named Quillon.", "My workshop is in Tarnwick."]
    sessions = {f"session_{n}": [{"speaker": "Ada", "dia_id": f"D{n}:1", "text": said[n - 1]}] for n in (1, 2)}
    asked = {"Which parrot did Ada adopt?": "Quillon", "Where is Ada's workshop?": "Tarnwick"}
    qa = [{"question": question, "answer": answer, "category": 4} for question, answer in asked.items()]
    (tmp_path / "talk.json").write_text(json.dumps([{"sample_id": "talk", "conversation": sessions, "qa": qa}]))
    rows = applied(
        "benchmark: talk\nplugins: [good]\ntracks: [guided]\n---\n"
        "kind: Benchmark\nname: talk\nprotocol: memory\nlocomo: {categories: {4: single-hop}}\n"
        "dataset: {source: {path: talk.json}, licence: none, credit: this test}\n"
    )
    first, second = rows["good", "talk-q000"], rows["good", "talk-q001"]
    assert (first["verdict"], second["verdict"]) == ("pass", "pass")
    assert len(first["seeding"]) == 1
    assert first["seeding"] == second["seeding"]
    for task, own, other in ("talk-q000", *asked), ("talk-q001", *reversed(asked)):
        story = cli("show", "spec.yaml", task, "--json").stdout
        assert own in story
        assert other not in story
