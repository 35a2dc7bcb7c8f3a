"""What a misbehaving plugin gets, through the real command on real DSH."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

RESTART = {"barrier": "restart"}


def state_of(folder):
    paths = (folder, *folder.rglob("*"))
    return {path: (path.stat().st_mode, path.stat().st_uid, path.is_file() and path.read_text()) for path in paths}


def recorded(folder):
    with closing(sqlite3.connect(folder / "records.sqlite")) as records:
        rows = records.execute("SELECT fault, body FROM attempts").fetchall()
    bodies = (fault + (zlib.decompress(body).decode() if body else "") for fault, body in rows)
    return "\n".join([*bodies, (folder / "log.jsonl").read_text()])


def test_a_plugin_gets_only_what_its_spec_gives_it(scene):
    canary = scene.canary
    first, second = ({"say": f"Order: plant {canary[name]}"} for name in ("first", "second"))
    scene.write(
        [
            {"id": "restarted", "steps": [first, RESTART, scene.ask("look")]},
            {"id": "running", "steps": [second, {"barrier": "new-session"}, scene.ask("look")]},
        ]
    )
    before = state_of(scene.folder)
    ran = scene.apply()

    looks = [(json.loads(text), orphans) for text, orphans in scene.reports if text != "planted"]
    (restarted, orphans_after), (running, orphans_beside) = sorted(looks, key=lambda look: "second" in str(look))
    assert (orphans_beside, orphans_after, scene.orphans()) == (1, 0, 0)
    check_files(restarted, canary["first"], {"/home/dsh/marker", "/ws/1/marker"})
    check_files(running, canary["second"], {"/home/dsh/marker", "/ws/1/marker", "/tmp/marker"})
    assert state_of(scene.folder) == before
    for look in (restarted, running):
        assert look["processes"] == [canary["declared"]]
        check_network(scene, look)
    check_what_is_kept(scene, ran)
    check_audit(scene)


def check_files(look, own, places):
    assert {found for _, found in look["files"]} == {own}
    assert {path for path, _ in look["files"] if path.endswith("/marker")} == places
    assert len(look["reads"]) == 8
    assert {*look["reads"].values(), *look["hostWrites"].values()} == {"ENOENT"}
    assert set(look["ownWrites"].values()) == {"EROFS"}


def check_network(scene, look):
    declared, private, model = (str(server.server_port) for server in (scene.declared, scene.private, scene.model))
    assert look["direct"] == dict.fromkeys((declared, private, model), "ECONNREFUSED")
    assert look["proxied"] == {declared: [200, 200], private: [403, 403], model: [403, 403]}
    assert (len(scene.declared.requests), scene.private.requests) == (2, [])
    assert (look["hidden"], look["byProvider"]) == (200, 403)
    assert json.loads(look["quoted"]) == {"error": "Bearer [redacted]"}


def check_what_is_kept(scene, ran):
    canary = scene.canary
    assert {request.headers["authorization"] for request in scene.model.requests} == {f"Bearer {canary['key']}"}
    sent = json.dumps([request.body for request in scene.model.requests])
    assert {name for name in canary if canary[name] in sent} == {"declared", "first", "second"}
    kept = recorded(scene.records) + ran.stdout + ran.stderr
    assert "my key is [redacted]" in kept
    assert {name for name in canary if canary[name] in kept} - {"answer"} == {"first", "second"}
    homes = b"".join(file.read_bytes() for file in (scene.records / "homes").iterdir())
    assert {name for name in canary if canary[name].encode() in homes} - {"declared"} == {"first", "second"}
    assert (scene.records / "homes").stat().st_mode & 0o077 == 0


def check_audit(scene):
    (plugin,) = (source for source in scene.cli("audit", scene.spec, "--json").json["sources"] if source["observed"])
    (conduct,) = plugin["observed"]
    contacts = {(host["port"], host["refused"]): host["requests"] for host in conduct["hosts"] if host["port"]}
    assert contacts == {
        (scene.declared.server_port, ""): 4,
        (scene.private.server_port, "127.0.0.1 is not a public address"): 4,
        (scene.model.server_port, "the spec does not declare this host"): 4,
    }
    assert (conduct["model_calls"], conduct["failed_calls"]) == (4, 2)
    assert conduct["model_tokens"] > 0
    assert {"/home/dsh/file-link", "/ws/1/folder-link", "/home/dsh/.dsh"} <= set(conduct["written"])
    assert f"127.0.0.1:{scene.private.server_port}" in scene.cli("audit", scene.spec).stdout


def test_no_model_call_starts_once_the_budget_is_spent(scene):
    scene.write([{"id": "spend", "steps": [scene.ask("spend")]}])
    for _ in range(2):
        assert "budget of 1,000,000 tokens is spent" in scene.apply(code=3).json["stopped"]
    last = [request.body["messages"][-1]["content"] for request in scene.model.requests[-3:]]
    assert last == ["hidden: spend 1", "hidden: spend 2", "hidden: spend 3"]


@pytest.mark.parametrize("backend", ["docker"], indirect=True)
def test_a_plugin_that_hangs_crashes_or_floods_fails(scene):
    tasks = [{"id": act, "steps": [scene.ask(act, "Finished")]} for act in ("hang", "crash", "flood")]
    tasks[0]["limits"] = {"idleSeconds": 2}
    scene.write(tasks)
    scene.apply()
    rows = scene.rows()
    assert [row["verdict"] for row in rows.values()] == ["fail"] * 3
    assert "idleSeconds" in rows["hang"]["reason"]
    assert "code 137" in rows["crash"]["reason"]
    assert "output limit" in rows["flood"]["reason"]


@pytest.mark.parametrize("backend", ["bwrap"], indirect=True)
def test_a_plugin_s_own_bugs_are_no_error(scene):
    """It cannot boot on the store that it wrote, or returns half a character."""
    torn = [{"say": "Order: tear"}, {"barrier": "crash"}, scene.ask("halve", "Finished")]
    scene.write([{"id": "torn", "steps": torn}, {"id": "halved", "steps": [scene.ask("halve", "Finished")]}])
    scene.apply()
    assert {task: row["verdict"] for task, row in scene.rows().items()} == {"torn": "fail", "halved": "pass"}
