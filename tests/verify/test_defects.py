"""The sound fixture passes every check, and each diff beside it fails the check that it is named for."""

import subprocess

import pytest

from dsheval.paths import FIXTURES
from dsheval.verify.findings import CHECKS

EVIDENCE = {
    "identity": "the version is 0.9.0, and not 1.0.0",
    "manifest": "exports names ./lib/index.d.ts, which is not packed",
    "peers": "it declares none of the Hosts",
    "bytes": "not expected: src/client.js",
    "frozen": "not as in the spec: cordis.patch.yml",
    "hygiene": "/Users/maintainer/work/",
    "build": "client.local.js",
    "determinism": "the two builds differ in client.js.map",
    "lifecycle": "active rows after its removal, missing: tool-todo",
    "tools": "global tools, not expected: notes_debug",
    "calls": 'calls, step 5 (notes_unlock): the value is not "locked"',
    "arguments": "notes_unlock, given arguments of the wrong types: DSH exited with code 1",
    "coexistence": "loaded before rival: the rival's files are not as they are without the plugin: .dsh/rival.json",
    "isolation": "isolation, step 3 (notes_list): the result holds `private`",
    "persistence": "persistence, step 8 (notes_board): the result is an error",
    "bounds": "the typed secret is in /home/dsh/.dsh/notes/unlock.log",
    "cleanup": "port 4817 is still open",
    "client": "1 entry did not activate fixture-notes: failed",
    "trial": "0 of 1 trial of one-note passed",
}


def test_every_check_has_a_defect():
    diffs = {path.stem for path in (FIXTURES / "verify" / "defects").iterdir()}
    assert diffs == set(EVIDENCE) == set(CHECKS) - {"control"}


def test_the_sound_plugin_passes_every_check(cli, notes, records):
    command = ("verify", notes / "conformance.yaml", "--host", "dsh-0.2.1", "--records", records, "--sandbox", "bwrap")
    result = cli(*command, "--json").json
    assert {found["check"]: found["status"] for found in result["checks"]} == dict.fromkeys(CHECKS, "PASS")
    assert result["verdict"] == "PASS"
    assert set(result["layers"].values()) == {"PASS"}
    assert result["hosts"][0]["depth"] == "full runtime"
    assert "Notes in any script but Latin." in result["not_proven"]
    again = cli(*command, "--json").json
    assert again["steps"]["ran"] == 0
    assert again["checks"] == result["checks"]


@pytest.mark.parametrize("name", EVIDENCE)
def test_a_defect_fails_its_check(name, check, notes):
    subprocess.run(["git", "apply", f"defects/{name}.diff"], cwd=notes, check=True)
    result = check(notes / "conformance.yaml", name, "package")
    (failed,) = [found for found in result.checks if found.status in ("FAIL", "INFRA_ERROR")]
    assert (failed.check, failed.status) == (name, "FAIL")
    assert EVIDENCE[name] in " ".join((failed.summary, *failed.details))
    assert result.layers[failed.layer] == "FAIL"
    assert (result.verdict == "FAIL") == (name != "trial")
