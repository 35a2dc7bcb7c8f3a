import json

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from dsheval.audit.check import audit
from dsheval.audit.cyclonedx import bill_of_materials
from dsheval.sources import seals
from dsheval.sources.wants import data_of, plugin_of
from dsheval.spec.benchmark import Dataset
from dsheval.spec.load import load
from dsheval.spec.plugin import Plugin
from support.registry import flip, plugin, sha256, tarball, write

ROWS = """
- {id: approval, disabled: true}
- {id: llm-retry, config: {max: !!js process.pid, other: {__jsExpr: 1 + 1}}}
- insert: [{id: notes, name: notes}]
"""
FILES = plugin(
    files={"rows.yml": ROWS, "logo.png": b"\x7fELF"},
    license="MIT \x1b[31m[red]",
    peerDependencies={"@deepseek-ai/dsh-tools": "^0.2.0", "@deepseek-ai/dsh-llm": "^0.1.5-rc.1", "react": "^18"},
)
DATA = (
    "kind: Benchmark\nname: quiz\nprotocol: research\nquestions: [1]\n"
    "dataset: {{source: {{url: '{}/d', sha256: {}}}, licence: CC0-1.0, credit: Us}}\n"
)


def run_audit(site, **options):
    return audit(load(site.folder / "spec.yaml"), None, site.folder / "records", pytest.fail, **options)


def source_of(report, name="mine"):
    return next(source for source in report.sources if source.name == name)


def installed(site, source=None):
    site.registry.pages["/p.tgz"] = data = tarball(FILES)
    source = source or f"{{url: '{site.registry.url}/p.tgz', sha256: {sha256(data)}}}"
    write(site.folder, {"spec.yaml": f"kind: Plugin\nname: mine\nsource: {source}\nrequiredEnv: [MY_KEY]\n"})
    return site.install(plugin_of(load(site.folder / "spec.yaml").only(Plugin, None)))


def test_a_plugin_is_explained(site, cli):
    installed(site)
    mine = next(source for source in cli("audit", "spec.yaml", "--json").json["sources"] if source["name"] == "mine")
    bundle = mine["bundles"][0]
    assert [(c["action"], c["id"]) for c in bundle["rows"]["changes"]] == [
        ("disables", "approval"),
        ("changes", "llm-retry"),
        ("inserts", "notes"),
    ]
    assert [found["code"] for found in bundle["rows"]["expressions"]] == ["process.pid", "1 + 1"]
    assert [peer["admits"] for peer in bundle["peers"]["dsh-0.1.5"]] == [False, True, None]
    assert (mine["packages"][0]["native"], mine["required_env"]) == (["logo.png"], ["MY_KEY"])
    table = cli("audit", "spec.yaml").stdout
    assert "DOES NOT ADMIT dsh-0.1.5" in table and "not checked" in table
    assert "[red]" in table and "\x1b" not in table


@pytest.mark.parametrize("victim", ["archive", "tree", "tree and seal"])
def test_one_changed_byte_fails_the_audit_and_is_not_repaired_by_it(site, cli, victim):
    modules = installed(site)
    flip(next(site.cache.downloads.iterdir()) if victim == "archive" else modules / "notes/index.js", 4)
    if victim == "tree and seal":
        seals.write(modules.parent, seals.survey(modules.parent, {}))
    if victim == "archive":
        assert "plugin mine: " in cli("audit", "spec.yaml", code=1).stdout
    assert [source.name for source in run_audit(site).sources if source.problems] == ["mine"]


def test_one_changed_byte_of_data_fails_the_audit(site):
    site.registry.pages["/d"] = b"[1]"
    write(site.folder, {"spec.yaml": DATA.format(site.registry.url, sha256(b"[1]"))})
    source = {"url": f"{site.registry.url}/d", "sha256": sha256(b"[1]")}
    file = site.install(data_of(Dataset(source=source, licence="CC0-1.0", credit="Us"), "quiz"))
    assert run_audit(site).ok and source_of(run_audit(site), "quiz").licence == "CC0-1.0"
    flip(file)
    assert run_audit(site).exit_code == 1 and run_audit(site).complaints[0].startswith("data quiz: ")


