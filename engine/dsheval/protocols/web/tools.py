"""What each tool is for. Kinds are declared, by us for DSH's tools and by the Plugin for its own, and never guessed."""

from collections.abc import Iterator, Mapping

from pydantic import JsonValue

from dsheval.spec.plugin import Plugin
from dsheval.spec.web import ToolKind

WEB_TOOLS: dict[ToolKind, str] = {"search": "web_search", "fetch": "web_fetch"}
_DSH_TOOLS: dict[ToolKind, str] = WEB_TOOLS | {
    "subagent": "subagent subagent_fork workflow ralph",
    "file": "read read_image write edit glob grep working_directory",
    "planning": "todo_write create_goal get_goal update_goal exit_plan_mode list_agents send_message interrupt_agent "
    "list_subagent_models job_list job_output job_kill report skill",
}
_QUERY_KEYS = frozenset(("q", "query", "queries", "searchquery", "searchterm", "keyword", "keywords"))
_DEEPEST = 8

Kinds = Mapping[str, ToolKind]


def declared(plugin: Plugin | None) -> dict[str, ToolKind]:
    """What the reference model is told to search or fetch with is declared by that."""
    if plugin is None:
        return {}
    uses = {kind: getattr(plugin.reference, kind, None) for kind in WEB_TOOLS}
    return {use.tool: kind for kind, use in uses.items() if use} | plugin.tools


def kinds_of(plugin: Plugin | None) -> dict[str, ToolKind]:
    return declared(plugin) | {name: kind for kind, names in _DSH_TOOLS.items() for name in names.split()}


def queries(arguments: JsonValue) -> list[str]:
    """The folded queries of a search call, each once and at least one. Its other options do not make a new query."""
    from dsheval.scoring.answers import fold

    named = [
        value
        for mapping in mappings(arguments)
        for key, value in mapping.items()
        if key.lower().replace("_", "") in _QUERY_KEYS
    ]
    texts = [
        text for value in named for text in (value if isinstance(value, list) else [value]) if isinstance(text, str)
    ]
    return list(dict.fromkeys(map(fold, texts or [str(arguments)])))


def mappings(value: JsonValue, depth: int = _DEEPEST) -> Iterator[dict[str, JsonValue]]:
    """Every mapping inside a JSON value, outermost first."""
    if isinstance(value, dict):
        yield value
    if depth and isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from mappings(item, depth - 1)
