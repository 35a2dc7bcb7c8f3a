"""Whether a model's accuracy has really dropped, given that the question is asked again in every round.

The first rounds are paired, one for one, with as many of the newest. If nothing has changed, a task (or a group of
tasks) is as likely to have got better within a pair as worse, so an exact sign test applies. Look k must reach
ALPHA / (k (k + 1)). Those levels add up to ALPHA, which bounds the chance that a model is ever flagged in error.
"""

from collections import Counter
from collections.abc import Sequence

from dsheval.scoring.stats import ALPHA, Observation, p_value, sample_of
from dsheval.watch.entries import PASSED, UNSCORED, Drift

WINDOW = 10


def drift(rounds: Sequence[str], groups: Sequence[str]) -> Drift | None:
    """Takes the marks of each round, oldest first. A task counts in a pair only if both rounds scored it."""
    size, look = min(WINDOW, len(rounds) // 2), len(rounds) - 1
    changes: Counter[tuple[int, str | int]] = Counter()
    pairs = before = 0
    for index, both in enumerate(zip(rounds[:size], rounds[len(rounds) - size :], strict=True)):
        for task, (group, old, new) in enumerate(zip(groups, *both, strict=True)):
            if UNSCORED not in (old, new):
                changes[index, group or task] += (new == PASSED) - (old == PASSED)
                pairs, before = pairs + 1, before + (old == PASSED)
    if not pairs:
        return None
    signs = sample_of([Observation((change > 0) - (change < 0)) for change in changes.values()])
    p = p_value(signs) / 2 if signs.mean < 0 else 1.0
    now, level = before + changes.total(), ALPHA / (look * (look + 1))
    return Drift(
        rounds=size, before=before / pairs, now=now / pairs, p=p, level=level, drop=p <= level and now < before
    )
