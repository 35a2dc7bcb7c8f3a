import pytest
from playwright.sync_api import expect

from dsheval.cli.reading import open_results
from dsheval.records.transcript import Segment, Turn
from dsheval.report import evidence
from dsheval.report.html import as_html
from dsheval.report.measured import Measured
from support.command import Cli
from support.recorded import measured, record, rows_of

expect.set_options(timeout=60_000)
OPEN_ALL = "() => document.querySelectorAll('dialog details').forEach((fold) => (fold.open = true))"


@pytest.fixture(scope="module")
def report(planted_spec):
    Cli(planted_spec.parent)("report", planted_spec)
    return planted_spec.parent / "records/made-up.html"


def test_a_cell_opens_the_whole_trial_as_text(browse, report):
    page = browse(report)
    expect(page.locator("h1")).to_contain_text("good helps")
    expect(page.locator(".banner.warn")).to_contain_text("8 undone")
    page.locator("button.cell").first.click()
    dialog = page.locator("dialog")
    expect(dialog.locator(".said.model")).to_have_count(2)
    page.evaluate(OPEN_ALL)
    shown = ("told", "turn.text", "turn.answer", "turn.context", "injection", "arguments", "call.result", "detail")
    for field in (*shown, "judge", "page", "host", "written", "log"):
        expect(dialog).to_contain_text(f"PRIVATE-{field}-</script><img src=x")
    assert "[object" not in dialog.inner_text()
    assert dialog.locator(".lane i").count() == 3
    assert [link.get_attribute("href") for link in dialog.locator("a").all()] == ["https://PRIVATE-link.example/a"]
    assert page.locator("img").count() == 0
    dialog.get_by_role("button", name="Repeat 2").click()
    expect(dialog.locator("[aria-pressed=true]")).to_contain_text("Repeat 2")
    assert report.stat().st_mode & 0o077 == 0


def test_the_grid_pages_filters_and_follows_the_keyboard(browse, report):
    page = browse(report)
    lines = page.locator(".grid tbody tr")
    expect(lines).to_have_count(25)
    page.get_by_role("button", name="Next").click()
    expect(lines).to_have_count(5)
    page.get_by_label("Find a task").fill("t2")
    expect(lines).to_have_count(11)
    page.locator("button.cell").first.focus()
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("dialog header")).to_contain_text("shaky · Guided · plaint20")
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_attribute("aria-label", "t20, shaky: pass, pass")


def test_chinese_and_dark_follow_the_reader_and_fit_a_phone(browse, report):
    page = browse(report, "#trial-389", locale="zh-CN", color_scheme="dark", viewport={"width": 360, "height": 700})
    expect(page.locator("dialog .tag")).to_have_text("出错")
    page.keyboard.press("Escape")
    assert "good 有效" in page.locator("h1").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("Object.values(Chart.instances).map((chart) => chart.data.datasets.length)") == [6, 6]
    page.locator("#theme").click()
    page.locator("#language").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    assert page.locator("h1").inner_text().startswith("good helps")


def test_trials_are_found_across_chunks_and_cut_text_says_so(browse, tmp_path, monkeypatch):
    monkeypatch.setattr(evidence, "CHUNK_BYTES", 900)
    monkeypatch.setattr(evidence, "LONGEST_TEXT", 2000)

    def segments(row):
        turn = Turn(kind="ask", text=f"about {row.task}", answer='",' * 1500, context=f"standing\nabout {row.task}")
        return {"shared": Segment(), row.task: Segment(turns=[turn])}

    spec = record(tmp_path, measured(rows_of("C0", "pf" * 10, "default"), protocol="chat"), segments)
    with open_results(spec, None, tmp_path / "records") as results:
        run = Measured(results.manifest, results.rows())
        assert evidence.gather(run, results).segments.starts[-1] == 20
        (tmp_path / "report.html").write_text(as_html(run, results))
    page = browse(tmp_path / "report.html", "#trial-17")
    expect(page.locator(".said.user")).to_contain_text("about t17")
    expect(page.locator(".said.model")).to_contain_text("1,000 characters are left out")
    page.evaluate(OPEN_ALL)
    expect(page.locator("dialog pre")).to_have_text("about t17")
