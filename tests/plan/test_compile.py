import shutil
import time
from collections import Counter

import pytest

from dsheval.plan.draft import draft, known_pins
from dsheval.plan.inputs import COHORT_SECONDS, Placement, assign_cohorts
from dsheval.records.store import open_store
from dsheval.sources.lock import Lock
from dsheval.spec.load import load
from support.runs import GOOD, memory_benchmark, model_spec, write

PLUGIN = "kind: Plugin\nname: mine\nsource: {path: ./mine}\npatches: [quiet]"
PATCH = "kind: Patch\nname: quiet\nrows: |\n  - id: commands\n    disabled: true"
RUN = "kind: Run\nname: r\nbenchmark: days\nplugins: [mine]\ntracks: [guided]\nmodel: local\nbudget: {tokens: 9}"
ALL = {"C0 segment": 4, "C0 score": 2, "mine segment": 4, "mine score": 2}
MINE = {"mine admit": 1, "mine segment": 4, "mine score": 2}


@pytest.fixture
def spec(tmp_path):
    shutil.copytree(GOOD, tmp_path / "one" / "mine", ignore=shutil.ignore_patterns("plugin.yaml"))
    model = model_spec("http://127.0.0.1:1/v1", "temperature: 0")
    return write(tmp_path / "one" / "spec.yaml", memory_benchmark("restart", "crash"), PLUGIN, PATCH, model, RUN)


def plan_of(spec, batch=1, sandbox="bwrap"):
    setup = load(spec).setup()
    with open_store(spec.parent / "records") as store:
        return draft(setup, known_pins(setup, Lock.beside(spec)), Placement(batch, sandbox), store, None).plan


def new_steps(before, after):
    steps = (step for step in after.graph.pending(before.graph.steps) if not step.transient)
    return dict(Counter(f"{step.condition} {step.kind}" for step in steps))


@pytest.mark.parametrize(
    ("old", "new", "rerun"),
    [
        ("kind: Run", "# a comment\nkind: Run", {}),
        ("tokens: 9", "tokens: 90", {}),
        ("name: r\n", "name: r\ndescription: Words.\n", {}),
        ("temperature: 0", "temperature: 0.0\nconcurrency: 2\nprices: {input: 1, output: 2}", {}),
        ("[Thursday]", "[Friday]", {"C0 score": 2, "mine score": 2}),
        ("Which day does team 1", "On which day does team 1", dict.fromkeys(ALL, 1)),
        ("temperature: 0", "temperature: 1", ALL),
        ("name: r\n", "name: r\nrepeats: 2\n", ALL),
        ("name: r\n", "name: r\nsettleSeconds: 1\n", ALL),
        ("id: commands", "id: command", MINE),
        ("patches: [quiet]", "patches: [quiet]\nenv: {MODE: x}", MINE),
    ],
)
def test_an_edit_reruns_only_what_reads_it(spec, old, new, rerun):
    before = plan_of(spec)
    assert old in spec.read_text()
    spec.write_text(spec.read_text().replace(old, new))
    assert new_steps(before, plan_of(spec)) == rerun


def test_one_byte_of_a_plugin_reruns_it_and_moving_the_project_does_not(spec):
    before = plan_of(spec)
    moved = spec.parent.rename(spec.parent.with_name("two")) / spec.name
    assert new_steps(before, plan_of(moved)) == {}
    with (moved.parent / "mine" / "index.mjs").open("a") as code:
        code.write(" ")
    assert new_steps(before, plan_of(moved)) == MINE


def test_another_batch_or_back_end_measures_again(spec):
    assert new_steps(plan_of(spec), plan_of(spec, batch=2)) == ALL
    assert new_steps(plan_of(spec), plan_of(spec, sandbox="docker")) == ALL | {"C0 admit": 1, "mine admit": 1}


@pytest.mark.parametrize(("state", "beginnings"), [("", 1), ("\nremoteState: {namespaceEnv: SPACE}", 2)])
def test_tasks_that_begin_alike_share_that_unless_the_state_is_remote(spec, state, beginnings):
    text = spec.read_text().replace("Team 1 deploys", "Team 0 deploys").replace("crash", "restart")
    spec.write_text(text.replace("patches: [quiet]", f"patches: [quiet]{state}"))
    trials = [trial for trial in plan_of(spec).manifest.trials if trial.condition == "mine"]
    assert [len(set(keys)) for keys in zip(*(trial.segments for trial in trials), strict=True)] == [beginnings, 2]


@pytest.mark.parametrize(("age", "cohort"), [(COHORT_SECONDS - 60, 1), (COHORT_SECONDS + 60, 2)])
def test_a_plugin_that_joins_an_old_batch_starts_a_cohort(age, cohort):
    known = {"first": (1, time.time() - age)}
    assert assign_cohorts({"old": "first", "new": "second"}, known) == {"old": 1, "new": cohort}
