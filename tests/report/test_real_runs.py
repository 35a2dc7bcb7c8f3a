"""The reports and the site of the shipped keyless Runs, played on real DSH."""

from playwright.sync_api import expect

RUNS = {"quickstart": "mnemon_runtime_memory", "search-demo": "passage_search", "research-demo": "web_search"}


def test_each_report_and_their_site_open_offline_and_drill_down(cli, shared_records, browse, tmp_path):
    (tmp_path / "records").symlink_to(shared_records)
    for run, tool in RUNS.items():
        cli("apply", run, "--sandbox", "bwrap")
        cli("report", run, "--out", f"{run}.html")
        page = browse(tmp_path / f"{run}.html")
        page.locator("button.cell").first.click()
        expect(page.locator("dialog")).to_contain_text(tool, timeout=60_000)
    cli("export", *RUNS, "--out", "site")
    cli("export", "--verify", "site")
    page = browse(tmp_path / "site" / "index.html")
    page.get_by_role("link", name="first-facts").first.click()
    page.locator("button.cell").first.click()
    expect(page.locator("dialog")).to_contain_text("Prompts and answers are not published.", timeout=60_000)
