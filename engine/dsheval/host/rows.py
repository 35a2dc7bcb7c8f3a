"""The patch rows that turn stock DSH into an evaluation host."""

from typing import Any

from dsheval.gateway.gate import MODEL_PATH, SESSION_HEADER
from dsheval.host.preset import Preset
from dsheval.spec.model import Api
from dsheval_sandbox import GATEWAY_PORT

Row = dict[str, Any]

GATEWAY = f"http://127.0.0.1:{GATEWAY_PORT}"
BRIDGE = "dsheval-bridge"
PROVIDER = "deepseek-official"  # Plugins name it, so it keeps this name whichever adapter serves it.

TOOL_ROWS = {
    "tool-bash": ("bash",),
    "tool-jobs": ("job_kill", "job_list", "job_output"),
    "tool-fs": ("edit", "read", "read_image", "write"),
    "tool-fs-search": ("glob", "grep"),
    "tool-skill": ("skill",),
    "plan-mode": ("exit_plan_mode",),
    "tool-subagent-control": ("interrupt_agent", "send_message"),
    "tool-subagent-list-agents": ("list_agents",),
    "tool-subagent": ("subagent",),
    "tool-subagent-fork": ("subagent_fork",),
    "tool-workflow": ("workflow",),
    "tool-todo": ("todo_write",),
    "tool-goal": ("create_goal", "get_goal", "update_goal"),
    "tool-ralph": ("ralph",),
    "tool-working-directory": ("working_directory",),
    "tool-web": ("web_fetch", "web_search"),
}
OWN_TOOLS = frozenset(tool for tools in TOOL_ROWS.values() for tool in tools)

_OFF = (
    "session-telemetry-otel",
    "otel",
    "session-title-llm",  # an extra model call for each session
    "session-log-deepseek",  # attaches the event log to every request
    "plugin-package-inventory-deepseek",  # attaches the package list
    "session-projection-cache",  # keeps prompts in the home, where they would pass for a plugin's store
    "llm-retry",  # the gateway retries
    "llm-deepseek-account",
    "sdk-jsonrpc-server",  # the bridge takes its place
)


def native_api(version: str) -> Api:
    return "openai" if version.startswith(("0.0.", "0.1.")) else "anthropic"


def preset_rows(preset: Preset) -> list[Row]:
    """What a spec's patches may still change."""
    rows = [_off(row) for row in _OFF]
    if preset.persona is not None:
        rows.append({"id": "system-prompt", "config": {"personaPrefix": preset.persona}})
    if preset.tools is not None:
        rows += [_off(row) for row, tools in TOOL_ROWS.items() if not set(tools) & set(preset.tools)]
        if "web_fetch" not in preset.tools:
            rows.append({"id": "tool-web", "config": {"fetch": False, "searchTimeoutMs": 60_000}})
    if has_shell(preset):
        # DSH's inner sandbox cannot nest in ours, and switching it off would also reject every approval.
        mode = {"sandbox": "danger-full-access", "approval": "ask"}
        rows.append({"id": "approval", "config": {"policy": "ask"}})
        rows.append({"id": "permission", "config": {"presets": {"danger-full-access": mode}}})
    return rows


def has_shell(preset: Preset) -> bool:
    return preset.tools is None or "bash" in preset.tools


def harness_rows(preset: Preset, version: str, api: Api | None, model: str, hidden: frozenset[str]) -> list[Row]:
    """What no patch may change: the way to the gateway, and the bridge."""
    agent = {"provider": PROVIDER, "model": model}
    adapted = api not in (None, native_api(version))
    rows = [_off("session-telemetry-otel"), {"id": "agent-default-model", "config": agent}]
    rows += [_off("llm-deepseek"), _adapter(api, model)] if adapted else [_off("llm-pi-ai")]
    own = OWN_TOOLS if preset.tools is None else frozenset(preset.tools)
    config = {
        "agent": agent,
        "deny": [] if preset.tools is None else sorted((OWN_TOOLS | hidden) - own - set(preset.plugin_tools or ())),
        "allow": None if preset.plugin_tools is None else sorted({*own, *preset.plugin_tools}),
        "sessionHeader": SESSION_HEADER if adapted else None,
    }
    return [*rows, {"insert": [{"id": BRIDGE, "name": "./bridge.mjs", "config": config}]}]


def _adapter(api: Api | None, model: str) -> Row:
    provider = {
        "api": "openai-completions" if api == "openai" else "anthropic-messages",
        "baseURL": GATEWAY + MODEL_PATH,
        "apiKeyEnv": "DEEPSEEK_API_KEY",
        # The same window as DSH's own adapter assumes, so that both compact alike. The gateway caps the output.
        "models": [{"id": model, "contextWindow": 1_000_000, "maxTokens": 256_000}],
    }
    return {"id": "llm-pi-ai", "disabled": False, "config": {"providers": {PROVIDER: provider}}}


def _off(row: str) -> Row:
    return {"id": row, "disabled": True}
