"""The real command, its board and a real browser, against stand-in models."""

import hashlib

import pytest
from playwright.sync_api import expect


@pytest.fixture
def page(chromium):
    expect.set_options(timeout=60_000)
    context = chromium.new_context(locale="en-GB")
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors


def band(page, name):
    return page.get_by_role("region", name=name, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_a_round_is_shown_live_and_stopped_and_a_pause_survives_a_restart(user, page):
    user.write("hangs", "draws", "refuses", "cut", "fails", "scripted")
    board = user.board()
    page.goto(str(board.base_url))

    expect(page.get_by_text("5 of 6 done")).to_be_visible()
    expect(band(page, "hangs")).to_contain_text(" / 3:00")
    expect(band(page, "refuses").locator(".tile")).to_contain_text("Refused")
    expect(band(page, "cut").locator(".tile")).to_contain_text("Cut off")
    expect(band(page, "fails")).to_contain_text("HTTP 500")
    expect(band(page, "fails").locator(".tile")).to_have_count(0)
    assert user.key not in page.content()
    for name in ("draws", "scripted"):
        image = band(page, name).locator("img")
        image.scroll_into_view_if_needed()
        assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0

    for name, raw in (("scripted", "<script>fetch("), ("refuses", "<video src=x onerror=")):
        band(page, name).locator(".tile").click()
        expect(page.locator("#answer-raw")).to_contain_text(raw)
        press(page, "Close")
    tab = page.context.new_page()
    tab.goto(str(board.base_url.join(band(page, "scripted").locator("img").get_attribute("src"))))
    assert tab.evaluate("[window.origin, document.title]") == ["null", ""]
    tab.close()
    assert page.title() != "ran" and board.get("api/state").json()["intervalMinutes"] == 30

    assert len(user.studio.hanging) == 1
    press(page, "Stop the round")
    user.until(lambda: not user.studio.hanging, seconds=10)  # Left alone, it would hang for 180.
    expect(band(page, "hangs")).to_contain_text("Stopped")

    press(page, "Run all now")
    expect(band(page, "draws").locator(".tile")).to_have_count(2)
    expect(band(page, "draws").locator("canvas")).to_have_count(3)
    expect(page.get_by_text("5 of 6 done")).to_be_visible()
    press(page, "Pause")
    expect(page.locator("#facts")).to_contain_text("Paused")
    user.interrupt()
    user.until(lambda: not user.studio.hanging)
    expect(page.get_by_text("lost its connection")).to_be_visible()

    board = user.board()
    page.goto(str(board.base_url))
    expect(page.locator("#facts")).to_contain_text("Paused")
    expect(band(page, "draws").locator(".tile")).to_have_count(2)
    assert (len(user.studio.requests), board.get("api/state").json()["busy"]) == (12, 0)
    press(page, "中文")
    expect(band(page, "cut").locator(".tile").first).to_contain_text("被截断")
    press(page, "继续")
    expect(page.locator("#facts")).to_contain_text("后")


def test_the_dialog_picks_models_of_the_spec_and_of_dsh(user, page):
    user.write("draws", more="runOnStart: false")
    route = f"{{baseURL: '{user.studio.url}', apiKeyEnv: DSH_KEY, models: [{{id: cut-in-dsh}}]}}"
    (user.dsh / "settings.yaml").write_text(f"llm-pi-ai:\n  providers:\n    mine: {route}\n")
    (user.dsh / ".credentials.yaml").write_text("version: 1\nrefs:\n  DSH_KEY: sk-from-the-file\n")
    board = user.board()
    page.goto(str(board.base_url))
    expect(band(page, "draws")).to_contain_text("Not run yet")
    assert not user.studio.listings

    press(page, "Settings")
    ours, theirs = page.get_by_role("group", name="STUDIO_KEY"), page.get_by_role("group", name="DSH_KEY")
    ours.get_by_label("<b>draws</b>").check()
    expect(theirs.get_by_label("draws-too")).to_be_visible()
    theirs.get_by_label("cut-in-dsh").check()
    page.get_by_role("searchbox").fill("refuses-typed")
    ours.get_by_label("refuses-typed").check()
    page.get_by_role("searchbox").fill("")
    ours.get_by_label("<b>draws</b>").uncheck()
    page.get_by_label("Minutes between rounds").fill("0")
    press(page, "Save")
    expect(page.get_by_text("Nothing was changed")).to_be_visible()
    assert len(board.get("api/state").json()["bands"]) == 1

    page.get_by_label("Minutes between rounds").fill("5")
    press(page, "Save")
    expect(page.locator("#facts")).to_contain_text("5 min")
    press(page, "Run all now")
    expect(page.locator(".tile")).to_have_count(3)
    keys = {body["model"]: key.removeprefix("Bearer ") for key, body in user.studio.requests}
    assert keys == {"draws": user.key, "refuses-typed": user.key, "cut-in-dsh": "sk-from-the-file"}
    assert f"{user.studio.url} gets the key DSH_KEY from {user.dsh / '.credentials.yaml'}" in user.interrupt()
    assert {line["model"] for line in user.once().lines} == set(keys)


def test_each_prompt_and_an_import_is_a_series_of_its_own(user, page, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a.html").write_text('<!-- pelican-watch: {"model":"glm"} -->\n<svg><circle r="9"/></svg>')
    user.write("draws", more="prompt: Draw a heron.")
    user.once()
    user.write("draws", more="runOnStart: false")
    assert user.cli("watch", user.spec, "--import", "old", "--json").json == {"imported": 1, "known": 0, "skipped": 0}
    page.goto(str(user.board().base_url))
    expect(band(page, "draws")).to_contain_text("Not run yet")
    page.get_by_label("Series").select_option(hashlib.sha256(b"Draw a heron.").hexdigest())
    expect(band(page, "draws").locator("img")).to_have_count(1)
    page.get_by_label("Series").select_option("imported")
    expect(band(page, "glm").locator("img")).to_have_count(1)
    expect(band(page, "draws")).to_have_count(0)


def test_foreign_requests_bad_changes_and_a_second_board_are_refused(user):
    user.write("draws", more="runOnStart: false")
    board = user.board()
    port = board.base_url.port
    before = board.get("api/state").json()
    for headers in (
        {"host": f"rebound.invalid:{port}"},
        {"host": f"127.0.0.1.rebound.invalid:{port}", "origin": f"http://127.0.0.1.rebound.invalid:{port}"},
        {"origin": "http://elsewhere.invalid"},
        {"origin": f"http://127.0.0.1:{port + 1}"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ):
        assert [board.get(path, headers=headers).status_code for path in ("", "api/state")] == [403, 403]
        assert board.post("api/run", headers=headers).status_code == 403
    assert board.get("", headers={"host": "localhost:9000"}).status_code == 200
    assert board.get("api/run").status_code == 405
    for path in ("answers/settings.json", "answers/..%2f..%2frecords.sqlite", "assets/..%2fpage.py", "answers/a.svg"):
        assert board.get(path).status_code == 404

    for bad in (
        {"intervalMinutes": 0},
        {"intervalMinutes": "5"},
        {"models": []},
        {"models": [{"model": "unknown"}]},
        {"models": [{"model": "draws", "provider": "unknown"}]},
        {"models": [{"model": "draws", "baseUrl": user.studio.url}]},
    ):
        assert board.post("api/settings", json={"paused": True, **bad}).status_code == 400
    assert board.post("api/settings", content=b"[" * 60_000).status_code == 400
    assert board.post("api/settings", content=b" " * 70_000).status_code == 413
    assert board.get("api/state").json() == before
    assert not user.studio.requests and not (user.folder / "settings.json").exists()
    assert "already running" in user.cli("watch", user.spec, "--yes", "--port", 0, env=user.env, code=2).stderr
