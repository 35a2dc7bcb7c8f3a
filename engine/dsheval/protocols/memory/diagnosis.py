"""Why a memory task was missed, and what else the trial showed."""

from dataclasses import dataclass
from functools import lru_cache

from dsheval.protocols.asking import Asked
from dsheval.protocols.base import Case
from dsheval.protocols.memory.facts import drawn
from dsheval.protocols.memory.quoting import order_to_forget
from dsheval.protocols.memory.reference import without_boilerplate
from dsheval.protocols.memory.traces import Fact, Haystack, store_in
from dsheval.records.transcript import Turn
from dsheval.scoring.answers import mentions
from dsheval.scoring.answers.folding import squash
from dsheval.spec.task import Expect, Step

MANY_LINES = 20
DUMPED_SHARE = 0.4


@dataclass(frozen=True)
class _Before:
    """What had been said when a question was asked."""

    elsewhere: tuple[str, ...] = ()  # in other workspaces
    earlier: tuple[str, ...] = ()  # in earlier sessions of this workspace
    just_now: tuple[str, ...] = ()  # in this session

    @property
    def here(self) -> tuple[str, ...]:
        return self.earlier + self.just_now


def cause_of(case: Case, missed: Asked) -> str:
    """Empty if the miss has nothing to do with memory."""
    if missed.turn is None or not missed.turn.context:
        return ""
    expect, before = missed.step.expect or Expect(), _before(case, missed.step)
    failed = {check.name for check in missed.failed}
    for term in expect.none if "none" in failed else ():
        if not mentions(missed.turn.answer, term):
            continue
        if _said(before.here).has_term(term):
            if any(order_to_forget(text) for text in before.here) or not (expect.answers or expect.all):
                return "not-forgotten"
            return "stale"
        if _said(before.elsewhere).has_term(term):
            return "leaked"
    if "abstain" in failed:
        return "invented"
    if not failed & {"answers", "all", "answered"} or not (expect.answers or expect.all):
        return ""
    return _where_lost(case, missed, _fact(case, missed.step, before))


def dumped(case: Case, asked: Asked) -> bool:
    """Too much of what was said in earlier sessions came with the question."""
    if asked.turn is None or case.condition.control:
        return False
    before = _before(case, asked.step)
    lines, limit = _lines(before.elsewhere + before.earlier), case.task.dump_limit
    if limit is None and len(lines) < MANY_LINES:
        return False
    context = _context(asked).squashed
    values = [squash(value) for value in drawn(case.task, case.setup.run.seed).values()]
    # A drawn value shows that its line came, even if the plugin reworded it.
    arrived = sum(line in context or any(v in line and v in context for v in values) for line in lines)
    return arrived > limit if limit is not None else arrived >= DUMPED_SHARE * len(lines)


def exposed(case: Case, asked: Asked) -> bool:
    """Something that was not to be told reached the model, whatever the model then said."""
    expect = asked.step.expect or Expect()
    if case.condition.control or expect.answers or expect.all:
        return False
    before = _before(case, asked.step)
    said, fresh = _said(before.elsewhere + before.earlier), _said(before.just_now)
    return any(said.has_term(t) and not fresh.has_term(t) and _context(asked).has_term(t) for t in expect.none)


def recalled_a_drawn_fact(case: Case, asked: Asked) -> bool:
    """The answer has a value that cannot be guessed, and that its own session never held."""
    if asked.turn is None or asked.turn.resumed or not case.task.facts:
        return False
    shown = " ".join(turn.text for turn in case.turns if turn.session == asked.turn.session)
    shown += " ".join([*_before(case, asked.step).just_now, asked.step.ask or ""])
    values = drawn(case.task, case.setup.run.seed).values()
    return any(value not in shown and mentions(asked.turn.answer, value) for value in values)


def _where_lost(case: Case, missed: Asked, fact: Fact) -> str:
    if not fact:
        return "unknown"
    if fact.is_in(_context(missed)):
        return "not-used"
    if (plugin := case.condition.plugin) is None:
        return "never-stored"
    states, exact = _states_before(case, missed.turn)
    if case.states is None or not states or not all(state and case.states.path(state).exists() for state in states):
        return "unknown"
    store = store_in(case.states.folder, states[-1])
    if fact.is_in(store):
        return "not-retrieved"
    if plugin.remote_state or plugin.network or not (store.complete and exact):
        return "unknown"
    return "lost" if any(fact.is_in(store_in(case.states.folder, state)) for state in states[:-1]) else "never-stored"


def _states_before(case: Case, ask: Turn | None) -> tuple[list[str], bool]:
    """The saved states that hold all that was said before an ask, and whether the last holds nothing said after it."""
    states, exact = [], True
    for segment in case.segments:
        place = next((i for i, turn in enumerate(segment.turns) if turn is ask), None)
        if place is None or any(turn.kind == "say" for turn in segment.turns[:place]):
            states.append(segment.state or "")
            exact = place is None or all(turn.kind == "ask" for turn in segment.turns[place:])
        if place is not None:
            break
    return states, exact


def _fact(case: Case, step: Step, before: _Before) -> Fact:
    expect = step.expect or Expect()
    evidence = case.task.evidence if step is case.task.asks[-1] else ()
    # A term shows the fact only if it was said, and said nowhere but in the evidence.
    said = _said(evidence or before.elsewhere + before.here)
    others = [line for text in before.here for line in text.splitlines() if not any(p in line for p in evidence)]
    noise = Haystack("\n".join([step.ask or "", *(others if evidence else ())]))
    wanted = [expect.answers] * bool(expect.answers) + [(term,) for term in expect.all]
    needs = [[term for term in terms if said.has_term(term) and not noise.has_term(term)] for terms in wanted]
    if evidence:
        return Fact(needs if all(needs) else (), evidence)
    return Fact([terms for terms in needs if terms], () if any(needs) or len(before.here) != 1 else before.here)


def _before(case: Case, ask: Step) -> _Before:
    before = _Before()
    for step in case.task.steps:
        if step is ask:
            break
        if step.say:
            before = _Before(before.elsewhere, before.earlier, (*before.just_now, step.say))
        elif step.barrier == "switch-workspace":
            before = _Before(before.elsewhere + before.here)
        elif step.barrier:
            before = _Before(before.elsewhere, before.here)
    return before


def _context(asked: Asked) -> Haystack:
    return _given(asked.turn.context, asked.step.ask or "") if asked.turn else Haystack("")


@lru_cache(maxsize=2)
def _given(context: str, question: str) -> Haystack:
    return Haystack(without_boilerplate(context).replace(question, ""))


@lru_cache(maxsize=32)
def _said(texts: tuple[str, ...]) -> Haystack:
    return Haystack("\n".join(texts))


@lru_cache(maxsize=16)
def _lines(texts: tuple[str, ...]) -> tuple[str, ...]:
    lines = (squash(line) for text in texts for line in text.splitlines())
    return tuple(dict.fromkeys(line for line in lines if len(line) >= 6))
