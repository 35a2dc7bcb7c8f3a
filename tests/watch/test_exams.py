import asyncio

import pytest

from dsheval.watch.view import View
from dsheval.watch.watcher import Watcher


@pytest.fixture
def quiz(user):
    """Writes a Watch with a benchmark of ten questions, whose key is only in DSH's credentials file."""

    def write(*models, answer="yellow", tokens=100_000):
        rows = "".join(f"q{number},What colour is banana {number}?,{answer}\n" for number in range(10))
        (user.spec.parent / "quiz.csv").write_text(f"id,ask,answer\n{rows}")
        benchmark = "---\nkind: Benchmark\nname: quiz\nprotocol: chat\ntasksFrom: quiz.csv"
        user.write(*models, more=f"benchmark: quiz\nbudget: {{tokens: {tokens}}}\n{benchmark}")

    (user.dsh / ".credentials.yaml").write_text("refs:\n  STUDIO_KEY: sk-only-in-the-file\n")
    user.studio.quiz = lambda _: "Yellow."
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STUDIO_KEY", "")
        user.env["STUDIO_KEY"] = ""
        yield write


def one_round(user):
    exams = {}
    watcher = Watcher(*user.parts(), lambda drawing, exam: exams.update({drawing.subject.name: exam}))
    asyncio.run(watcher.once())
    assert not watcher.problems
    return exams, watcher


def test_each_round_is_a_new_batch_and_a_real_drop_is_flagged(user, quiz):
    quiz("draws", "refuses", "fails")
    first, _ = one_round(user)
    assert (first["draws"].accuracy, first["refuses"].accuracy, first["draws"].drift) == (1, 1, None)
    assert first["fails"] is None and user.studio.asked().count("fails") == 1

    user.studio.quiz = lambda _: "Blue."
    second = {line["model"]: line["benchmark"] for line in user.once(code=3).lines}["draws"]
    assert (second["passed"], second["scored"], second["drift"]["drop"]) == (0, 10, True)
    assert second["batch"] > first["draws"].batch
    assert {key for key, _ in user.studio.requests} == {"Bearer sk-only-in-the-file"}

    view = View(Watcher(*user.parts(), print))
    state = view.state("")
    assert state["bands"][0]["exam"]["drift"]["drop"]
    points = view.trend(state["series"], state["bands"][0]["id"])["exams"]
    assert [(point["accuracy"], point["drop"]) for point in points] == [(1, False), (0, True)]


def test_an_edited_benchmark_is_not_compared_with_the_old_one(user, quiz):
    quiz("draws")
    one_round(user)
    quiz("draws", answer="green")
    exam = one_round(user)[0]["draws"]
    assert (exam.accuracy, exam.drift) == (0, None)


def test_a_spent_budget_leaves_tasks_unscored_and_is_no_drop(user, quiz):
    quiz("draws")
    one_round(user)
    quiz("draws", tokens=2000)
    user.spec.write_text(user.spec.read_text().replace("model: draws", "model: draws\nconcurrency: 1"))
    exam = one_round(user)[0]["draws"]
    assert (exam.scored, exam.accuracy, exam.drift.drop) == (2, 1, False)
    assert "budget" in exam.fault


def test_a_stop_aborts_the_benchmark_and_keeps_the_picture(user, quiz):
    quiz("draws")
    user.studio.quiz = lambda _: None
    told = []

    async def scenario():
        watcher = Watcher(*user.parts(), lambda drawing, exam: told.append((drawing.outcome, exam)))
        watcher.run_round()
        await asyncio.to_thread(user.until, lambda: user.studio.hanging)
        await watcher.close()

    asyncio.run(scenario())
    user.until(lambda: not user.studio.hanging)
    assert told == [("picture", None)]
