"""Whole Runs of the chat protocol, which need no sandbox: consent, budgets, outages, kills and crowds."""

import json
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from contextlib import closing

import pytest

from dsheval.gateway.conversation import Reply
from support import KILLS, need
from support.model_server import Raw
from support.runs import GO, KEY, chat_spec, echo, everything_in, number_asked, until, verdicts


def apply(cli, spec, *options, code=0):
    return cli("apply", spec, "--yes", "--json", *options, env=GO, code=code).json


def asked(server):
    return Counter(request.body["messages"][-1]["content"].split()[-1] for request in server.requests)


def hundred_tokens(conversation):
    choice = {"message": {"content": echo(conversation).text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 90, "completion_tokens": 10}
    raise Raw(200, json.dumps({"choices": [choice], "usage": usage}).encode())


def test_a_run_is_paid_for_once_and_keeps_no_key(cli, model_server, tmp_path):
    server = model_server(lambda conversation: echo(conversation) if number_asked(conversation) else Reply("no"))
    spec = chat_spec(tmp_path, server.url, model="temperature: 0.5")
    assert apply(cli, spec)["ran"] == {"segment": 4, "score": 4, "summary": 1}
    assert list(verdicts(cli, spec).values()) == ["fail", "pass", "pass", "pass"]
    assert server.requests[0].body["temperature"] == 0.5
    assert cli("apply", spec, "--json").json["steps"] == {"ran": 0, "reused": 9, "undone": 0}
    (tmp_path / "tasks.csv").write_text((tmp_path / "tasks.csv").read_text().replace("word0", "no"))
    assert cli("apply", spec, "--json").json["ran"] == {"score": 1, "summary": 1}
    assert (len(server.requests), set(verdicts(cli, spec).values())) == (4, {"pass"})
    assert KEY.encode() not in everything_in(tmp_path / "records")
    assert (apply(cli, spec, "--new-batch")["batch"], len(server.requests)) == (2, 8)
    assert len(verdicts(cli, spec, "--batch", "1")) == 4


@pytest.mark.parametrize(
    ("options", "env", "complaint"),
    [
        ((), GO, "--yes and DSHEVAL_EXECUTE=1"),
        (("--yes",), {"TEST_KEY": KEY}, "--yes and DSHEVAL_EXECUTE=1"),
        (("--yes",), {"DSHEVAL_EXECUTE": 1}, "needs the variable TEST_KEY"),
    ],
)
def test_nothing_is_called_without_consent_and_a_key(cli, model_server, tmp_path, options, env, complaint):
    server = model_server(echo)
    ran = cli("apply", chat_spec(tmp_path, server.url), *options, env=env, code=2)
    assert complaint in ran.stderr
    assert f"your variable TEST_KEY goes to {server.url}" in ran.stderr
    assert (server.requests, ran.stdout) == ([], "")


def test_an_empty_balance_gives_no_score_and_is_retried_by_the_next_apply(cli, model_server, tmp_path):
    def broke(conversation):
        raise Raw(402, b'{"error": {"message": "Insufficient Balance"}}')

    server = model_server(broke)
    spec = chat_spec(tmp_path, server.url, run="gates: [{minAccuracy: 0.5}]")
    ran = cli("apply", spec, "--yes", "--jobs", "1", env=GO, code=3)
    assert "0 of 4 scored" in " ".join(ran.stdout.split())
    assert (len(server.requests), set(verdicts(cli, spec).values())) == (1, {"error"})
    assert cli("status", spec, "--json").json["error"] == 4
    server.brain = echo
    apply(cli, spec)
    assert {(row["verdict"], row["attempts"]) for row in cli("results", spec, "--json").lines} == {("pass", 2)}


def test_faults_stay_outside_the_accuracy_and_only_they_are_retried(cli, model_server, tmp_path):
    def moody(conversation):
        match number_asked(conversation):
            case 1:
                return Reply("wrong")
            case 2:
                raise Raw(200, [b'{"choices": ['], cut=True)
            case 3:
                return Reply("")
            case 4:
                server.closing.wait()
            case 5:
                raise Raw(500, headers={"retry-after": "0"})
            case 6 if asked(server)["6"] == 1:
                raise Raw(429, headers={"retry-after": "0"})
        return echo(conversation)

    server = model_server(moody)
    spec = chat_spec(tmp_path, server.url, 7, model="timeoutSeconds: 5")
    apply(cli, spec, code=3)
    assert list(verdicts(cli, spec).values()) == ["pass", "fail", "error", "error", "error", "error", "pass"]
    server.brain, server.requests = echo, []
    apply(cli, spec)
    assert sorted(asked(server)) == ["2", "3", "4", "5"]


def test_spending_survives_a_kill_and_the_budget_can_be_raised(cli, model_server, tmp_path):
    server = model_server(lambda c: server.closing.wait() if number_asked(c) == 6 else hundred_tokens(c))
    spec = chat_spec(tmp_path, server.url, 10, budget=800)
    process = cli.start("apply", spec, "--yes", "--jobs", "1", env=GO)
    until(lambda: len(server.requests) == 7)
    process.kill()
    process.communicate()
    server.brain = hundred_tokens
    assert "budget of 800 tokens is spent" in apply(cli, spec, "--jobs", "1", code=3)["stopped"]
    status = cli("status", spec, "--json").json
    assert (status["tokens"], status["scored"], status["error"], status["undone"]) == (800, 8, 0, 2)
    apply(cli, chat_spec(tmp_path, server.url, 10, budget=1000))
    assert asked(server) == Counter("01234566789")


def test_kills_at_seeded_moments_lose_and_repeat_no_finished_trial(cli, model_server, tmp_path):
    server, chance = model_server(echo), random.Random(7)
    spec = chat_spec(tmp_path, server.url, 100 * KILLS)
    for _ in range(KILLS):
        finished, moment = {task for _, task in verdicts(cli, spec)}, chance.randrange(60)
        server.requests.clear()
        process = cli.start("apply", spec, "--yes", "--jobs", "4", env=GO)
        until(lambda: len(server.requests) >= moment or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
        assert not finished & {f"t{number}" for number in asked(server)}
        assert finished <= {task for _, task in verdicts(cli, spec)}
    apply(cli, spec)
    assert Counter(verdicts(cli, spec).values()) == {"pass": 100 * KILLS}


def test_an_interrupt_exits_130_and_aborts_the_calls(cli, model_server, tmp_path):
    server = model_server(lambda conversation: server.closing.wait() and echo(conversation))
    process = cli.start("apply", chat_spec(tmp_path, server.url), "--yes", env=GO)
    until(lambda: server.requests)
    process.send_signal(signal.SIGINT)
    assert "interrupted" in process.communicate()[1]
    assert process.returncode == 130


def test_two_applies_on_one_folder_pay_for_nothing_twice(cli, model_server, tmp_path):
    go = threading.Event()
    server = model_server(lambda conversation: go.wait() and echo(conversation))
    spec = chat_spec(tmp_path, server.url)
    detached = cli("apply", spec, "--yes", "--detach", "--json", env=GO).json
    until(lambda: server.requests)
    assert cli("status", spec, "--json").json["state"] == "running"
    second = cli.start("apply", spec, "--yes", "--json", env=GO)
    until(lambda: "Waiting for another apply" in second.stderr.readline())
    go.set()
    assert json.loads(second.communicate()[0])["steps"]["ran"] == 0
    assert (len(server.requests), cli("status", spec, "--json").json["state"]) == (4, "done")
    until(lambda: '"ran": 9' in (tmp_path / detached["output"]).read_text())


def test_a_full_disk_stops_the_run_and_loses_no_record(cli, model_server, tmp_path):
    need(subprocess.run(["unshare", "-rm", "true"], check=False).returncode == 0, "user namespaces")
    server = model_server(echo)
    spec = chat_spec(tmp_path, server.url, 60)
    script = """mkdir small && mount -t tmpfs -o size=300k none small || exit 99
        "$@" --records small; code=$?; cp -r small records; exit $code"""
    command = [sys.executable, "-m", "dsheval", "apply", spec, "--yes", "--jobs", "1"]
    full = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *command],
        cwd=tmp_path,
        env=cli.env(GO),
        text=True,
        stderr=subprocess.PIPE,
        check=False,
    )
    assert (full.returncode, "disk is full" in full.stderr, "Traceback" in full.stderr) == (3, True, False)
    assert 0 < len(verdicts(cli, spec)) < 60
    apply(cli, spec)
    assert Counter(verdicts(cli, spec).values()) == {"pass": 60}
    assert len(server.requests) <= 61


