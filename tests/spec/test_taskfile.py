import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import Place
from dsheval.spec import taskfile
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.load import load
from dsheval.spec.taskfile import read_tasks

CLEAN = 'id,ask,answer,say\n1,Who?,Zoë,"Zoë, she is."\n2,How many?,12.50,\n'
ROWS = [("1", ["Zoë, she is.", "restart", "Who?"], ("Zoë",)), ("2", ["How many?"], ("12.50",))]
HEAD = "id,ask,answer\n"


def rows(table):
    assert not table.problems
    return [
        (task.id, [step.say or step.barrier or step.ask for step in task.steps], task.steps[-1].expect.answers)
        for task in table.tasks
    ]


SAVED = {
    "clean.csv": CLEAN,
    "windows.CSV": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac.csv": CLEAN.replace("\n", "\r").replace("ë", "e\u0308"),
    "semicolons.csv": "sep=;\nID ;Ask;ANSWER;Say\n1;Who?;Zoë;Zoë, she is.\n2;How\xa0many?;12.50;\n;;;\n",
    "tabs.tsv": "id\task\tanswer\tsay\n1\tWho?\tZoë\tZoë, she is.\n2\tHow many?\t12.50\n",
    "title.csv": 'Questions, with an "answer,,\nid,7\n\n' + CLEAN,
    "spaced.csv": 'id, ask, answer, say\n1, Who? , Zoë, "Zoë, she is."\n\n  \n2, How many?, 12.50,',
    "trailing.csv": 'id,ask,answer,say\n1,Who?,Zoë,"Zoë, she is.",\n2,How many?,12.50,,\n',
    "indexed.csv": ',say,answer,ask,id\n0,"Zoë, she is.",Zoë,Who?,1\n1,,12.50,How many?,2\n',
    "joined.csv": CLEAN + "id,ask,answer,say\n",
    "lines.jsonl": '{"id": 1, "ask": "Who?", "answers": ["Zo\\u00eb"], "say": "Zoë, she is."}\n \n'
    '{"ID": "2", "ask": "How many?", "answer": 12.50, "say": null}',
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(write, name):
    assert rows(read_tasks(write(SAVED[name].encode(), name), "memory")) == ROWS


def test_only_the_memory_protocol_gets_a_restart(write):
    assert rows(read_tasks(write(CLEAN, "t.csv"), "chat"))[0][1] == ["Zoë, she is.", "Who?"]


@pytest.mark.parametrize(
    ("name", "text", "answers"),
    [
        ("t.csv", HEAD + "1,Q,Thursday | Thu|", ("Thursday", "Thu")),
        ("t.csv", HEAD + r"1,Q,ls \| wc", ("ls | wc",)),
        ("t.csv", "id,ask,answer 1,Answer2,answer_3\n1,Q,a,,c", ("a", "c")),
        ("t.jsonl", '{"id": 1, "ask": "Q", "answer": ["a|b", 0, false]}', ("a|b", "0", "false")),
    ],
)
def test_several_answers(write, name, text, answers):
    assert rows(read_tasks(write(text, name), "chat")) == [("1", ["Q"], answers)]


BAD = [
    ("t.csv", "id,ask,gold\n1,Q,a", 1, "(found: id, ask, gold); rename `gold` to `answer`"),
    ("t.csv", "id,ask,answer,sayy\n1,Q,a,b", 1, "did you mean `say`"),
    ("t.csv", "id,ask,ask,answer\n1,Q,R,a", 1, "twice"),
    ("t.csv", HEAD + '1,"two\nlines",a\n\n2,Q, ', 5, "`answer` is empty"),
    ("t.csv", HEAD + "1,Q,|", 2, "`answer` is empty"),
    ("t.csv", HEAD + "1,Q,#N/A", 2, "spreadsheet error"),
    ("t.csv", HEAD + "1,Well, who?,Ann", 2, "more cells"),
    ("t.csv", "id,ask,answer,say\n1,Q,a,\n2,Well, who?,Ann,", 3, "more cells"),
    ("t.csv", "id,ask,answer,say\n1,Well, who?,Ann,\n2,Q,a,", 2, "more cells"),
    ("t.csv", HEAD + '1,Q,a\n2,"Who?,Ann\n3,Q,a', 3, "not closed"),
    ("t.csv", HEAD, None, "no tasks"),
    ("t.xlsx", "PK", None, "CSV UTF-8"),
    ("t.jsonl", '[{"id": 1}]', 1, "one whole object on each line"),
    ("t.jsonl", '\n{"id": 1,}', 2, "not JSON"),
    ("t.jsonl", '"text"', 1, "one object"),
    ("t.jsonl", '{"id": 1, "ask": "Q", "answer": "a", "answer": "b"}', 1, "twice"),
    ("t.jsonl", '{"id": 1, "ask": "Q", "answer": NaN}', 1, "`answer` is empty"),
    ("t.jsonl", '{"id": 1, "ask": "Q", "answer": {"a": 1}}', 1, "must be text"),
    ("t.jsonl", '{"id": 1, "ask": "\\ud800", "answer": "a"}', 1, "`ask`"),
    ("t.jsonl", '{"id": ' + "[" * 100_000, 1, "nested"),
]


@pytest.mark.parametrize(("name", "text", "line", "words"), BAD, ids=[case[-1] for case in BAD])
def test_a_bad_file_is_refused_at_its_line(write, name, text, line, words):
    file = write(text.encode(), name)
    (problem,) = read_tasks(file, "memory").problems
    assert problem.place == Place(file, line)
    assert words in problem.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("id,ask,answer,fact\n1,Q,a,b", "`fact` is not read; did you mean `say`?"),
        (HEAD + "1,When is it?,45356", "rewriting"),
        (HEAD + "1,Which card?,4.11111E+15", "rewriting"),
    ],
)
def test_warnings(write, text, words):
    (warning,) = read_tasks(write(text, "t.csv"), "memory").warnings
    assert words in warning.message


