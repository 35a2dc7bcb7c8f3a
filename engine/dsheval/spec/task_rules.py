"""The rules of a task that depend on its protocol, or on the order of its steps."""

from collections.abc import Iterator

from pydantic.alias_generators import to_camel

from dsheval.spec.base import Misfit, Part
from dsheval.spec.memory import MemoryBenchmark, MemoryRun, MemoryTask
from dsheval.spec.task import Step, Task
from dsheval.spec.web import WebBenchmark, WebExpect, WebLimits, WebRun, WebTask

WEB = ("search", "research")
OWNERS: dict[type[Part], tuple[str, ...]] = {
    MemoryBenchmark: ("memory",),
    MemoryTask: ("memory",),
    MemoryRun: ("memory",),
    WebBenchmark: WEB,
    WebTask: WEB,
    WebExpect: WEB,
    WebLimits: WEB,
    WebRun: WEB,
}
_SHARED = {"allow_origins"}


def foreign_keys(part: Part | None, protocol: str, *path: str | int) -> Iterator[Misfit]:
    """The keys of a part that the protocol would not read."""
    for mixin, owners in OWNERS.items():
        if protocol not in owners and isinstance(part, mixin):
            for name in sorted(part.model_fields_set & mixin.model_fields.keys() - _SHARED):
                key = to_camel(name)
                message = f"`{key}` belongs to the {' and '.join(owners)} protocol, not to {protocol}; remove it"
                yield Misfit(message, *path, key)


def task_misfits(task: Task, protocol: str) -> Iterator[Misfit]:
    yield from foreign_keys(task, protocol)
    yield from foreign_keys(task.limits, protocol, "limits")
    if not (task.asks or task.derived_from):
        yield Misfit(f"task `{task.id}` asks nothing; add a step with `ask` and `expect`", "id")
    for index, step in enumerate(task.steps):
        yield from foreign_keys(step.expect, protocol, "steps", index, "expect")
        if step.ask and not (step.expect and step.expect.stated()):
            message = "this `ask` has no check, or an empty one; under `expect:`, fill in `answers` or another check"
            yield Misfit(message, "steps", index, "ask")
        for key, message in _out_of_place(task.steps, index, protocol):
            yield Misfit(message, "steps", index, key)


def _out_of_place(steps: tuple[Step, ...], index: int, protocol: str) -> Iterator[tuple[str, str]]:
    step = steps[index]
    before = steps[index - 1].barrier if index else None
    after = steps[index + 1].barrier if index + 1 < len(steps) else None
    if step.barrier and protocol == "chat":
        yield "barrier", "a chat task runs no DSH, so it has no barriers; remove it, or use `protocol: memory`"
    elif step.barrier and index in (0, len(steps) - 1):
        where = "first" if index == 0 else "last"
        yield "barrier", f"a barrier stands between two messages, so it cannot be the {where} step; move or remove it"
    if step.interrupt_after and after not in ("crash", "restart"):
        yield "interruptAfter", "after `interruptAfter`, the next step must be `barrier: crash` or `barrier: restart`"
    if step.resume and not (before or step.barrier):
        yield "resume", "`resume` belongs to the step that follows a barrier"
