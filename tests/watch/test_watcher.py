import asyncio

import pytest

from dsheval.watch.settings import Change, Choice
from dsheval.watch.view import MAX_POINTS, View
from dsheval.watch.watcher import Watcher


@pytest.fixture
def drive(user):
    """Runs a scenario on a Watcher, and gives what it told."""

    def run(scenario):
        told = []

        async def main():
            watcher = Watcher(*user.parts(), lambda drawing, _: told.append(drawing))
            try:
                await asyncio.wait_for(scenario(watcher), 60)
            finally:
                await watcher.close()

        asyncio.run(main())
        return told

    return run


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


def test_three_are_asked_at_a_time_and_a_stop_skips_the_rest_unsent(user, drive):
    user.write(*(f"hangs-{number}" for number in range(5)))

    async def scenario(watcher):
        watcher.run_round()
        await until(lambda: len(user.studio.hanging) == 3)
        watcher.stop()
        await watcher.idle()
        await until(lambda: not user.studio.hanging)

    told = drive(scenario)
    assert [(drawing.cause, drawing.outage) for drawing in told] == [("stopped", False)] * 5
    assert len(user.studio.requests) == 3


def test_the_timer_goes_on_for_the_others_while_one_hangs(user, drive, monkeypatch):
    user.write("hangs", "draws", "fails")
    monkeypatch.setattr("dsheval.watch.lineup.Lineup.interval_minutes", 0.05 / 60)

    async def scenario(watcher):
        watcher.start()
        await until(lambda: min(map(user.studio.asked().count, ("draws", "fails"))) >= 3)

    drive(scenario)
    assert user.studio.asked().count("hangs") == 1


def test_a_model_that_was_slow_goes_last(user, drive):
    user.write("hangs", "draws", more="concurrency: 1\ntimeoutSeconds: 3")

    async def scenario(watcher):
        await watcher.once()
        watcher.run_round()
        await until(lambda: len(user.studio.requests) > 2)

    drive(scenario)
    assert user.studio.asked()[:3] == ["hangs", "draws", "draws"]


def test_changes_wind_the_timer_and_stop_a_model_that_is_dropped(user, drive):
    user.write("hangs", "draws")

    async def scenario(watcher):
        watcher.start()
        first = watcher.next_round
        await until(lambda: user.studio.hanging)
        watcher.change(Change(models=(Choice(model="draws"),)))
        assert watcher.next_round == pytest.approx(first, abs=1)
        await watcher.idle()
        assert [band["watched"] for band in View(watcher).state("")["bands"]] == [True, False]
        watcher.change(Change(interval_minutes=1))
        assert watcher.next_round < first
        watcher.change(Change(paused=True))
        assert watcher.next_round is None

    assert sorted(drawing.cause for drawing in drive(scenario)) == ["", "stopped"]


def test_a_missing_key_is_looked_up_again_in_the_next_round(user, drive, monkeypatch):
    user.write("draws")
    monkeypatch.delenv("STUDIO_KEY")

    async def scenario(watcher):
        await watcher.once()
        (user.dsh / ".credentials.yaml").write_text("refs:\n  STUDIO_KEY: sk-added-later\n")
        await watcher.once()

    assert [drawing.cause for drawing in drive(scenario)] == ["no-key", ""]
    assert [key for key, _ in user.studio.requests] == ["Bearer sk-added-later"]


def test_a_result_that_cannot_be_saved_is_reported_and_ends_nothing(user, drive):
    user.write("draws")
    user.folder.parent.mkdir(parents=True)
    user.folder.write_text("in the way")

    async def scenario(watcher):
        await watcher.once()
        assert "File exists" in View(watcher).state("")["problem"]
        user.folder.unlink()
        await watcher.once()
        assert not watcher.problems

    assert [drawing.outcome for drawing in drive(scenario)] == ["picture"]


def test_figures_outlive_pruned_and_deleted_pictures(user, drive):
    user.write("draws", "fails", more="maxImages: 2")
    user.folder.mkdir(parents=True)
    (user.folder / "mine.svg").write_text("kept")

    async def scenario(watcher):
        for _ in range(4):
            await watcher.once()
        view = View(watcher)
        state = view.state("")
        draws, fails = state["bands"]
        assert (draws["pictures"], len(draws["tiles"]), fails["outages"], fails["tiles"]) == (4, 2, 4, [])
        assert len(list(user.folder.iterdir())) == 5
        watcher.history.file(draws["tiles"][0]["stem"], "svg").unlink()
        assert view.state("")["bands"][0]["tiles"] == draws["tiles"][1:]
        trend = view.trend(state["series"], draws["id"])
        assert [point["tokens"] for point in trend["points"]] == [1234] * 4
        assert (trend["finishes"], trend["served"][0]["name"]) == ([("stop", 4)], "draws-0105")

    drive(scenario)


def test_a_long_history_is_plotted_in_few_points_that_lose_no_outage(user, drive):
    from dsheval.watch.asking import failure

    user.write("fails")
    lineup, history = user.parts()
    history.add_answers([failure(lineup, lineup.targets[0], "timeout")] * 1001)

    async def scenario(watcher):
        points = View(watcher).trend(lineup.series, lineup.targets[0].subject.id)["points"]
        assert len(points) <= MAX_POINTS and sum(point["outages"] for point in points) == 1001

    drive(scenario)
