import asyncio

from hypothesis import given
from hypothesis import strategies as st

from dsheval.errors import BudgetSpent, Fault
from dsheval.plan.graph import Graph, Step
from dsheval.records.store import open_store
from dsheval.run.executor import execute


def graph_of(*steps):
    graph = Graph()
    for step in steps:
        graph.add(step)
    return graph


def run(graph, store, failing=None, lanes=None):
    log = []

    async def perform(step):
        log.append(("start", step.key))
        assert all(store.has(need) for need in step.needs)
        await asyncio.sleep(0)
        log.append(("end", step.key))
        if step.key in (failing or {}):
            raise failing[step.key]
        return b"{}"

    return asyncio.run(execute(graph, store, perform, lanes)), log


@given(data=st.data(), size=st.integers(1, 12), width=st.integers(1, 4))
def test_any_graph_runs_each_step_once_after_its_needs_and_retries_only_faults(tmp_path, data, size, width):
    needs = [data.draw(st.sets(st.integers(0, n - 1), max_size=3)) if n else set() for n in range(size)]
    broken = data.draw(st.sets(st.integers(0, size - 1), max_size=2))
    graph = graph_of(*(Step(str(n), "k", needs=tuple(map(str, needs[n]))) for n in range(size)))
    undone = set()
    for n in range(size):
        undone |= {n} if n in broken or needs[n] & undone else set()
    with open_store(tmp_path) as store:
        first, log = run(graph, store, {str(n): Fault("down") for n in broken}, {"": width})
        assert (first.undone, set(first.faults) <= {"down"}) == (len(undone), True)
        assert max(sum(1 if what == "start" else -1 for what, _ in log[:n]) for n in range(len(log))) <= width
        second, log = run(graph, store)
        assert sorted(int(key) for what, key in log if what == "start") == sorted(undone)
        assert not second.faults


def test_a_phase_waits_for_the_one_before_even_if_that_faults(tmp_path):
    graph = graph_of(*(Step(key, "k", phase=phase) for key, phase in [("end", 2), ("mid", 1), ("a", 0), ("b", 0)]))
    with open_store(tmp_path) as store:
        _, log = run(graph, store, {"a": Fault("down")}, {"": 9})
    assert log[4:] == [("start", "mid"), ("end", "mid"), ("start", "end"), ("end", "end")]


def test_a_spent_budget_is_no_fault_and_a_bug_is_one(tmp_path):
    graph = graph_of(Step("poor", "k"), Step("buggy", "k"))
    with open_store(tmp_path) as store:
        result, _ = run(graph, store, {"poor": BudgetSpent("spent"), "buggy": KeyError("oops")})
        assert (result.stopped, result.undone, list(store.faults())) == ("spent", 2, ["buggy"])


def test_a_transient_step_is_done_only_for_a_step_that_is_to_do():
    graph = graph_of(Step("fetch", "k", transient=True), Step("trial", "k", needs=("fetch",)))
    assert [step.key for step in graph.pending({"fetch"})] == ["fetch", "trial"]
    assert graph.pending({"trial"}) == []