def test_tasks_from_a_file_follow_those_of_the_spec_and_keep_their_line(write, problems):
    file = write(CLEAN, "t.csv")
    spec = "kind: Benchmark\nname: b\nprotocol: chat\ntasksFrom: t.csv\n"
    spec += "tasks: {id: own, steps: {ask: Q, expect: {answers: a}}}"
    project = load(write(spec))
    benchmark = project.only(Benchmark)
    assert [task.id for task in benchmark.tasks] == ["own", "1", "2"]
    assert project.place(benchmark, "tasks", 2, "steps") == Place(file, 3)
    write(CLEAN + "1,Q,a,", "t.csv")
    assert [str(p) for p in problems(write(spec))] == [
        f"{file}:4: the task id `1` is already used on line 2; rename one"
    ]


def test_many_rows_and_their_limits(write, monkeypatch):
    file = write(HEAD + "".join(f"{n},Question {n}?,a{n}\n" for n in range(30_000)), "t.csv")
    assert read_tasks(file, "memory").lines[-1] == 30_001
    monkeypatch.setattr(taskfile, "MOST_TASKS", 10)
    assert "more than 10 tasks" in read_tasks(file, "memory").problems[0].message
    assert len(read_tasks(write(HEAD + "1,Q,\n" * 999, "t.csv"), "memory").problems) == 51


cell = st.text("ab,;\t\"' \n\\#记", min_size=1, max_size=8).map(lambda text: f"x{text}".strip())


@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_a_writer_saves_is_read_back(tmp_path_factory, pairs, separator):
    folder, text = tmp_path_factory.getbasetemp(), io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("ask", "answer", "id"), *((*pair, "n") for pair in pairs)])
    (folder / "p.csv").write_bytes(text.getvalue().encode())
    (folder / "p.jsonl").write_text("\n".join(json.dumps({"id": "n", "ask": q, "answer": a}) for q, a in pairs))
    for name in "p.csv", "p.jsonl":
        assert rows(read_tasks(folder / name, "chat")) == [("n", [ask], (answer,)) for ask, answer in pairs]
