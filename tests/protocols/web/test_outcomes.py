from dataclasses import replace

import pytest

from dsheval.protocols import protocol_named
from dsheval.protocols.web import workspace
from dsheval.protocols.web.items import build, expect_of, question_of
from dsheval.records.states import States
from dsheval.records.transcript import Segment, Turn
from dsheval.spec.load import load
from support.web import CITED, LIGHT, STEPS, assess, claim, research_verdict, searched, trial

TWICE = [searched(LIGHT), searched(LIGHT, query="steps")]
STAIR = {"id": "stair", "about": "The stair.", "terms": [["stair"]]}
LONG = {"graded": True, "sources": 1, "deliverables": [STAIR]}


def outcome(score):
    return score.verdict, score.cause


def v12(name):
    return next(task for task in build(load("research-v12").setup(), None) if task.id == name)


@pytest.mark.parametrize(
    ("answer", "calls", "breach", "wanted"),
    [
        ("It is 12.5 metres.", TWICE, "", ("pass", "")),
        ("最高 20.5，最低 8，相差 12.5 米。\n**答案：** 12.5 米", TWICE, "", ("pass", "")),
        ("One source says 12.5.\nAnswer: 14 metres", TWICE, "", ("fail", "wrong-answer")),
        ("Answer: 12.5 or 14", TWICE, "", ("fail", "wrong-answer")),
        ("It is 125 metres.", TWICE, "", ("fail", "wrong-answer")),
        ("It is not 12.5 metres.", TWICE, "", ("fail", "wrong-answer")),
        ("It is 12.5 metres.", TWICE[:1], "", ("fail", "too-few-retrievals")),
        ("It is 12.5 metres.", TWICE, "searches", ("partial", "limit-searches")),
        ("", TWICE, "searches", ("fail", "limit-searches")),
        ("", TWICE, "", ("fail", "no-answer")),
    ],
)
def test_short_facts(answer, calls, breach, wanted):
    expect = {"answers": ["12.5"], "retrievals": 2}
    assert outcome(assess(trial("research", expect, answer, calls, ask="How high?", breach=breach))) == wanted


def test_an_answer_from_memory_is_flagged():
    score = assess(trial("research", {"answers": ["214"], "retrievals": 2}, STEPS))
    assert (score.verdict, score.flags, score.metrics["correct"]) == ("fail", ("answered-from-memory",), 1)


@pytest.mark.parametrize(
    ("answer", "verdict", "wanted"),
    [
        (CITED, None, ("unjudged", "")),
        (CITED, research_verdict(), ("pass", "")),
        (f"{CITED} The roof is out of scope, 不适用于此.", research_verdict(), ("pass", "")),
        (CITED, research_verdict(status="partial"), ("partial", "judged-lacking")),
        (
            CITED,
            research_verdict(deliverables=[{"id": "stair", "quote": "Not in it"}]),
            ("partial", "missing-deliverable"),
        ),
        (f"{CITED} http://nowhere.example/x", research_verdict(), ("fail", "fabricated-citation")),
        ("I looked and looked.", research_verdict(status="partial", claims=[]), ("fail", "too-few-sources")),
    ],
)
def test_long_form(answer, verdict, wanted):
    assert outcome(assess(trial("research", LONG, answer, TWICE), verdict)) == wanted


def test_a_report_without_sources_has_no_faithfulness():
    verdict = research_verdict(claim(page=None, finding="unsupported", evidence=""))
    score = assess(trial("research", LONG, STEPS, TWICE), verdict)
    assert (score.verdict, score.metrics["faithfulness"]) == ("partial", 0)


def test_a_fabricated_fact_counts_only_with_the_passage_that_contradicts_it():
    def fabricated(evidence):
        wrong = claim("It was lit in 1950", finding="contradicted", evidence=evidence)
        case = trial("research", LONG, f"{CITED} It was lit in 1950.", TWICE)
        return assess(case, research_verdict(claim(), wrong)).metrics["fabricated"]

    assert (fabricated("It was lit in 1871"), fabricated("Everyone knows it was 1900")) == (1, 0)


