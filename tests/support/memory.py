"""Memory trials made up in a test, with no DSH."""

from pathlib import Path

from dsheval.protocols import protocol_named
from dsheval.protocols.base import Case
from dsheval.records.transcript import Segment, Turn
from dsheval.spec.load import load

MEMORY = protocol_named("memory")


def setup_of(run):
    return load(Path(run)).setup()


def task_of(setup, name):
    return next(task for task in MEMORY.tasks(setup, None).tasks if task.id == name)


def answered(setup, task, *answers, **fields):
    """A trial as manual mode sees it."""
    turns = [Turn(kind="ask", text=step.ask, answer=text) for step, text in zip(task.asks, answers, strict=False)]
    return Case(setup, task, setup.conditions[0], "passive", (Segment(turns=turns),), **fields)
