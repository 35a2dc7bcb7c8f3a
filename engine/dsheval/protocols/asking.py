"""Scoring a task's asks: the rules first, then the optional judge for what they cannot decide."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from pydantic import JsonValue

from dsheval.protocols.base import Case, Services, Stage
from dsheval.records.base import Record
from dsheval.records.score import Check, Score, Verdict
from dsheval.records.transcript import Turn
from dsheval.spec.setup import Setup
from dsheval.spec.task import Expect, Step, Task

STAGE = "judge"
_RUBRIC = (
    "Decide whether `reply` to `question` meets `requirement`. Judge its meaning, in any language, and not its wording "
    "or length. It does not meet it if it is vaguer than required, leaves out a required part, says it of another "
    "person or time, denies it, or offers it as one of several guesses."
)


class Ruling(Record):
    reason: str
    verdict: Literal["pass", "fail"]


@dataclass(frozen=True)
class Asked:
    """One ask with its checks. It has no turn if it was never played."""

    step: Step
    turn: Turn | None
    checks: tuple[Check, ...]

    @property
    def failed(self) -> list[Check]:
        """Only a rubric can stay open: what the rules cannot find and no judge confirms is not an answer."""
        return [c for c in self.checks if c.held is False or (c.held is None and c.name != "judge")]


def stages(setup: Setup, task: Task) -> tuple[Stage, ...]:
    from dsheval.scoring.answers import VERSION

    if setup.judge is None:
        return ()
    return (Stage(STAGE, [VERSION, _RUBRIC, [step.stated() for step in task.asks]], _judge),)


def score(case: Case) -> Score:
    return score_of(case, examine(case))


def examine(case: Case) -> list[Asked]:
    """Each ask of the task, with the judge's rulings in place of the checks that they settle."""
    rulings = case.found.get(STAGE)
    rulings = rulings if isinstance(rulings, dict) else {}
    return [
        Asked(
            asked.step,
            asked.turn,
            tuple(_ruled(check, rulings.get(f"{i}.{j}")) for j, check in enumerate(asked.checks)),
        )
        for i, asked in enumerate(_by_rules(case))
    ]


def score_of(case: Case, asks: list[Asked]) -> Score:
    checks = tuple(check for asked in asks for check in asked.checks)
    missed = next((asked for asked in asks if asked.failed), None)
    shown = missed.turn if missed else asks[-1].turn if asks else None
    verdict: Verdict = "pass"
    reason = cause = ""
    if breach := next((turn.breach for turn in case.turns if turn.breach), ""):
        verdict, reason, cause = "fail", f"it passed the limit `{breach}`", f"limit-{breach}"
    elif missed:
        where = f"ask {asks.index(missed) + 1} of {len(asks)}: " if len(asks) > 1 else ""
        verdict, reason = "fail", where + "; ".join(check.detail for check in missed.failed)
        cause = _cause(missed)
    elif any(check.held is None for check in checks):
        verdict, reason = "unjudged", "the task has a rubric and the Run has no judge"
    flags = {
        "judged": bool(case.found.get(STAGE)),
        "undecided": bool(missed) and all(check.held is not False for check in checks),
        "cut-short": any(turn.end == "max-tokens" for turn in case.turns if turn.kind == "ask"),
    }
    return Score(
        verdict=verdict,
        answer=shown.answer if shown else "",
        reason=reason,
        checks=checks,
        cause=cause,
        flags=tuple(flag for flag, raised in flags.items() if raised),
    )


def _cause(missed: Asked) -> str:
    from dsheval.scoring.answers import abstains

    answer = missed.turn.answer if missed.turn else ""
    if not answer.strip():
        return "no-answer"
    return "abstained" if abstains(answer) and missed.failed[0].name in ("answers", "all") else "wrong-answer"


def _by_rules(case: Case) -> list[Asked]:
    turns = [turn for turn in case.turns if turn.kind == "ask"][: len(case.task.asks)]
    return [Asked(step, turn, _checks(step, turn)) for step, turn in zip_longest(case.task.asks, turns)]


def _checks(step: Step, turn: Turn | None) -> tuple[Check, ...]:
    from dsheval.scoring.answers import check

    if turn is None or not turn.answer.strip():
        return (Check(name="answered", held=False, detail="no answer was given"),)
    expect = step.expect or Expect()
    rubric = (Check(name="judge", held=None, detail=expect.judge),) if expect.judge else ()
    return check(expect, turn.answer, question=step.ask or "") + rubric


def _ruled(check: Check, ruling: JsonValue) -> Check:
    if ruling is None or check.held is not None:
        return check
    ruled = Ruling.model_validate(ruling)
    return Check(name=check.name, held=ruled.verdict == "pass", detail=f"the judge: {ruled.reason}")


async def _judge(case: Case, services: Services) -> JsonValue:
    asks = _by_rules(case)
    decided = any(check.held is False for asked in asks for check in asked.checks)
    if services.judge is None or decided or any(turn.breach for turn in case.turns):
        return {}
    rulings: dict[str, JsonValue] = {}
    for i, asked in enumerate(asks):
        for j, check in enumerate(asked.checks):
            if check.held is None and asked.turn and asked.step.expect:
                material: dict[str, JsonValue] = {
                    "question": asked.step.ask,
                    "requirement": _requirement(check, asked.step.expect),
                    "reply": asked.turn.answer,
                }
                rulings[f"{i}.{j}"] = (await services.judge.grade(_RUBRIC, material, Ruling)).model_dump()
    return rulings


def _requirement(check: Check, expect: Expect) -> JsonValue:
    requirements: dict[str, JsonValue] = {
        "answers": {"gives one of these answers": list(expect.answers)},
        "all": {"states each of these": list(expect.all)},
        "abstain": "It says that the answer is not known or that the question's premise is wrong, and invents none.",
        "judge": expect.judge,
    }
    return requirements[check.name]
