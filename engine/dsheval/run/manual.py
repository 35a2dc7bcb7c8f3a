"""Manual mode: a person plays the tasks in their own DSH, and dsheval scores the answers."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from dsheval.errors import BadInput, Place, Problem
from dsheval.plan.inputs import choose_tasks
from dsheval.protocols import protocol_named
from dsheval.protocols.base import Case
from dsheval.records.score import Row
from dsheval.records.transcript import Segment, Turn
from dsheval.sources.cache import Cache
from dsheval.sources.lock import Lock
from dsheval.sources.wants import data_of
from dsheval.spec.benchmark import Benchmark
from dsheval.spec.files import read_text
from dsheval.spec.hints import unknown
from dsheval.spec.load import load
from dsheval.spec.run import Run
from dsheval.spec.setup import BASELINE, Setup
from dsheval.spec.task import Task

MAX_BYTES = 64 << 20


class Answer(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    task: str
    answer: str | list[str]  # one text stands for the reply to every ask
    condition: str = BASELINE
    track: str | None = None
    repeat: int = 1


def load_for_manual(file: Path, run: str | None) -> Setup:
    """A file with a Benchmark and no Run will do, as nothing is run."""
    project = load(file)
    if run or any(isinstance(document, Run) for document in project.documents):
        return project.setup(run)
    return project.setup_of(Run(name="manual", benchmark=project.only(Benchmark, None).name))


def tasks_of(setup: Setup) -> dict[str, Task]:
    data = None
    if setup.benchmark.dataset:
        want, cache = (
            data_of(setup.benchmark.dataset, setup.benchmark.name),
            Cache(allow_origins=setup.run.allow_origins),
        )
        data = cache.get(want, Lock.beside(setup.file).ensure(want, cache))
    return {task.id: task for task in choose_tasks(setup, data).tasks}


def score_answers(setup: Setup, file: Path) -> list[Row]:
    """By the rules alone. Nothing is recorded, as nobody can tell how the answers came about."""
    tasks, rows, problems = tasks_of(setup), [], []
    for number, line in enumerate(read_text(file, MAX_BYTES).split("\n"), 1):
        try:
            if line.strip():
                rows.append(_score(setup, tasks, Answer.model_validate_json(line)))
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"][:1]), first["msg"]])
            problems.append(Problem(f'{cause}; each line must be {{"task": ..., "answer": ...}}', Place(file, number)))
        except ValueError as error:
            problems.append(Problem(str(error), Place(file, number)))
    if problems or not rows:
        raise BadInput(*problems[:50] or [Problem("the file holds no answer", Place(file))])
    return rows


def _score(setup: Setup, tasks: dict[str, Task], given: Answer) -> Row:
    if given.task not in tasks:
        raise ValueError(unknown("task", given.task, list(tasks)))
    task, baseline, protocol = tasks[given.task], setup.conditions[0], protocol_named(setup.benchmark.protocol)
    track = given.track or baseline.tracks[0]
    asks = [move for move in protocol.script(setup, task, track, None) if move.kind == "ask"]
    answers = [given.answer] * len(asks) if isinstance(given.answer, str) else given.answer
    if len(answers) != len(asks):
        raise ValueError(f"the task {task.id} has {len(asks)} asks, so a list must hold {len(asks)} answers")
    turns = tuple(Turn(kind="ask", text=ask.text, answer=answer) for ask, answer in zip(asks, answers, strict=True))
    score = protocol.score(Case(setup, task, baseline, track, (Segment(turns=turns),)))
    trial = {"condition": given.condition, "track": track, "task": task.id, "repeat": given.repeat}
    return Row.model_validate(trial | {"category": task.category, "apart": task.apart} | vars(score))
