"""What is kept of a Watch for good."""

from typing import Any, Literal

from dsheval.records.base import Record
from dsheval.records.transcript import Usage

IMPORTED = "imported"
PASSED, FAILED, UNSCORED = "+", "-", "?"

Outcome = Literal["picture", "no-picture", "error"]
Cause = Literal["", "malformed", "cut-off", "refusal", "no-svg", "timeout", "provider", "empty", "no-key", "stopped"]


class Subject(Record):
    """A model that is watched."""

    id: str
    name: str
    model: str
    """The name by which the provider is asked for it."""
    provider: str


class Drawing(Record):
    """One request for the picture."""

    subject: Subject
    series: str
    """The SHA-256 of the prompt, or `imported`."""
    at: float
    """When it was sent, in Unix seconds."""
    outcome: Outcome
    cause: Cause = ""
    """For a picture, `malformed` or nothing. The last five are the causes of an error."""
    detail: str = ""
    seconds: float | None = None
    usage: Usage | None = None
    finish: str = ""
    served: str = ""
    """The model name that the provider returned."""
    stem: str = ""
    """The name of its files, without `.txt` and `.svg`. They may be gone."""

    @property
    def suffix(self) -> str:
        """Of the file that stands for it on the board."""
        return "svg" if self.outcome == "picture" else "txt"

    @property
    def outage(self) -> bool:
        """A stopped request and a missing key say nothing about the provider."""
        return self.cause in ("timeout", "provider", "empty")


class Drift(Record):
    """The newest rounds of a benchmark against as many of the first."""

    rounds: int
    before: float
    now: float
    p: float
    level: float
    """What `p` had to reach at this look."""
    drop: bool


class Exam(Record):
    """One model's pass through the benchmark."""

    subject: Subject
    benchmark: str
    version: str
    """A digest of the tasks, their limits and the scoring. Only exams of one version are compared."""
    at: float
    run: str = ""
    batch: int | None = None
    """With `run`, it names the trials in the records."""
    marks: str = ""
    """PASSED, FAILED or UNSCORED for each task, in the order of their ids."""
    fault: str = ""
    drift: Drift | None = None

    @property
    def scored(self) -> int:
        return len(self.marks) - self.marks.count(UNSCORED)

    @property
    def accuracy(self) -> float | None:
        return self.marks.count(PASSED) / self.scored if self.scored else None

    def figures(self) -> dict[str, Any]:
        shown = self.model_dump(include={"run", "batch", "fault", "drift"})
        counts = {"passed": self.marks.count(PASSED), "scored": self.scored, "unscored": self.marks.count(UNSCORED)}
        return {"name": self.benchmark, "accuracy": self.accuracy, **counts, **shown}
