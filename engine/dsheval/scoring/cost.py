"""What a trial cost, from the gateway's count of its calls."""

from collections.abc import Mapping, Sequence

from dsheval.records.score import Cost
from dsheval.records.transcript import ModelCall, Segment, Turn


def costs(segments: Mapping[str, Segment]) -> tuple[Cost, dict[str, Cost]]:
    """The cost of asking, and that of seeding by segment. Idle calls count with the seeding where there is one."""
    asks: list[Turn] = []
    idle: list[ModelCall] = []
    seeding, tools = {}, {tool for segment in segments.values() for tool in segment.plugin_tools}
    for key, segment in segments.items():
        asks += [turn for turn in segment.turns if turn.kind == "ask"]
        if says := [turn for turn in segment.turns if turn.kind == "say"]:
            seeding[key[:16]] = _cost(says, segment.idle_calls, tools)
        else:
            idle += segment.idle_calls
    return _cost(asks, idle, tools), seeding


def _cost(turns: Sequence[Turn], idle: Sequence[ModelCall], plugin_tools: set[str]) -> Cost:
    calls = [*(call for turn in turns for call in turn.model_calls), *idle]
    own = [call for call in calls if call.purpose in ("child", "plugin")]
    tool_calls = [call for turn in turns for call in turn.tool_calls if not call.refused]
    prompts = (call.usage.input for turn in turns[-1:] for call in turn.model_calls if call.purpose == "agent")
    return Cost(
        input=sum(call.usage.input for call in calls),
        cached=sum(call.usage.cached for call in calls),
        output=sum(call.usage.output for call in calls),
        model_calls=len(calls),
        own_calls=len(own),
        own_tokens=sum(call.usage.total for call in own),
        tool_calls=len(tool_calls),
        plugin_tool_calls=sum(call.name in plugin_tools for call in tool_calls),
        first_prompt=next(prompts, 0),
        seconds=round(sum(turn.seconds for turn in turns), 4),
    )
