"""A memory trial's verdict, with its cause and flags."""

from dsheval.protocols import asking
from dsheval.protocols.base import Case
from dsheval.protocols.memory import diagnosis
from dsheval.protocols.memory.locomo import f1
from dsheval.records.score import Score


def score(case: Case) -> Score:
    asks = asking.examine(case)
    plain = asking.score_of(case, asks)
    verdict, reason, cause = plain.verdict, plain.reason, plain.cause
    citing = case.track == "session-reference"
    bare = not (case.condition.plugin or case.condition.control or citing)
    flags = {
        "dumped": diagnosis.dumped(case, asks[-1]),
        "exposed": any(diagnosis.exposed(case, asked) for asked in asks),
        "recalled-without-memory": bare and any(diagnosis.recalled_a_drawn_fact(case, asked) for asked in asks),
    }
    missed = next((asked for asked in asks if asked.failed), None)
    cited = any("session-reference" in added.source for turn in case.turns for added in turn.injections)
    if missed and not cause.startswith("limit-"):
        cause = diagnosis.cause_of(case, missed) or cause
    elif verdict != "fail" and cited and not citing:
        verdict, cause, reason = "fail", "session-reference", "DSH itself put an earlier session before the model"
    elif verdict == "pass" and flags["dumped"] and case.task.dump_limit is not None:
        verdict, cause = "partial", "dumped"
        reason = f"the answer is right, but over {case.task.dump_limit} of the lines said earlier came with it"
    overlap = f1(case.task, asks[-1].turn.answer if asks[-1].turn else "")
    return plain.model_copy(
        update={
            "verdict": verdict,
            "reason": reason,
            "cause": cause,
            "flags": (*plain.flags, *(flag for flag, raised in flags.items() if raised)),
            "metrics": {} if overlap is None else {"f1": overlap},
        }
    )
