"""Input and output of `dsheval verify`, with no DSH."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dsheval.errors import BadInput
from dsheval.verify.subject import resolve

HOSTILE = "<img src=x onerror=alert(1)> | [a](b) \x1b[31m"


def test_every_format_keeps_a_plugins_text_as_text(cli, tarball, tmp_path):
    outs = [word for name in ("r.md", "r.html", "r.json", "r.xml") for word in ("--out", name)]
    ran = cli("verify", tarball(main=HOSTILE), "--check", "package", *outs, code=1)
    md, html, data, xml = ((tmp_path / name).read_text() for name in outs[1::2])
    assert "Verdict: FAIL" in ran.stdout
    assert all("Not proven" in text for text in (ran.stdout, md, html))
    assert not any("\x1b" in text for text in (ran.stdout, md, html, data, xml))
    assert "<img" not in md + html
    assert "onerror" in md
    assert json.loads(data)["layers"]["package"] == "FAIL"
    (failure,) = ElementTree.fromstring(xml).iter("failure")
    assert failure.get("message").startswith("main names <img")


def test_package_checks_alone_are_inconclusive(cli, tarball):
    result = cli("verify", tarball(), "--check", "package", "--json").json
    assert (result["verdict"], result["tools"], result["layers"]["package"]) == ("INCONCLUSIVE", [], "PASS")


@pytest.mark.parametrize(
    ("options", "why"),
    [(("--check", "speed"), "no check named speed"), (("--out", "report.pdf"), "end the name in .md")],
)
def test_bad_options(cli, tarball, options, why):
    assert why in cli("verify", tarball(), *options, code=2).stderr


@pytest.mark.parametrize(
    ("source", "why"),
    [("npm:dsh-mnemon", "is not pinned"), ("dsh-mnemon@0.5.13", "did you mean npm:"), (".", "no package.json")],
)
def test_bad_sources(source, why, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInput, match=why):
        resolve(source, None, None, ())


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        ("calls:\n  - {call: a, rpc: b}", ":5:.*exactly one of"),
        ("calls:\n  - {call: a, args: '{text: 1}'}", ":5:.*not JSON"),
        ("calls:\n  - call: a\n  - {call: a, args: '\"${id}\"'}", ":6:.*no earlier step keeps"),
        ("calls:\n  - close: a\n  - call: a", ":6:.*closed session a"),
        ("isolation:\n  - call: a", "two sessions"),
        ("persistence:\n  - call: a\n  - restart: crash", "a step after it"),
        ("package:\n  files: [../a]", ":5:.*relative path"),
        ("trial: absent", ":4:.*absent"),
    ],
)
def test_bad_specs_name_their_line(tmp_path, lines, why):
    (tmp_path / "spec.yaml").write_text(f"kind: Conformance\nname: c\nplugin: dsh-mnemon\n{lines}\n")
    with pytest.raises(BadInput, match=why):
        resolve(str(tmp_path / "spec.yaml"), None, None, ())


def test_a_folder_that_npm_cannot_pack_is_bad_input(check, tmp_path):
    (tmp_path / "package.json").write_text('{"name": "tiny"}')
    with pytest.raises(BadInput, match="without a `name` and a `version`"):
        check(tmp_path)


def test_the_shipped_spec_loads_and_takes_another_source(tarball):
    assert len(resolve("dsh-browser-scope", None, None, ()).spec.tools.activated) == 30
    path = tarball()
    assert resolve(str(path), Path("dsh-browser-scope"), None, ()).plugin.source.path == path
