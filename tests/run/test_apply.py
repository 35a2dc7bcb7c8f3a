"""Whole Runs on real DSH."""

import json
import random
import signal
import sqlite3
import subprocess
import uuid
from contextlib import closing, suppress

import pytest

from dsheval.gateway.conversation import Reply
from support import KILLS
from support.model_server import Raw
from support.runs import (
    GO,
    GOOD,
    KEY,
    everything_in,
    memory_benchmark,
    memory_run,
    model_spec,
    paid,
    remembering,
    sandboxed_processes,
    until,
    verdicts,
    write,
    write_plugin,
)

BWRAP = ("--sandbox", "bwrap")


def story(cli, spec, task, condition):
    return cli("show", spec, task, "--condition", condition, "--json").json


def marked_spec(folder, server, mark, *barriers):
    plugin = f"kind: Plugin\nname: marked\nsource: {{path: {GOOD}}}\nenv: {{MARK: {mark}}}"
    documents = (memory_benchmark(*barriers), plugin, model_spec(server.url), memory_run("marked", paid()))
    return write(folder / "spec.yaml", *documents)


def test_the_quickstart_tells_mnemon_from_the_baseline(cli, backend, shared_records):
    if backend == "bwrap":
        (cli.cwd / "records").symlink_to(shared_records)
    assert "dsh-mnemon" in cli("apply", "quickstart", "--sandbox", backend).stdout
    found = verdicts(cli, "quickstart")
    assert {(condition, verdict) for (condition, _), verdict in found.items()} == {
        ("C0", "fail"),
        ("dsh-mnemon", "pass"),
    }
    assert cli("apply", "quickstart", "--json").json["steps"]["ran"] == 0


def test_each_barrier_carries_what_it_should_and_edits_rerun_little(cli, tmp_path):
    """This plugin keeps what it hears in memory, and writes it down only on a graceful stop."""
    lazy = """
        const file = process.env.HOME + '/facts', facts = fs.existsSync(file) ? [fs.readFileSync(file, 'utf8')] : []
        const output = {schema: {type: 'string'}, render: (_, text) => [{type: 'text', text}]}
        ctx.tools.register({name: 'save', description: 'x', parameters: {type: 'object'}, output,
            execute: async ({text}) => (text && facts.push(text), facts.join(' '))})
        console.log('noise on standard output')
        ctx.effect(() => () => fs.writeFileSync(file, facts.join(' ')))"""
    plugin = write_plugin(tmp_path, "lazy", lazy).replace("'{}'}", """'{"text": "$text"}'}, recall: {tool: save}""")
    benchmark = memory_benchmark("restart", "crash", "new-session", "switch-workspace")
    spec = write(tmp_path / "spec.yaml", benchmark, plugin, memory_run())
    cli("apply", spec, *BWRAP)
    write(spec, benchmark, plugin, memory_run("lazy"))
    ran = cli("apply", spec, "--json").json["ran"]
    assert ran == {"fetch": 3, "admit": 1, "segment": 6, "score": 4, "summary": 1}
    assert [v for (name, _), v in verdicts(cli, spec).items() if name == "lazy"] == ["pass", "fail", "pass", "pass"]
    (switched,) = story(cli, spec, "t3", "lazy")["segments"]
    assert [(turn["session"], turn["workspace"]) for turn in switched["turns"]] == [
        ("session-1", "/ws/1"),
        ("session-2", "/ws/2"),
    ]
    assert (switched["written"], switched["plugin_tools"]) == (["/home/dsh/facts"], ["save"])
    spec.write_text("# a comment\n" + spec.read_text().replace("[Thursday]", "[Friday]"))
    assert cli("apply", spec, "--json").json["ran"] == {"score": 8, "summary": 1}
    assert set(verdicts(cli, spec).values()) == {"fail"}


