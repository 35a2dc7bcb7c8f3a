"""Made-up runs, in memory or written through the real store, for the tests and the benchmark of reports."""

from pydantic_core import to_json

from dsheval.digest import digest_of
from dsheval.records.manifest import ConditionInfo, Manifest, PlannedTrial
from dsheval.records.score import Row, Score, Trial
from dsheval.records.store import open_store
from dsheval.report.measured import Measured

VERDICTS = {"p": "pass", "h": "partial", "f": "fail", "u": "unjudged", "e": "error"}
ROLES = {"C0": "baseline", "C1": "control", "ceiling": "control"}


def rows_of(condition, letters, track="guided", **fields):
    """A trial for each letter, on tasks t0, t1, ...; `-` is undone. A callable field gets the task's number."""
    found = []
    for number, letter in enumerate(letters):
        values = {name: value(number) if callable(value) else value for name, value in fields.items()}
        values = {"condition": condition, "track": track, "task": f"t{number}", **values}
        found.append(Trial(**values) if letter == "-" else Row(verdict=VERDICTS[letter], **values))
    return found


def measured(*parts, infos=None, **fields):
    """`infos` holds further fields of some conditions, by name."""
    trials = [trial for part in parts for trial in part]
    conditions = [
        ConditionInfo(name=name, role=ROLES.get(name, "plugin"), tracks=(), **(infos or {}).get(name, {}))
        for name in dict.fromkeys(trial.condition for trial in trials)
    ]
    planned = [PlannedTrial(**{name: getattr(trial, name) for name in Trial.model_fields}) for trial in trials]
    usual = {"run": "made-up", "benchmark": "facts", "protocol": "memory", "batch": 1, "sandbox": "bwrap"}
    usual |= {"model": "some-model", "reference": False, "conditions": conditions, "trials": planned}
    return Measured(Manifest(**usual | fields), [trial for trial in trials if isinstance(trial, Row)])


def record(folder, run, segments=lambda row: {}, stages=lambda row: {}, admission=None):
    """Write `folder/records` and a spec that names the Run, and return the spec. `segments` gives them by key."""
    name = run.manifest.run
    spec = folder / f"{name}.yaml"
    spec.write_text(f"kind: Run\nname: {name}\nbenchmark: first-facts\n")
    with open_store(folder / "records", write=True) as store:
        written = set()

        def add(key, kind, value):
            key = digest_of(name, key)
            if key not in written:
                written.add(key)
                store.add(key, kind, to_json(value))
            return key

        trials = []
        for number, (trial, row) in enumerate(run.trials):
            keys = {"score": digest_of(name, number)}
            if row and row.verdict == "error":
                store.add(keys["score"], "score", fault=row.reason or "a fault")
            elif row:
                add(number, "score", {field: getattr(row, field) for field in Score.model_fields})
                keys["segments"] = tuple(add(key, "segment", value) for key, value in segments(row).items())
                keys["stages"] = {key: add((number, key), key, value) for key, value in stages(row).items()}
            trials.append(trial.model_copy(update=keys))
        steps = (add("admit", "admit", admission),) if admission else ()
        conditions = tuple(info.model_copy(update={"steps": steps}) for info in run.manifest.conditions)
        store.add_manifest(
            run.manifest.model_copy(update={"trials": tuple(trials), "conditions": conditions}), spec, ""
        )
    return spec
