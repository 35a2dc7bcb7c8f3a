"""A model's pass through the Watch's benchmark: an ordinary chat Run, in a new batch."""

import time
from dataclasses import replace

from dsheval.digest import digest_of
from dsheval.errors import DshevalError
from dsheval.protocols import protocol_named
from dsheval.records.results import Results
from dsheval.records.store import open_store
from dsheval.run.apply import Applied, Options, apply
from dsheval.spec.setup import Setup
from dsheval.text import one_line
from dsheval.watch.drift import drift
from dsheval.watch.dsh_home import Keys
from dsheval.watch.entries import FAILED, PASSED, UNSCORED, Exam
from dsheval.watch.history import History
from dsheval.watch.targets import Target

_MARKS = {"pass": PASSED, "fail": FAILED, "partial": FAILED}


async def sit(setup: Setup, target: Target, keys: Keys, history: History) -> Exam:
    run = setup.run.model_copy(update={"name": f"{setup.run.name}.{target.subject.id[:8]}"})
    setup, key_name = replace(setup, run=run, model=target.model), target.model.api_key_env
    exam = Exam(subject=target.subject, benchmark=setup.benchmark.name, version=_version(setup), at=time.time())
    try:
        given = {key_name: keys.get(key_name) or ""} if key_name else {}
        applied = await apply(setup, Options(history.records, new_batch=True, keys=given))
    except DshevalError as error:
        return exam.model_copy(update={"fault": one_line(str(error), 400)})
    return _marked(exam, applied, history)


def _version(setup: Setup) -> str:
    """An edit to the tasks, the output cap or the scoring must not pass for a change in the model."""
    tasks = setup.benchmark.stated(without={"name", "description", "include", "tasks_from"})
    return digest_of(tasks, setup.model.max_tokens, protocol_named("chat").scoring_version)[:16]


def _marked(exam: Exam, applied: Applied, history: History) -> Exam:
    manifest = applied.manifest
    with open_store(history.records) as store:
        verdicts = {row.task: row.verdict for row in Results(store, manifest).rows()}
    trials = sorted(manifest.trials, key=lambda trial: trial.task)
    marks = "".join(_MARKS.get(verdicts.get(trial.task, ""), UNSCORED) for trial in trials)
    fault = applied.stopped or next(iter(applied.faults), "")
    exam = exam.model_copy(
        update={"run": manifest.run, "batch": manifest.batch, "marks": marks, "fault": one_line(fault, 400)}
    )
    if not exam.scored:
        return exam
    earlier = [old.marks for old in history.exams[exam.subject.id] if old.version == exam.version and old.scored]
    return exam.model_copy(update={"drift": drift([*earlier, marks], [trial.group for trial in trials])})
