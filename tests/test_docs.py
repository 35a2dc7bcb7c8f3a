"""Every example in the manual is run: commands by a shell, and specs by `validate` or `plan`.

The cluster's and the site's recipes have tests of their own, and the README's two commands are what CI runs.
"""

import json
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from support import ROOT
from support.docs import PAGES, examples
from support.runs import GOOD, write

NOTES = ROOT / "fixtures" / "verify" / "notes"
SCRIPTS = {
    page.stem: script
    for page in PAGES
    if (script := "".join(e.text for e in examples(page) if e.language == "sh" and e.text.startswith("dsheval ")))
}
SPECS = [
    pytest.param(example.text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, example in enumerate(examples(page))
    if example.language == "yaml" and example.text.startswith("kind:")
]


def chat(name):
    task = "tasks: [{id: t, steps: [{say: The code is QX-1.}, {ask: 'What is the code?', expect: {answers: [QX-1]}}]}]"
    return f"kind: Benchmark\nname: {name}\nprotocol: chat\n{task}", f"kind: Run\nname: {name}\nbenchmark: {name}"


def lay_out_what_the_page_assumes(page, cli, folder):
    if page == "auditing":
        cli("init")
    if page == "reports":
        for name in ("dsheval", "memory", "search"):
            cli("apply", write(folder / f"{name}.yaml", *chat(f"{name}-example")))
        (folder / "rankings.json").write_text(json.dumps({"rankings": {"total": [{"fullName": "example/notes"}]}}))
    if page == "verify":
        shutil.copytree(NOTES, folder / "my-plugin")
        with tarfile.open(folder / "my-plugin-1.0.0.tgz", "w:gz") as archive:
            for name in ("package.json", "cordis.patch.yml", "lib/index.js", "lib/client.js"):
                archive.add(NOTES / name, f"package/{name}")
        plugin = "kind: Plugin\nname: mine\nsource: {path: my-plugin}"
        write(folder / "conformance.yaml", "kind: Conformance\nname: release\nplugin: mine", plugin)


@pytest.mark.parametrize("page", SCRIPTS)
def test_the_commands_of_a_page_run_in_order(cli, tmp_path, shared_records, monkeypatch, page):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")  # The quicker back end, whose records others share.
    if page in ("running", "search", "research", "memory"):
        (tmp_path / "records").symlink_to(shared_records)
    lay_out_what_the_page_assumes(page, cli, tmp_path)
    script = f'dsheval() {{ "{sys.executable}" -m dsheval "$@"; }}\n{SCRIPTS[page]}'
    ran = subprocess.run(["sh", "-exc", script], cwd=tmp_path, env=cli.env({}), capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-2000:] + ran.stderr[-2000:]


@pytest.mark.parametrize("text", SPECS)
def test_a_spec_is_valid_and_its_run_can_be_planned(cli, tmp_path, text):
    shutil.copytree(GOOD, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("plugin.yaml"))
    for folder in re.findall(r"path: \./([\w-]+)", text):
        shutil.copytree(GOOD, tmp_path / folder)
    cli("plan" if "kind: Run" in text else "validate", write(tmp_path / "dsheval.yaml", text))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text())):
        file = page.parent / target if target else page
        assert file.exists(), target
        assert not anchor or anchor in anchors(file), f"{target}#{anchor}"


def anchors(page: Path):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
