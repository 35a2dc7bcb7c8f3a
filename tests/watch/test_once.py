import hashlib
from pathlib import Path

from dsheval.gateway.conversation import Reply
from dsheval.spec.watch import PROMPT


def test_the_minimal_watch_sends_one_bare_request(user, model_server):
    server = model_server(lambda _: Reply("<svg><g/></svg>"))
    user.spec.write_text(
        f"kind: Model\nname: local\nbaseUrl: {server.url}\nmodel: some-model\napiKeyEnv: LOCAL_KEY\n---\n"
        "kind: Watch\nname: pelican\nmodels: [local]\nintervalMinutes: 30\n"
    )
    (line,) = user.once(LOCAL_KEY="sk-local-0123456789").lines
    assert (line["model"], line["outcome"]) == ("local", "picture")
    assert line["series"] == hashlib.sha256(PROMPT.encode()).hexdigest()
    assert Path(line["file"]).read_text().endswith("<g/></svg>")
    (seen,) = server.requests
    assert seen.body == {"model": "some-model", "messages": [{"role": "user", "content": PROMPT}], "stream": False}
    assert seen.headers["authorization"] == "Bearer sk-local-0123456789"


def test_every_outcome_is_told_and_a_fault_exits_3(user):
    user.write("hangs", "draws", "refuses", "cut", "fails", "silent", more="timeoutSeconds: 5")
    ran = user.once(code=3)
    lines = {line["model"]: line for line in ran.lines}
    assert {model: (line["outcome"], line["cause"]) for model, line in lines.items()} == {
        "draws": ("picture", ""),
        "refuses": ("no-picture", "refusal"),
        "cut": ("no-picture", "cut-off"),
        "fails": ("error", "provider"),
        "silent": ("error", "empty"),
        "hangs": ("error", "timeout"),
    }
    assert list(lines)[-1] == "hangs"
    assert (lines["cut"]["finish"], lines["cut"]["served"], lines["cut"]["usage"]["output"]) == (
        "length",
        "cut-0105",
        1234,
    )
    assert sorted(user.studio.asked()) == sorted(lines)
    assert sorted(path.suffix for path in user.folder.iterdir()) == [".svg", ".txt", ".txt", ".txt"]
    _, history = user.parts()
    assert user.key not in ran.stdout + ran.stderr + repr(history.drawings)


def test_without_consent_the_keys_and_hosts_are_shown_and_nothing_is_sent(user):
    user.write("draws")
    ran = user.once(code=2, DSHEVAL_EXECUTE="")
    assert f"{user.studio.url} gets the key STUDIO_KEY from the environment, for draws." in ran.stderr
    assert not user.studio.requests and not user.records.exists()


def test_an_anthropic_model_with_a_placeholder_key_draws_an_unchanged_picture(user, model_server):
    server = model_server(lambda _: Reply('<svg><g fill="none"/></svg>'))
    user.write("draws")
    user.spec.write_text(user.spec.read_text().replace(user.studio.url, f"{server.url}\napi: anthropic"))
    (line,) = user.once(STUDIO_KEY="none").lines
    assert '<g fill="none"/>' in Path(line["file"]).read_text()
    assert server.requests[0].path == "/v1/messages"
