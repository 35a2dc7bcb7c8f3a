import hashlib
import json

import pytest

from dsheval.errors import BadInput
from dsheval.paths import FIXTURES
from dsheval.protocols import protocol_named
from dsheval.protocols.web.admission import obstacles
from dsheval.protocols.web.corpus import read_corpus
from dsheval.protocols.web.items import build, expect_of, question_of
from dsheval.spec.load import load, shipped
from dsheval.spec.plugin import Plugin

TEMPLATE = (FIXTURES / "web" / "private-tasks.template.jsonl").read_text()
ROW = '{"id": "R3", "ask": "Which?", "answer": ["This", "That"], "origin": "set 2, item 7"}\n'
PAGE = '{"url": "http://a.test/", "title": "A", "text": "B"}\n'
ASK = "{ask: Q, expect: {answers: [A]}}"


def with_private(tmp_path, rows):
    (tmp_path / "tasks.local.jsonl").write_text(rows)
    (tmp_path / "run.yaml").write_text("kind: Run\nname: r\nbenchmark: research-v12\nprivateTasks: tasks.local.jsonl\n")
    return {task.id: task for task in build(load(tmp_path / "run.yaml").setup(), None)}


def test_hard_12_is_built_by_id_from_the_locked_file(shared):
    setup, data = load("hard-12").setup(), shared / "data" / "deep-research-bench-query.jsonl"
    assert hashlib.sha256(data.read_bytes()).hexdigest() == setup.benchmark.dataset.source.sha256
    frozen = map(json.loads, (shared / "data" / "hard12.jsonl").read_text().splitlines())
    script = protocol_named("search").script
    built = [(task.id, task.language, script(setup, task, "default", None)[0].text) for task in build(setup, data)]
    assert built == [(str(row["id"]), row["language"], row["prompt"]) for row in frozen]


def test_a_question_that_the_data_set_lacks_is_refused(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"id": 39, "prompt": "Why?"}\n')
    with pytest.raises(BadInput, match="rows that are not here: 22, 23"):
        build(load("hard-12").setup(), tmp_path / "rows.jsonl")


def test_a_private_row_replaces_one_item_and_keeps_its_rules(tmp_path):
    public = {task.id: task for task in build(load("research-v12").setup(), None)}
    tasks = with_private(tmp_path, ROW)
    assert [name for name in tasks if tasks[name] != public[name]] == ["R3"]
    task = tasks["R3"]
    assert (question_of(task), task.origin, task.category) == ("Which?", "set 2, item 7", "short-fact")
    assert (expect_of(task).answers, expect_of(task).retrievals) == (("This", "That"), 2)
    assert (tasks["R10"].steps, tasks["R10"].apart) == (tasks["R6"].steps, True)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (TEMPLATE, "jsonl:2: .*placeholder TODO"),
        (ROW * 2, "jsonl:2: .*twice"),
        (ROW.replace("R3", "R6"), "it has: R1, R3"),
    ],
)
def test_bad_private_rows(tmp_path, rows, message):
    with pytest.raises(BadInput, match=message):
        with_private(tmp_path, rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAGE * 2, ":2: .*twice"),
        (PAGE.replace("http", "https"), ":1: `url`"),
        ("\n{]\n", ":2: .*not JSON"),
        ("", "no page"),
    ],
)
def test_a_bad_corpus(tmp_path, text, message):
    (tmp_path / "pages.jsonl").write_text(text)
    with pytest.raises(BadInput, match=message):
        read_corpus(tmp_path / "pages.jsonl")


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (f"- {{id: a, steps: [{ASK}]}}\n- {{id: b, derivedFrom: a}}", ":6:.*must name a task with `deliverables`"),
        (f"- {{id: a, steps: [{ASK}, {ASK}]}}", ":5:.*one `ask`"),
        (f"- {{id: a, steps: [{ASK}]}}\noffer: [fetch]", ":6:.*for the search protocol"),
    ],
)
def test_bad_benchmarks(tmp_path, tasks, message):
    (tmp_path / "b.yaml").write_text(f"kind: Benchmark\nname: b\nprotocol: research\ntasks:\n{tasks}\n")
    with pytest.raises(BadInput, match=message):
        load(tmp_path / "b.yaml")


def test_obstacles(monkeypatch):
    plugin = shipped(Plugin, "dsh-ai4scholar")
    monkeypatch.setenv("AI4SCHOLAR_API_KEY", " ")
    assert obstacles(plugin) == ["AI4SCHOLAR_API_KEY is not set"]
    monkeypatch.setenv("AI4SCHOLAR_API_KEY", "key")
    assert obstacles(plugin) == []
    assert "only on macos" in obstacles(plugin.model_copy(update={"platforms": ("macos",)}))[0]


def test_plan_shows_the_whole_catalog_and_writes_nothing(cli, tmp_path):
    shown = " ".join(cli("plan", "research-v12", env={"AI4SCHOLAR_API_KEY": ""}).stdout.split())
    for words in ("dsh-science: no pinned version", "dsh-scholar: it needs a Docker engine", "KEY is not set"):
        assert words in shown
    assert list(tmp_path.iterdir()) == []
