"""Real releases from npm, and plugins that need more than the sdk app."""

import json

NEEDS_WEB = """
export const inject = ['connection', 'tools']
export function apply(ctx) {
  ctx.connection.fetch.register({ path: '/api/tiny', methods: ['POST'], requestBody: 'buffered', async fetch(request) {
    const { payload } = await request.json()
    return Response.json({ result: { ok: true, value: { tabs: [{ id: 7, owner: payload.sessionId }] } } })
  } })
  ctx.on('tools/pre-execute', () => ({ kind: 'ask', reason: 'it changes state' }))
  ctx.tools.register({
    name: 'tiny_echo', description: 'Echo.', parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: async args => JSON.stringify(args),
  })
}
"""
RUNS_JQ = """
import { execSync } from 'node:child_process'
export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register({
    name: 'tiny_jq', description: 'Read the page.', parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: async () => execSync('jq -r .title page.json') + process.env.TINY_KEY,
  })
}
"""


def spec(folder, conformance, plugin=""):
    (folder / "spec.yaml").write_text(
        f"kind: Conformance\nname: tiny\nplugin: tiny\n{conformance}\n"
        f"---\nkind: Plugin\nname: tiny\nsource: {{path: tiny.tgz}}\n{plugin}\n"
    )
    return folder / "spec.yaml"


def by_check(result, name):
    return {found.host: found for found in result.checks if found.check == name}


def test_mnemon_has_17_tools_and_is_not_failed_for_an_undeclared_host(cli, records):
    result = cli("verify", "npm:dsh-mnemon@0.5.13", "--json", "--records", records, "--sandbox", "bwrap").json
    assert len(result["tools"]) == 17
    assert "mnemon_runtime_memory" in result["tools"]
    old, new = result["hosts"]
    assert (old["name"], old["declared"], old["depth"]) == ("dsh-0.1.5", True, "lifecycle")
    assert (new["name"], new["declared"], new["depth"]) == ("dsh-0.2.1", False, "not declared")
    assert "skipping profile bundle" in new["observed"][0]
    assert {c["status"] for c in result["checks"] if c["host"] == "dsh-0.2.1" and c["layer"] == "runtime"} == {
        "NOT_RUN"
    }
    # Its client UI cannot be loaded on the only Host that it declares.
    assert result["verdict"] == "QUALIFIED_PARTIAL_PASS"


def test_a_tool_that_needs_an_open_turn_can_be_called(check, tmp_path):
    add = '{"action": "add", "target": "user", "content": "Likes tea."}'
    calls = json.dumps([{"call": "mnemon_runtime_memory", "args": add}])
    (tmp_path / "spec.yaml").write_text(f"kind: Conformance\nname: c\nplugin: dsh-mnemon\ncalls: {calls}\n")
    assert by_check(check(tmp_path / "spec.yaml", "calls", host="dsh-0.1.5"), "calls")["dsh-0.1.5"].status == "PASS"


def test_a_release_that_declares_no_host_fails_and_is_loaded_all_the_same(check):
    result = check("npm:@anweat/dsh-browser@0.1.12", "package", "tools", host=None)
    assert result.verdict == "FAIL"
    assert "declares none of the Hosts" in by_check(result, "peers")[None].summary
    old, new = result.hosts
    assert not (old.declared or new.declared)
    assert "it activates" in old.observed[0]
    assert "browser_open" in result.tools
    assert "skipping profile bundle" in new.observed[0]
    assert new.observed[1].startswith("Loaded with allowHostVersion")
    assert any("install scripts of @jackwener/opencli" in line for line in result.not_proven)


def test_a_plugin_that_waits_for_the_web_app_gets_it(check, tarball):
    result = check(tarball({"index.js": NEEDS_WEB}), "tools", host=None)
    tools = by_check(result, "tools")
    assert (tools["dsh-0.1.5"].status, tools["dsh-0.2.1"].status) == ("NOT_RUN", "PASS")
    assert "connection" in tools["dsh-0.1.5"].summary
    assert (result.hosts[1].app, result.tools) == ("web", ("tiny_echo",))
    assert result.verdict != "FAIL"


def test_steps_use_the_web_app_keep_values_and_get_approval(check, tarball, tmp_path):
    tarball({"index.js": NEEDS_WEB})
    steps = [
        {"rpc": "tiny", "args": '{"sessionId": "${session}"}', "keep": {"tab": "tabs.0.id", "owner": "tabs.0.owner"}},
        {
            "call": "tiny_echo",
            "args": '{"tab": "${tab}", "by": "${owner}!"}',
            "expect": {"contains": '7,"by":"session-a!'},
        },
        {"rpc": "absent", "expect": {"error": True}},
        {"call": "tiny_eco", "expect": {"error": True}},
    ]
    result = check(spec(tmp_path, f"calls: {json.dumps(steps)}"), "calls")
    assert by_check(result, "calls")["dsh-0.2.1"].summary == "calls, step 4 (tiny_eco): the session lacks tiny_eco"


def test_a_plugin_that_cannot_load_fails_even_if_lifecycle_was_not_chosen(check, tarball):
    result = check(tarball({"index.js": "throw new Error('no luck')"}), "arguments", host=None)
    assert all("no luck" in found.summary for found in by_check(result, "lifecycle").values())
    assert [found.status for found in by_check(result, "arguments").values()] == ["NOT_RUN"] * 2
    assert (result.verdict, result.layers["rig"]) == ("FAIL", "PASS")


def test_packages_workspace_and_a_key_that_needs_consent_and_is_redacted(cli, tarball, tmp_path, records):
    tarball({"index.js": RUNS_JQ})
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "page.json").write_text('{"title": "Harbour"}')
    calls = "workspace: site\ncalls: [{call: tiny_jq, expect: {lacks: Harbour}}]"
    file = spec(tmp_path, calls, "packages: [jq]\nrequiredEnv: [TINY_KEY]")
    command = ("verify", file, "--check", "calls", "--host", "dsh-0.2.1", "--records", records, "--sandbox", "bwrap")
    env = {"TINY_KEY": "sk-tiny-0123456789"}
    asked = cli(*command, env=env, code=2).stderr
    assert "your variable TINY_KEY goes to the plugin tiny" in asked
    assert str(tmp_path / "site") in asked
    ran = cli(*command, "--yes", "--json", env=env | {"DSHEVAL_EXECUTE": "1"}, code=1)
    assert "it gave: Harbour [redacted]" in ran.stdout
    assert "jq" in (tmp_path / "dsheval.lock").read_text()