@pytest.mark.parametrize("name", ["R6", "R7"])
def test_echoing_the_question_delivers_nothing(name):
    task = v12(name)
    case = trial("research", expect_of(task).stated(), question_of(task), ask=question_of(task))
    score = assess(case)
    assert (score.verdict, score.metrics["completeness"]) == ("fail", 0)


@pytest.mark.parametrize(("text", "met"), [("Business tells us to stay neutral", 0), ("美国、EU 和 the US's rules", 1)])
def test_terms_are_whole_words(text, met):
    expect = {"deliverables": [{"id": "where", "about": "Where.", "terms": [["US"], ["EU"]]}]}
    assert assess(trial("research", expect, text)).metrics["completeness"] == met


@pytest.mark.parametrize(
    ("answer", "verdict", "wanted"),
    [
        (CITED, research_verdict(), ("pass", "")),
        (CITED, None, ("unjudged", "")),
        (CITED, research_verdict(completion="search-only"), ("fail", "search-only")),
        (STEPS, research_verdict(claim(page=None, finding="unsupported")), ("fail", "research-incomplete")),
    ],
)
def test_a_derived_item_copies_no_figure(answer, verdict, wanted):
    case = trial("research", LONG, answer, TWICE)
    score = assess(replace(case, task=case.task.model_copy(update={"derived_from": "R6"})), verdict)
    assert (outcome(score), score.metrics) == (wanted, {})


@pytest.mark.parametrize(("query", "wanted"), [("last", ("pass", "")), ("stair", ("fail", "started-over"))])
def test_recovery_is_read_from_the_calls(query, wanted):
    case = trial("research", {"answers": ["214"]}, f"I resume from my checkpoint. {STEPS}", [searched(query=query)])
    calls = (searched(LIGHT), searched(query="last").model_copy(update={"at": 1}))
    before = Segment(turns=(Turn(kind="say", text="Go", end="interrupted", tool_calls=calls),))
    score = assess(replace(case, segments=(before, *case.segments)))
    assert (outcome(score), score.metrics["recovered"]) == (wanted, wanted[0] == "pass")


def left(tmp_path, files, links=()):
    for name, content in files.items():
        (path := tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    for name, target in links:
        (tmp_path / "tree" / name).symlink_to(target)
    states = States(tmp_path / "homes")
    return replace(trial("research", LONG, "Done.", TWICE, state=states.save(tmp_path / "tree")), states=states)


def test_only_the_named_files_are_collected_and_no_link_is_followed(tmp_path):
    (tmp_path / "outside.md").write_text("private")
    files = {"ws/1/report/implementation-plan.md": "one", "ws/1/Report.md": "two", "ws/1/report/a.pdf": "%PDF"}
    files |= {"ws/1/annual-report.html": "download", "home/report.md": "home"}
    links = [("ws/1/report/link.md", tmp_path / "outside.md"), ("ws/1/report/folder", tmp_path)]
    report = workspace.collect(left(tmp_path, files, links))
    assert report.text.split() == ["two", "one"]
    assert [file.path for file in report.files if not file.read] == ["report/a.pdf"]


def test_a_very_long_report_is_not_a_wrong_answer():
    assert outcome(assess(trial("research", LONG, f"{CITED} {'x' * 250_000}", TWICE))) == ("unjudged", "")


def test_a_cut_report_is_not_scored_as_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "MOST_BYTES", 200)
    case = left(tmp_path, {"ws/1/report.md": CITED, "ws/1/report/more.md": "x" * 201})
    assert outcome(assess(case, research_verdict())) == ("partial", "cut-report")


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("R1", ["搜索词 12 条", "40 次", "900 秒", "至少搜索或抓取网页 2 次"]),
        ("R6", ["24 search", "72 calls", "report.md", "at least 4"]),
    ],
)
def test_the_agent_is_told_its_limits_and_never_the_answer(name, told):
    (move,) = protocol_named("research").script(load("research-v12").setup(), v12(name), "default", None)
    assert [words for words in told if words not in move.text] == []
    assert "592" not in move.text
