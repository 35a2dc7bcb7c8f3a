import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.plan.lint import lint
from dsheval.scoring.answers import check
from dsheval.spec.kinds import KINDS, shipped_files
from dsheval.spec.load import load
from dsheval.spec.task import Expect

HEAD = "kind: Benchmark\nname: b\nprotocol: memory\ntasks:\n  - id: t\n    steps:\n"
SEED = "      - say: It is Ann.\n      - barrier: restart\n"


def ask(expect, question="Who is it?"):
    return f"      - ask: {question}\n        expect: {expect}\n"


@pytest.mark.parametrize(
    ("expect", "words"),
    [
        ("{answers: [Bob, Ann], none: Ann}", "`Ann` fails its own `none` check"),
        ("{all: [Ann Lee], none: Lee}", "fails its own `none` check"),
        ("{answers: Ann, abstain: true}", "fails its own `abstain` check"),
        ("{answers: Ann, regex: '^[0-9]+$'}", "matches its own `regex`"),
        ("{none: Bob}", "a blank reply"),
        ("{regex: 'Ann|'}", "a blank reply"),
    ],
)
def test_a_check_that_measures_nothing_is_an_error(write, expect, words):
    (error,), _ = lint(load(write(HEAD + SEED + ask(expect))))
    assert words in error.message
    assert error.place.line == 10


@pytest.mark.parametrize(
    "steps",
    [
        SEED + ask("{answers: [Ann, Annie], none: Bob, regex: 'Annie'}"),
        SEED + ask("{all: [Ann, Bob, Cy]}"),
        SEED + ask("{abstain: true, none: Ann}"),
        SEED + ask("{answers: Ann}") + ask("{none: Ann}"),
        SEED + ask("{answers: Ann}", "Who planned it?"),
        ask("{abstain: true}"),
    ],
)
def test_sound_tasks_get_no_remark(write, steps):
    assert lint(load(write(HEAD + steps))) == ((), ())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + SEED + ask("{answers: Ann}", "Is ANN the one?"), "holds its answer `Ann`"),
        (HEAD + "      - say: It is Ann.\n" + ask("{answers: Ann}"), "no barrier"),
        (HEAD + ask("{answers: Ann}"), "nothing is said"),
        (HEAD + SEED + ask("{judge: Polite}") + "---\nkind: Run\nname: r\nbenchmark: b", "stay unjudged"),
        ("kind: Model\nname: m\nmodel: x\nbaseUrl: http://example.com\napiKeyEnv: K", "unencrypted"),
    ],
    ids=range(5),
)
def test_warnings(write, text, words):
    errors, (warning,) = lint(load(write(text)))
    assert not errors
    assert words in warning.message


def test_an_unpinned_plugin_gets_a_warning_where_it_is_named(write):
    text = "kind: Run\nname: r\nbenchmark: first-facts\ntracks: passive\nplugins:\n- dsh-mnemon\n- p\n"
    _, (warning,) = lint(load(write(text + "---\nkind: Plugin\nname: p\nsource: {unpinned: somewhere}")))
    assert (warning.place.line, "no pinned source" in warning.message) == (7, True)


def test_a_big_file_gives_a_few_warnings_and_a_count(write):
    file = write("id,ask,answer\n" + "".join(f"{n},Is it Ann?,Ann\n" for n in range(40)), "t.csv")
    _, warnings = lint(load(write("kind: Benchmark\nname: b\nprotocol: chat\ntasksFrom: t.csv")))
    assert [str(warning.place) for warning in warnings[:-1]] == [f"{file}:{line}" for line in range(2, 12)]
    assert warnings[-1].message == "30 more questions hold their answer"


@given(st.text(min_size=1, max_size=20).filter(str.strip))
def test_an_accepted_answer_passes_as_a_reply_as_lint_assumes(answer):
    assert all(result.held for result in check(Expect(answers=("other", answer)), answer, question=f"Is it {answer}?"))


@pytest.mark.parametrize(
    "file", [file for kind in KINDS for file in shipped_files(kind).values()], ids=lambda f: f.stem
)
def test_the_shipped_specs_have_no_errors(file):
    assert lint(load(file))[0] == ()
