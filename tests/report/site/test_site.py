import hashlib
import json
import re
import shutil
import socket
import subprocess
import time

import httpx
import pytest
from playwright.sync_api import expect

from dsheval.errors import BadInput
from dsheval.report.site.folder import export, verify
from dsheval.report.site.public import public_records
from dsheval.report.summary import summarise
from support import ROOT, need
from support.command import Cli
from support.recorded import measured, rows_of

TOP = [
    {"fullName": "other/famous", "stars": 9000, "description": "<img src=x>", "descriptionZh": "很有名"},
    {"fullName": "someone/good", "stars": 12},
]


@pytest.fixture(scope="module")
def exported(planted_spec, tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("export"))
    (cli.cwd / "top.json").write_text(json.dumps({"rankings": {"total": TOP}}))
    cli("export", planted_spec, "--records", planted_spec.parent / "records", "--out", "site", "--rankings", "top.json")
    return cli.cwd / "site"


@pytest.fixture
def site(exported, tmp_path):
    return shutil.copytree(exported, tmp_path / "site")


def test_no_private_field_reaches_the_site(exported, planted_spec):
    everything = "\n".join(path.read_text() for path in exported.rglob("*") if path.is_file())
    assert set(re.findall(r'type="text/plain"[^>]*>(.)', everything)) == {"["}, "nothing may hide in compressed text"
    assert re.findall(r"PRIVATE-[\w.]+", everything) == []
    assert str(planted_spec.parent) not in everything
    assert re.findall(r"[0-9a-f]{64}", (exported / "data/facts.records.json").read_text()) == ["ab" * 32]


def test_the_public_records_give_the_same_figures(planted):
    public = public_records(planted)
    private = {"model": True, "tracks": {"__all__": {"arms": {"__all__": {"faults"}}}}}
    ours, theirs = planted.summary, summarise(public.manifest, public.rows)
    assert ours.model_dump(exclude=private) == theirs.model_dump(exclude=private)


def test_every_page_opens_offline_and_a_trial_shows_no_text(browse, exported):
    page = browse(exported / "index.html", viewport={"width": 360, "height": 700})
    for name in ("Process", "Methodology", "Data", "Plugins"):
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator("[aria-current]")).to_contain_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    text = page.locator("main").inner_text()
    for said in ("Popularity is not evaluation", "Someone/Good · ★ 12", "<img src=x>", "not evaluated"):
        assert said in text
    page.get_by_role("link", name="facts").first.click()
    page.locator("button.cell").first.click()
    expect(page.locator("dialog")).to_contain_text("Prompts and answers are not published.")


def forge(site, name, old, new):
    """Edit a file, and its digest to match."""
    path, manifest = site / name, json.loads((site / "manifest.json").read_text())
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))
    manifest["files"][name] = {"bytes": path.stat().st_size, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    (site / "manifest.json").write_text(json.dumps(manifest))


def test_verify_exits_by_what_it_finds(cli, site):
    assert cli("export", "--verify", site, "--json").json["verified"]
    (site / "index.html").write_text("changed")
    (site / "plugins.html").unlink()
    (site / "data/report.html").write_text("private")
    assert cli("export", "--verify", site, code=1).stdout.splitlines() == [
        "data/report.html is a link, or is not in the manifest",
        "index.html differs from its digest",
        "plugins.html is missing",
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("data/facts.summary.json", '"rank": 1', '"rank": 2', "at tracks[0].arms[0].rank"),
        ("data/facts.records.json", '"verdict":"fail"', '"verdict":"pass"', "does not follow from the records"),
        ("data/facts.records.json", '"task":"t1"', '"task":"t2"', "has a row twice, or one that was not planned"),
        ("data/facts.records.json", '"rows":', '"lines":', "is not as `dsheval export` writes it"),
        ("index.html", "good helps", "shaky helps", "index.html is not what the records give"),
    ],
)
def test_verify_finds_a_change_whose_digest_was_mended(site, name, old, new, problem):
    forge(site, name, old, new)
    assert problem in verify(site).problems[0]


def test_another_export_replaces_only_its_own_files(site):
    (site / "CNAME").write_text("results.example")
    runs = [measured(rows_of("C0", "pf"), run=name, benchmark="记忆") for name in ("first", "second")]
    export(runs, None, site)
    assert sorted(path.name for path in site.glob("results-*")) == ["results-记忆.html", "results-记忆~2.html"]
    assert (site / "CNAME").exists()
    assert verify(site).problems == []
    (site / "notes.txt").write_text("mine")
    with pytest.raises(BadInput, match=r"holds notes\.txt"):
        export(runs, None, site)


def test_a_manifest_cannot_name_files_outside_its_folder(site):
    (site.parent / "outside").write_text("kept")
    forge(site, "../outside", "kept", "kept")
    with pytest.raises(BadInput):
        export([measured(rows_of("C0", "p"))], None, site)
    assert (site.parent / "outside").exists()


def test_the_nginx_recipe_serves_the_site_under_a_sub_path(chromium, exported, tmp_path):
    need(shutil.which("nginx"), "nginx")
    (recipe,) = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/reports.md").read_text(), re.DOTALL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        origin = f"127.0.0.1:{free.getsockname()[1]}"
    recipe = recipe.replace("listen 8080", f"listen {origin}").replace("/srv/site", str(exported))
    scratch = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{main} http {{ access_log off; {scratch} {recipe} }}")
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as server:
        try:
            while server.poll() is None and not (tmp_path / "nginx.pid").exists():
                time.sleep(0.01)
            page, trouble = chromium.new_page(), []
            page.on("console", lambda message: trouble.append(message.text))
            page.goto(f"http://{origin}/dsheval")
            page.get_by_role("link", name="facts").click()
            page.locator("button.cell").first.click()
            page.wait_for_selector("dialog[open]")
            assert (page.url.partition("#")[0], trouble) == (f"http://{origin}/dsheval/results-facts.html", [])
            with httpx.Client(base_url=f"http://{origin}/dsheval/", trust_env=False) as client:
                assert client.get("data/facts.records.json").headers["content-encoding"] == "gzip"
                assert client.get("data/").status_code == client.get(".git/config").status_code == 403
        finally:
            server.terminate()