def test_records_of_a_later_format_are_left_alone(cli, model_server, tmp_path):
    spec = chat_spec(tmp_path, model_server(echo).url)
    (tmp_path / "records").mkdir()
    with closing(sqlite3.connect(tmp_path / "records" / "records.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    assert "upgrade dsheval" in cli("apply", spec, "--yes", env=GO, code=2).stderr


def test_a_models_text_stays_text_in_the_terminal(cli, model_server, tmp_path):
    spec = chat_spec(tmp_path, model_server(lambda conversation: Reply("\x1b]0;x\x07[red]\x9b2J\ud800")).url, 1)
    apply(cli, spec)
    for command in (["results", spec], ["show", spec, "t0"], ["results", spec, "--json"]):
        printed = cli(*command).stdout
        assert "[red]" in printed
        assert not set(printed) & set("\x1b\x07\x9b")


def test_a_run_is_not_mistaken_for_its_namesake_but_is_found_after_a_move(cli, model_server, tmp_path):
    spec = chat_spec(tmp_path, model_server(echo).url)
    apply(cli, spec)
    namesake = tmp_path / "other.yaml"
    namesake.write_text(spec.read_text())
    assert verdicts(cli, namesake) == {}
    spec.unlink()
    assert len(verdicts(cli, namesake)) == 4