@pytest.mark.parametrize(
    ("host", "api"),
    [("dsh-0.1.5", "openai"), ("dsh-0.2.1", "openai"), ("dsh-0.1.5", "anthropic"), ("dsh-0.2.1", "anthropic")],
)
def test_each_host_speaks_each_api_and_never_holds_the_key(cli, model_server, tmp_path, host, api):
    server = model_server(remembering)
    plugin = "kind: Plugin\nname: mnemon-anyhow\nsource: {npm: dsh-mnemon@0.5.13}\nallowHostVersion: true"
    model = model_spec(server.url, f"api: {api}\ntemperature: 0\nmaxTokens: 900")
    run = memory_run("mnemon-anyhow", paid() + f"host: {host}")
    spec = write(tmp_path / "spec.yaml", memory_benchmark("restart"), plugin, model, run)
    ran = cli("apply", spec, "--yes", *BWRAP, env=GO)
    assert verdicts(cli, spec) == {("C0", "t0"): "fail", ("mnemon-anyhow", "t0"): "pass"}
    for request in server.requests:
        assert request.path == {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"}[api]
        assert (request.body["model"], request.body["temperature"], request.body["max_tokens"]) == (
            "some-model",
            0,
            900,
        )
        assert KEY in str(request.headers)
        assert all("mnemon_" in json.dumps(tool)[:80] for tool in request.body.get("tools", ()))
    assert KEY.encode() not in everything_in(tmp_path / "records") + (ran.stdout + ran.stderr).encode()
    trial = story(cli, spec, "t0", "mnemon-anyhow")
    assert [call["purpose"] for call in trial["segments"][0]["turns"][0]["model_calls"]] == ["agent", "agent"]
    costs = [cost for row in cli("results", spec, "--json").lines for cost in (row["asking"], *row["seeding"].values())]
    assert sum(cost["input"] + cost["output"] for cost in costs) == cli("status", spec, "--json").json["tokens"]


@pytest.mark.parametrize("host", ["dsh-0.1.5", "dsh-0.2.1"])
def test_a_plugin_that_is_not_active_is_an_error_and_never_a_score(cli, tmp_path, host):
    waiting = "- insert: [{id: waits, name: waits, inject: [noSuchService]}]"
    plugins = {
        "throws": (write_plugin(tmp_path, "throws", "throw new Error('no luck')"), "no luck"),
        "waits": (write_plugin(tmp_path, "waits", "", waiting), "noSuchService"),
        "rowless": (write_plugin(tmp_path, "rowless", "", "[]"), "no row"),
        "bundleless": (write_plugin(tmp_path, "bundleless", "", dsh={}), "dsh.bundle"),
        "patched": (write_plugin(tmp_path, "patched", "") + "\npatches: [typo]", "did you mean commands?"),
    }
    complaints = {name: complaint for name, (_, complaint) in plugins.items()}
    complaints |= {"dsh-mnemon": "allowHostVersion"} if host == "dsh-0.2.1" else {}
    patch = "kind: Patch\nname: typo\nrows: |\n  - id: comands\n    disabled: true"
    run = memory_run(", ".join(complaints), f"host: {host}")
    spec = write(tmp_path / "spec.yaml", memory_benchmark("new-session"), *(d for d, _ in plugins.values()), patch, run)
    cli("apply", spec, *BWRAP, code=3)
    rows = {row["condition"]: row for row in cli("results", spec, "--json").lines}
    assert rows.pop("C0")["verdict"] == "fail"
    for name, complaint in complaints.items():
        assert (rows[name]["verdict"], complaint in rows[name]["reason"]) == ("error", True), rows[name]["reason"]
    assert f"spec.yaml:{spec.read_text().splitlines().index('  - id: comands') + 1}:" in rows["patched"]["reason"]


def test_a_providers_failure_inside_dsh_is_an_error(cli, model_server, tmp_path):
    def moody(conversation):
        if "Team 0" in conversation.text:
            raise Raw(
                200,
                [b'data: {"choices": [{"delta": {"content": "Thu"}}]}\n\n'],
                {"content-type": "text/event-stream"},
                cut=True,
            )
        if "Team 1" in conversation.text:
            raise Raw(400, b'{"error": {"message": "unknown model"}}')
        if "Team 2" in conversation.text:
            server.closing.wait()
        return Reply("")

    server = model_server(moody)
    model = model_spec(server.url, "timeoutSeconds: 5")
    spec = write(tmp_path / "spec.yaml", memory_benchmark(*["new-session"] * 4), model, memory_run("", paid()))
    cli("apply", spec, "--yes", *BWRAP, env=GO, code=3)
    rows = cli("results", spec, "--json").lines
    for row, complaint in zip(rows, ["failed", "unknown model", "silent", "empty reply"], strict=True):
        assert (row["verdict"], complaint in row["reason"]) == ("error", True), row["reason"]


@pytest.mark.parametrize(
    ("backend", "signals"),
    [("bwrap", [signal.SIGKILL]), ("docker", [signal.SIGKILL]), ("docker", [signal.SIGINT, signal.SIGINT])],
    ids=["bwrap-kill", "docker-kill", "docker-interrupts"],
    indirect=["backend"],
)
def test_no_sandbox_survives_and_no_finished_trial_is_repeated(cli, model_server, tmp_path, backend, signals):
    def stalls(conversation):
        if "team 1" in conversation.text.lower() and conversation.tools:
            server.closing.wait()
        return remembering(conversation)

    server, mark = model_server(stalls), uuid.uuid4().hex
    spec = marked_spec(tmp_path, server, mark, "new-session", "new-session")
    process = cli.start("apply", spec, "--yes", "--sandbox", backend, env=GO)
    until(lambda: any(r.body.get("tools") and "Team 1" in str(r.body) for r in server.requests))
    until(lambda: len(verdicts(cli, spec)) == 3)
    assert sandboxed_processes(mark)
    for number in signals:
        process.send_signal(number)
    process.communicate()
    assert process.returncode == (130 if signal.SIGINT in signals else -9)
    until(lambda: not sandboxed_processes(mark), 30)
    server.brain, server.requests = remembering, []
    assert cli("apply", spec, "--yes", "--json", env=GO).json["ran"]["segment"] == 1
    assert all("team 0" not in request.body["messages"][1]["content"].lower() for request in server.requests)
    assert list(verdicts(cli, spec).values()) == ["fail", "pass", "fail", "pass"]


def test_kills_at_seeded_moments_change_no_verdict(cli, model_server, tmp_path):
    server, mark, chance = model_server(remembering), uuid.uuid4().hex, random.Random(11)
    spec = marked_spec(tmp_path, server, mark, *["restart"] * (KILLS // 2))
    for _ in range(KILLS):
        process = cli.start("apply", spec, "--yes", *BWRAP, env=GO)
        with suppress(subprocess.TimeoutExpired):
            process.wait(chance.uniform(0.3, 3))
        process.kill()
        process.communicate()
        until(lambda: not sandboxed_processes(mark), 30)
    cli("apply", spec, "--yes", *BWRAP, env=GO)
    assert list(verdicts(cli, spec).values()) == ["fail", "pass"] * (KILLS // 2)
    with closing(sqlite3.connect(tmp_path / "records" / "records.sqlite")) as db:
        query = "SELECT count(*), count(DISTINCT key) FROM attempts WHERE kind = 'segment'"
        assert db.execute(query).fetchone() == (4 * (KILLS // 2),) * 2


def test_a_plugin_that_joins_an_old_batch_gets_a_baseline_of_its_own(cli, model_server, tmp_path):
    documents = (memory_benchmark("new-session"), model_spec(model_server(remembering).url))
    spec = write(tmp_path / "spec.yaml", *documents, memory_run("", paid()))
    cli("apply", spec, "--yes", *BWRAP, env=GO)
    with closing(sqlite3.connect(tmp_path / "records" / "records.sqlite")) as db, db:
        assert db.execute("UPDATE cohorts SET began = began - 49 * 3600").rowcount == 1
    write(spec, *documents, memory_run("good", paid()))
    assert cli("apply", spec, "--yes", "--json", env=GO).json["ran"]["segment"] == 2
    assert [(row["condition"], row["cohort"]) for row in cli("results", spec, "--json").lines] == [
        ("C0", 2),
        ("good", 2),
    ]
    assert cli("apply", spec, "--json").json["steps"]["ran"] == 0