def test_drift_between_spec_and_lock(site, cli):
    write(site.folder / "p", FILES)
    installed(site, "{path: p}")
    assert run_audit(site).ok
    write(site.folder / "p", {"index.js": "edited"})
    installed(site, "{path: p}")
    assert "changed since they were locked" in run_audit(site).complaints[0]
    assert "files changed: index.js" in cli("lock", "spec.yaml").stdout
    assert run_audit(site).ok
    write(site.folder, {"spec.yaml": "kind: Plugin\nname: mine\nsource: {npm: notes@2.0.0}\n"})
    report = run_audit(site)
    assert report.exit_code == 1 and "no entry for npm:notes@2.0.0" in report.complaints[0]
    assert [key.split()[-1] for key in report.unused] == ["path:p"]


def test_what_cannot_be_inspected_is_not_passed(site):
    installed(site)
    site.forget(next(iter(site.lock.entries.values())))
    report = run_audit(site)  # With no Run, nothing allows the local origin.
    assert report.exit_code == 3 and "could not be inspected" in report.complaints[0]
    with (site.folder / "spec.yaml").open("a") as spec:
        spec.write("---\nkind: Plugin\nname: unlocked\nsource: {npm: notes@2.0.0}\n")
    report = run_audit(site)
    assert report.exit_code == 3 and "no entry for" in report.complaints[1]


def test_a_spec_with_no_source_gets_a_lock_and_an_sbom_never_replaces_it(site, cli):
    text = "kind: Run\nname: r\nbenchmark: b\n---\nkind: Benchmark\nname: b\nprotocol: chat\ntasksFrom: q.csv\n"
    write(site.folder, {"spec.yaml": text, "q.csv": "id,ask,answer\n1,Who?,Ann\n"})
    cli("lock", "spec.yaml")
    assert json.loads((site.folder / "dsheval.lock").read_text()) == {"format": 1, "entries": {}}
    cli("audit", "spec.yaml", "--sbom", "spec.yaml", code=2)
    assert (site.folder / "spec.yaml").read_text() == text


def test_the_quickstart_lists_the_whole_tree_in_a_valid_sbom(cli, tmp_path):
    report = cli("audit", "quickstart", "--json", "--sbom", "sbom.json").json
    packages = next(source for source in report["sources"] if source["name"] == "dsh-mnemon")["packages"]
    assert report["ok"] and len(packages) == 26 and all(package["licence"] for package in packages)
    text = (tmp_path / "sbom.json").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    sbom = json.loads(text)
    assert "pkg:npm/%40deepseek-ai/cosmokit@1.10.1" in {component.get("purl") for component in sbom["components"]}
    needs, reached, waiting = {each["ref"]: each["dependsOn"] for each in sbom["dependencies"]}, set(), ["spec"]
    while waiting:
        reached.add(ref := waiting.pop())
        waiting += set(needs[ref]) - reached
    assert reached - {"spec"} == {component["bom-ref"] for component in sbom["components"]}
    assert "vulnerabilities" not in sbom


def test_osv_is_asked_only_on_request_and_silence_is_never_clean(site, monkeypatch):
    site.registry.publish(FILES)
    installed(site, "{npm: notes@1.0.0}")
    monkeypatch.setenv("DSHEVAL_OSV_URL", site.registry.url)
    asked = []
    site.registry.pages["/v1/querybatch"] = lambda body: (
        asked.append(json.loads(body)) or b'{"results": [{"vulns": [{"id": "GHSA-test"}]}]}'
    )
    assert run_audit(site).osv == "not checked" and not asked
    report = run_audit(site, osv=True)
    assert asked == [{"queries": [{"package": {"ecosystem": "npm", "name": "notes"}, "version": "1.0.0"}]}]
    assert report.osv == "checked" and source_of(report).packages[0].vulnerabilities == ("GHSA-test",)
    sbom = bill_of_materials(report)
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(json.dumps(sbom)) is None
    assert [found["id"] for found in sbom["vulnerabilities"]] == ["GHSA-test"]
    for answer in ((503, {}, b""), b"<html>", b'{"results": []}'):
        site.registry.pages["/v1/querybatch"] = answer
        report = run_audit(site, osv=True)
        assert report.osv.startswith("not checked: ") and source_of(report).packages[0].vulnerabilities is None
