"""The spec keys that only the memory protocol reads."""

import re
from typing import Literal, Self

from pydantic import NonNegativeInt, model_validator

from dsheval.spec.base import Misfit, Part, Text, Variable

FactKind = Literal["code", "number", "name", "person", "place"]
PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


class MemoryTask(Part):
    facts: dict[Variable, FactKind] = {}
    """Values drawn from the Run's seed, each written as `{name}` in the steps. Only such a task is a template."""
    dump_limit: NonNegativeInt | None = None
    """The most lines said earlier that may reach the model with the last question. More make a pass `partial`."""
    evidence: tuple[Text, ...] = ()
    """The passages that the last answer rests on, by which a miss is traced if the answer itself was never said."""
    gold: Text | None = None
    """The last answer in full. The metric `f1` compares the reply with it."""

    @model_validator(mode="after")
    def _facts_are_declared(self) -> Self:
        for index, step in enumerate(getattr(self, "steps", ()) if self.facts else ()):
            for name in PLACEHOLDER.findall(step.model_dump_json()):
                if name not in self.facts:
                    message = f"`{{{name}}}` is not among the task's facts ({', '.join(self.facts)}); declare it there"
                    raise Misfit(message, "steps", index)
        return self


class LocomoQuestion(Part):
    """One question of the data set, by reference."""

    id: Text
    """The task's id."""
    conversation: Text
    """A `sample_id` of the data set."""
    index: NonNegativeInt
    """Its place among that conversation's questions, from 0."""
    answers: tuple[Text, ...] = ()
    """Accepted answers, in place of the data set's own."""
    all: tuple[Text, ...] = ()
    """Terms that must each appear, in place of the data set's answer."""


class Locomo(Part):
    """Tasks built from a data set in LoCoMo's format."""

    categories: dict[int, Literal["multi-hop", "temporal", "open-domain", "single-hop", "adversarial"]]
    """What each category code of the file means. Any other code is an error."""
    says: Literal["conversation", "evidence"] = "conversation"
    """What is said before a question: its whole conversation, or only the turns that hold the answer."""
    questions: tuple[LocomoQuestion, ...] = ()
    """The questions to ask; all if empty."""
    left_out: dict[Text, dict[Text, tuple[NonNegativeInt, ...]]] = {}
    """Questions that are not asked: for each reason and conversation, their indexes."""
    wrong_evidence: dict[Text, tuple[NonNegativeInt, ...]] = {}
    """Questions whose answer is right but whose evidence is not, so that a miss is not traced by it."""


class MemoryBenchmark(Part):
    locomo: Locomo | None = None
    """Builds tasks from the `dataset`."""

    @model_validator(mode="after")
    def _reads_its_data(self) -> Self:
        has_data = getattr(self, "dataset", None) is not None
        if self.locomo and not has_data:
            raise Misfit("`locomo` builds tasks from a data file; name it under `dataset`", "locomo")
        if has_data and not self.locomo and getattr(self, "protocol", "") == "memory":
            raise Misfit(
                "a memory benchmark reads its `dataset` as LoCoMo; add `locomo`, or use `tasksFrom`", "dataset"
            )
        return self


class MemoryRun(Part):
    conversations: tuple[Text, ...] = ()
    """The conversations of a LoCoMo benchmark to run, such as `conv-26`; all if empty."""
