import re

import pytest
from jsonschema import Draft7Validator

from dsheval.cli.init import STARTERS
from dsheval.paths import SPECS
from dsheval.plan.lint import lint
from dsheval.spec.load import load
from dsheval.spec.schema import json_schema
from dsheval.spec.yaml import read_foreign_all

NEED_A_PLUGIN = {
    "memory": ["deploy-day", "build-server"],
    "search": ["deep-in-the-page"],
    "research": ["mill"],
    "chat": [],
}


def test_validate_reports_as_text_and_as_json(cli, write):
    file = write('kind: Run\nname: r\nbenchmark: first-facts\nrepeats: many\n"\\e[2J": 1\n')
    ran = cli("validate", file, "--json", code=2)
    assert ran.json["valid"] is False
    assert [(e["file"], e["line"], e["column"]) for e in ran.json["errors"]] == [(str(file), 4, 10), (str(file), 5, 1)]
    assert f"error: {file}:4:10: `repeats` must be a whole number" in ran.stderr
    assert "\x1b" not in ran.stderr


def test_validate_fails_on_lint_errors_and_not_on_warnings(cli, write):
    spec = "kind: Benchmark\nname: b\nprotocol: chat\ntasks: {id: t, steps: {ask: Is it Ann, expect: {%s: Ann}}}"
    ran = cli("validate", write(spec % "answers"))
    assert "Benchmark b (1 task)" in ran.stdout
    assert "holds its answer" in ran.stderr
    assert "blank reply" in cli("validate", write(spec % "none"), code=2).stderr


def test_validate_loads_nothing_heavy(cli):
    ran = cli("validate", STARTERS / "memory.yaml", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = set(re.findall(r"\| +(\w+)", ran.stderr))
    assert "strictyaml" in imported
    assert not imported & {"httpx", "docker", "networkx", "numpy", "scipy", "rich", "rattler", "asyncio"}


def test_the_schema_has_descriptions(cli):
    schema = cli("schema").json
    Draft7Validator.check_schema(schema)
    assert "Idle time" in schema["definitions"]["Run"]["properties"]["settleSeconds"]["description"]


def test_the_schema_takes_what_the_loader_takes_and_marks_slips():
    editor = Draft7Validator(json_schema())
    for file in (*STARTERS.glob("*.yaml"), *SPECS.glob("*/*.yaml")):
        for document in read_foreign_all(file.read_text(encoding="utf-8")):
            editor.validate(document)
    run = {"kind": "Run", "name": "记忆", "benchmark": "b"}
    editor.validate(run | {"plugins": "one", "tasks": [1, 2], "patches": None})
    for slip in {"repeets": 1}, {"repeats": "many"}, {"tracks": ["fast"]}, {"kind": "run"}:
        assert not editor.is_valid(run | slip)


def test_init_never_overwrites(cli, tmp_path):
    cli("init")
    file = tmp_path / "dsheval.yaml"
    assert load(file).setup().benchmark.protocol == "memory"
    file.write_text("mine")
    assert "left as it is" in cli("init", "--protocol", "chat", code=2).stderr
    assert file.read_text() == "mine"
    file.rename(tmp_path / "pages.jsonl")
    cli("init", "--protocol", "search", code=2)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("pages.jsonl", "mine")]


@pytest.mark.parametrize("protocol", NEED_A_PLUGIN)
def test_a_starter_is_clean_also_with_its_examples_switched_on(write, tmp_path, protocol):
    text = (STARTERS / f"{protocol}.yaml").read_text(encoding="utf-8")
    own, mark, examples = text.partition("# ---\n")
    (tmp_path / "my-memory").mkdir()
    write((STARTERS / "pages.jsonl").read_bytes(), "pages.jsonl")
    for version in text, own + re.sub(r"(?m)^# ", "", mark + examples):
        assert lint(load(write(version.encode()))) == ((), ())


@pytest.mark.parametrize("protocol", NEED_A_PLUGIN)
def test_a_starter_applies_as_it_is(cli, protocol):
    cli("init", "new folder", "--protocol", protocol)
    cli("apply", "new folder/dsheval.yaml", "--sandbox", "bwrap")
    rows = cli("results", "new folder/dsheval.yaml", "--json").lines
    missed = {(row["condition"], row["task"]) for row in rows if row["verdict"] != "pass"}
    assert len(rows) >= 2
    assert missed == {("C0", task) for task in NEED_A_PLUGIN[protocol]}
