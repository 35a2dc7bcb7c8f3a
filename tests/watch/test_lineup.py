import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import BadInput
from dsheval.watch.dsh_home import NoKey
from dsheval.watch.settings import Change, Choice, read_change

CHAT = "---\nkind: Benchmark\nname: quiz\nprotocol: %s\ntasks:\n  - id: a\n    steps:\n      - ask: Why?\n"
CHAT += "        expect: {answers: [because]}\n"


def test_the_defaults(user):
    user.write("draws")
    watch = user.parts()[0].watch
    assert (watch.interval_minutes, watch.timeout_seconds, watch.concurrency, watch.max_images) == (30, 180, 3, 12)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("intervalMinutes: 0", r"watch.yaml:10:18: .*1"),
        ("intervalMinutes: 1441", "1,?440"),
        (f"benchmark: quiz\n{CHAT % 'chat'}", "needs `budget"),
        ("budget: {tokens: 9}", "only the benchmark"),
        (f"benchmark: quiz\nbudget: {{tokens: 9}}\n{CHAT % 'memory'}", "watch.yaml:10:.*chat"),
    ],
)
def test_a_bad_watch_is_refused_at_its_line(user, more, cause):
    user.write("draws", more=more)
    with pytest.raises(BadInput, match=cause):
        user.parts()


@pytest.mark.parametrize(
    ("models", "cause"),
    [("reference", "cannot draw"), ("draws, draws", "twice"), ("drawz", "draws"), (", ".join("abcdefghijklm"), "12")],
)
def test_a_bad_list_of_models_is_refused(user, models, cause):
    user.write("draws")
    user.spec.write_text(user.spec.read_text().replace("[draws]", f"[{models}]"))
    with pytest.raises(BadInput, match=cause):
        user.parts()


def test_the_newer_of_the_spec_and_the_saved_settings_counts(user):
    user.write("draws", "cut")
    user.parts()[0].change(Change(models=(Choice(model="cut"),), interval_minutes=5, paused=True))
    user.write("draws", "cut", more="intervalMinutes: 60")
    lineup, _ = user.parts()
    assert ([t.subject.name for t in lineup.targets], lineup.interval_minutes, lineup.paused) == (["cut"], 60, True)
    user.write("draws", "cut", "fails")
    assert len(user.parts()[0].targets) == 3


def test_a_saved_pick_cannot_bring_in_a_provider(user):
    user.write("draws")
    lineup, _ = user.parts()
    lineup.change(Change(models=(Choice(model="picked", provider=lineup.targets[0].provider.id),)))
    user.spec.write_text(user.spec.read_text().replace("STUDIO_KEY", "OTHER_KEY"))
    lineup, _ = user.parts()
    assert [target.subject.name for target in lineup.targets] == ["draws"]
    assert lineup.warnings == ["picked was picked on the board, but is no longer configured"]


def test_a_damaged_settings_file_is_named_and_left_out(user):
    user.write("draws")
    user.folder.mkdir(parents=True)
    (user.folder / "settings.json").write_bytes(b'{"intervalMinutes": \xff')
    lineup, _ = user.parts()
    assert lineup.interval_minutes == 30 and "settings.json" in lineup.warnings[0]


def test_another_request_is_another_band_but_another_key_is_not(user):
    user.write("draws")
    text, ids = user.spec.read_text(), []
    for old, new in (("", ""), ("STUDIO_KEY", "OTHER_KEY"), ("model: draws", "model: draws\ntemperature: 1")):
        user.spec.write_text(text.replace(old, new))
        ids.append(user.parts()[0].targets[0].subject.id)
    assert ids[0] == ids[1] != ids[2]


def test_the_variable_comes_before_the_credentials_file(user, monkeypatch):
    user.write("draws")
    (user.dsh / ".credentials.yaml").write_bytes(b"\xef\xbb\xbfversion: 1\r\nrefs:\r\n  STUDIO_KEY: sk-stored\r\n")
    lineup, _ = user.parts()
    assert lineup.keys.get("STUDIO_KEY") == user.key
    monkeypatch.setenv("STUDIO_KEY", "")
    assert lineup.keys.get("STUDIO_KEY") == "sk-stored"
    assert f"STUDIO_KEY from {user.dsh / '.credentials.yaml'}, for draws" in lineup.consent(once=True)[-1]


@pytest.mark.parametrize("content", ["refs: {K: sk-secret", "refs: [sk-secret]", "refs: {K: “sk-secret”}", "\udcff"])
def test_a_bad_credentials_file_is_never_quoted(user, content):
    user.write("draws")
    (user.dsh / ".credentials.yaml").write_text(content, errors="surrogateescape")
    with pytest.raises(NoKey) as caught:
        user.parts()[0].keys.get("K")
    assert "sk-secret" not in str(caught.value)


def test_every_provider_of_dsh_is_shown_before_it_can_be_picked(user):
    profile = user.dsh / "profiles" / "web"
    profile.mkdir(parents=True)
    (user.dsh / "settings.yaml").write_text("llm-deepseek:\n  baseURL: http://127.0.0.1:1/anthropic\n")
    (user.dsh / "cordis.patch.yml").write_text("- [")
    (profile / "cordis.patch.yml").write_text(
        "- id: llm-pi-ai\n  config:\n    providers:\n"
        "      own: {baseURL: 'http://127.0.0.1:2/v1/', apiKeyEnv: OWN_KEY, models: [{id: m1}]}\n"
        "      catalog: {apiKeyEnv: OPENAI_API_KEY}\n"
        "      responses: {baseURL: 'http://127.0.0.1:3', api: openai-responses}\n"
        "      computed:\n        baseURL: !!js process.env.URL\n"
    )
    user.write("draws")
    lineup, _ = user.parts()
    assert [(p.base_url, p.api, p.key_name, p.models) for p in lineup.providers.values()][1:] == [
        ("http://127.0.0.1:1/anthropic", "anthropic", "DEEPSEEK_API_KEY", ()),
        ("http://127.0.0.1:2/v1", "openai", "OWN_KEY", ("m1",)),
    ]
    shown = "\n".join(lineup.consent(once=False))
    assert all(f"{p.base_url} gets the key {p.key_name}" in shown for p in lineup.providers.values())
    assert "OWN_KEY" not in "\n".join(lineup.consent(once=True))
    assert "cordis.patch.yml" in lineup.warnings[0]
    user.write("draws", more="dshProviders: false")
    assert len(user.parts()[0].providers) == 1


KEYS = st.sampled_from(["models", "model", "provider", "paused", "intervalMinutes", "format"])
LEAVES = st.none() | st.booleans() | st.integers(-2, 2000) | st.floats() | st.text(max_size=3)


@given(st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=6))
def test_a_change_is_valid_or_refused(value):
    try:
        change = read_change(json.dumps(value).encode())
    except BadInput as error:
        assert str(error)
    else:
        assert change.interval_minutes is None or 1 <= change.interval_minutes <= 1440
        assert change.models != () and change.paused is value.get("paused")
