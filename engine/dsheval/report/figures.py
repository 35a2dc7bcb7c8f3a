"""The figures of a summary. Every report is drawn from these, and `report --format json` prints them."""

from typing import Literal

from dsheval.records.base import Record
from dsheval.records.score import Cost
from dsheval.spec.ranking import Gate

Language = Literal["en", "zh"]


class Words(Record):
    en: str
    zh: str

    def of(self, language: Language) -> str:
        return self.zh if language == "zh" else self.en


class Estimate(Record):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


class Tally(Record):
    """Trials by what became of them. Only the scored ones are in the accuracy."""

    passed: int = 0
    partial: int = 0
    scored: int = 0
    errors: int = 0
    unjudged: int = 0
    undone: int = 0
    accuracy: Estimate | None = None

    @property
    def unscored(self) -> int:
        return self.errors + self.unjudged + self.undone


class Comparison(Record):
    """The accuracy of `first` less that of `second`, on the tasks that are scored in both."""

    first: str
    second: str
    tasks: int
    dropped: int
    difference: Estimate
    p: float
    corrected_p: float | None = None
    """None for a comparison that is shown but not tested: a control's, or one in an invalid run."""
    verdict: Literal["better", "worse", "unclear"] = "unclear"
    detectable: float | None = None
    """The smallest true difference that it would find four times in five; None if it can find none."""


class Outcomes(Record):
    """Trials against C0's, by the protocol's own rule."""

    wins: int
    ties: int
    losses: int
    net: Estimate
    """The share of wins less the share of losses."""


class Mean(Record):
    value: float
    trials: int


class Ledger(Record):
    trials: int = 0
    """The trials that were played to an end, those reported apart included."""
    asking: Cost = Cost.model_construct()
    """The total of their questions."""
    seeding: Cost = Cost.model_construct()
    """The total of what was said beforehand; a beginning that trials share is counted once."""
    seedings: int = 0
    asking_money: float | None = None
    seeding_money: float | None = None
    injected: float | None = None
    """Mean prompt tokens beyond C0's at the same question: recalled context, instructions and tool schemas."""

    @property
    def tokens(self) -> int:
        return self.asking.input + self.asking.output + self.seeding.input + self.seeding.output

    @property
    def seconds(self) -> float:
        return self.asking.seconds + self.seeding.seconds

    def each(self, total: float) -> float | None:
        return total / self.trials if self.trials else None


class Arm(Record):
    """One condition on one track. C0 has an arm for each cohort."""

    label: str
    condition: str
    cohort: int = 1
    role: str
    tally: Tally
    apart: Tally | None = None
    categories: dict[str, Tally] = {}
    brackets: dict[str, Tally] = {}
    against_baseline: Comparison | None = None
    outcomes: Outcomes | None = None
    metrics: dict[str, Mean] = {}
    causes: dict[str, int] = {}
    flags: dict[str, int] = {}
    faults: dict[str, int] = {}
    """The commonest reasons of its errors. They are private."""
    retried: int = 0
    """Faulted attempts, over all its trials."""
    ledger: Ledger
    rank: int | None = None
    """Its place by the Benchmark's keys; a full tie shares one."""
    band: tuple[int, int] | None = None
    """The best and the worst rank that the evidence leaves open."""
    keys: tuple[float | None, ...] = ()
    """Its value for each ranking key."""
    unranked: Words | None = None
    """Why a plugin has no rank."""

    @property
    def breaches(self) -> int:
        return sum(count for cause, count in self.causes.items() if cause.startswith("limit-"))


class Sensitivity(Record):
    """What changing any one grade of one plugin by one step would do to the order."""

    changes: int
    reordering: int
    new_leader: int
    furthest: int
    """The most places that a plugin would move."""


class TrackSummary(Record):
    track: str
    finding: Words
    tasks: int
    groups: int = 0
    """How many independent clusters the tasks form; 0 if no task has a group."""
    arms: tuple[Arm, ...]
    """Ranked plugins in order, the other plugins, the controls, then C0."""
    between: tuple[Comparison, ...] = ()
    doubts: tuple[str, ...] = ()
    detectable: float | None = None
    sensitivity: Sensitivity | None = None
    notes: tuple[Words, ...] = ()


class GateResult(Record):
    gate: Gate
    condition: str
    track: str
    state: Literal["passed", "failed", "inconclusive"]
    rule: Words
    detail: Words
    tasks_needed: int | None = None


class Summary(Record):
    run: str
    benchmark: str
    protocol: str
    model: str
    reference: bool
    currency: str | None = None
    finding: Words
    tracks: tuple[TrackSummary, ...]
    guidance: tuple[Comparison, ...] = ()
    """Each plugin on the guided track against itself on the passive one."""
    gates: tuple[GateResult, ...] = ()
    missing: Words | None = None
    """What is not scored, if anything."""
    notes: tuple[Words, ...] = ()

    @property
    def gates_failed(self) -> bool:
        return any(gate.state != "passed" for gate in self.gates)

    @property
    def invalid(self) -> bool:
        return any(track.doubts for track in self.tracks)

    def arm(self, track: str, label: str) -> Arm:
        return next(arm for found in self.tracks if found.track == track for arm in found.arms if arm.label == label)

    @property
    def shared_notes(self) -> list[Words]:
        """The notes that every track has, which need saying only once."""
        first = self.tracks[0].notes if self.tracks else ()
        return [note for note in first if all(note in track.notes for track in self.tracks)]
