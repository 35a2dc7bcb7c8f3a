import json
import subprocess
import sys

import pytest

from dsheval.cli import COMMANDS, group
from dsheval.paths import SPECS
from support.runs import GOOD, chat_spec, memory_benchmark, memory_run, model_spec, paid, write

OFFLINE = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.posix_spawn", "os.exec", "os.fork"):
        raise SystemExit(f"{event} {arguments}")
sys.addaudithook(refuse)
from dsheval.cli import main
main()
"""


@pytest.fixture
def spec(tmp_path):
    return write(tmp_path / "spec.yaml", memory_benchmark("restart", "crash"), memory_run("good, dsh-mnemon"))


def test_every_listed_command_exists_and_has_help():
    assert all(group.get_command(None, name).help for name in COMMANDS)


def test_the_shell_completes_commands(cli):
    env = {"_DSHEVAL_COMPLETE": "bash_complete", "COMP_WORDS": "dsheval ap", "COMP_CWORD": 1}
    assert cli(env=env).stdout.split() == ["plain,apply"]


@pytest.mark.parametrize("command", ["validate", "plan", "status", "results"])
def test_reading_starts_no_process_opens_no_connection_and_writes_nothing(spec, tmp_path, command):
    subprocess.run([sys.executable, "-c", OFFLINE, command, spec], cwd=tmp_path, check=True, capture_output=True)
    assert [path.name for path in tmp_path.iterdir()] == ["spec.yaml"]


def test_the_working_directory_does_not_change_the_plan(cli, spec, tmp_path):
    (tmp_path / "elsewhere" / "days").mkdir(parents=True)
    assert cli("plan", spec, "--json").json == cli("plan", "../spec.yaml", "--json", cwd=tmp_path / "elsewhere").json


def test_the_plan_shows_each_key_host_script_and_lost_setting(cli, tmp_path):
    plugin = f"""kind: Plugin\nname: eager\nsource: {{path: {GOOD}}}\nrequiredEnv: [MY_TOKEN]
network: [api.example.com]\nallowScripts: [esbuild]\npatches: [both, one]"""
    patches = [
        f"kind: Patch\nname: {name}\nrows: |\n  - id: web\n    config: {config}"
        for name, config in (("both", "{a: 1, b: 2}"), ("one", "{a: 3}"))
    ]
    model = model_spec("https://models.example.com/v1")
    spec = write(
        tmp_path / "spec.yaml", memory_benchmark("restart"), plugin, *patches, model, memory_run("eager", paid(500))
    )
    ran = cli("plan", spec)
    for line in (
        "your variable TEST_KEY goes to https://models.example.com/v1",
        "your variable MY_TOKEN goes to the plugin eager",
        "the plugin eager may reach api.example.com",
        "the build scripts of esbuild",
        "0 of 500 tokens spent",
        "at most 16 calls in flight",
        "Patches of eager, in order: both, one",
        'web: {"config": {"a": 3}}',
    ):
        assert line in ran.stdout
    assert "so b is lost" in ran.stderr


def test_tasks_and_plugins_can_be_chosen(cli, spec):
    plan = cli("plan", spec, "--task", "t1", "--plugin", "good", "--json").json
    assert (plan["trials"], list(plan["conditions"])) == (2, ["C0", "good"])
    assert "t1" in cli("plan", spec, "--task", "t11", code=2).stderr


def test_frozen_refuses_what_is_not_locked(cli, spec, tmp_path):
    assert "--frozen" in cli("apply", spec, "--frozen", code=2).stderr
    assert not (tmp_path / "dsheval.lock").exists()


def test_without_a_sandbox_it_says_what_to_do(cli, spec, tmp_path):
    env = {"DOCKER_HOST": f"unix://{tmp_path}/none"}
    assert "Docker" in cli("apply", spec, "--sandbox", "docker", env=env, code=3).stderr
    assert cli("doctor", "--sandbox", "docker", "--json", env=env, code=1).json["ready"] is False


def test_manual_mode_prints_the_messages_and_scores_the_answers(cli, spec, tmp_path):
    printed = cli("prompt", spec, "t1").stdout
    assert printed.index("Team 1 deploys") < printed.index("kill -9") < printed.index("Which day")
    answers = [{"task": "t0", "answer": "On Thursday."}, {"task": "t1", "answer": "Not Thursday, but Friday."}]
    (tmp_path / "a.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, answers)))
    assert [row["verdict"] for row in cli("score", spec, "--answers", "a.jsonl", "--json").lines] == ["pass", "fail"]


def test_every_bad_answer_line_is_named(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"task": "t9", "answer": "x"}\n{"task": "t0"}\nnot json\n')
    complaints = cli("score", chat_spec(tmp_path, "http://127.0.0.1:1"), "--answers", "a.jsonl", code=2).stderr
    assert all(f"a.jsonl:{line}: " in complaints for line in (1, 2, 3))


def test_one_text_answers_every_ask_and_a_benchmark_needs_no_run(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"task": "forget", "answer": "I do not know."}')
    shared = ("--records", "elsewhere", "--jobs", 1, "--sandbox", "bwrap", "--json")
    assert (
        cli("score", SPECS / "benchmarks/memory-core.yaml", "--answers", "a.jsonl", *shared).json["verdict"] == "fail"
    )
