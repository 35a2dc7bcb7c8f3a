"""A Run's records, as readers see them."""

from dataclasses import dataclass

from pydantic import JsonValue

from dsheval.records.manifest import Manifest, PlannedTrial
from dsheval.records.score import Row, Score
from dsheval.records.store import Attempt, Store
from dsheval.records.transcript import Admission, Segment


@dataclass(frozen=True)
class Story:
    """Everything kept of one trial."""

    row: Row | None
    segments: dict[str, Segment]  # by step key, in order; trials that began alike share keys
    stages: dict[str, JsonValue]  # by stage name, such as `links` and `judge`
    faults: tuple[Attempt, ...]


class Results:
    def __init__(self, store: Store, manifest: Manifest) -> None:
        self.store = store
        self.manifest = manifest
        self._conditions = {condition.name: condition for condition in manifest.conditions}
        self._done = store.done()
        self._faults = store.faults()

    def rows(self) -> list[Row]:
        """One row for each trial that is scored or faulted, in the manifest's order. The rest are still to do."""
        return [row for trial in self.manifest.trials if (row := self.row(trial))]

    def row(self, trial: PlannedTrial) -> Row | None:
        faults = self._faults_of(trial)
        if trial.score in self._done:
            score = Score.model_validate_json(self.store.body(trial.score))
        elif reason := self._standing_fault(trial, faults):
            score = Score(verdict="error", reason=reason, cause="fault")
        else:
            return None
        measured = self._done.get(trial.segments[-1], 0) if trial.segments else 0
        return Row(**vars(trial), **vars(score), measured=measured, attempts=len(faults) + 1)

    def state(self, trial: PlannedTrial) -> tuple[str, str]:
        """`scored`, `undone`, or `error` with its fault."""
        if trial.score in self._done:
            return "scored", ""
        fault = self._standing_fault(trial, self._faults_of(trial))
        return "error" if fault else "undone", fault

    def story(self, trial: PlannedTrial) -> Story:
        return Story(
            self.row(trial),
            {key: self.segment(key) for key in trial.segments if key in self._done},
            {name: self.store.value(key) for name, key in trial.stages.items() if key in self._done},
            tuple(self._faults_of(trial)),
        )

    def segment(self, key: str) -> Segment:
        return Segment.model_validate_json(self.store.body(key))

    def segment_keys(self, condition: str) -> list[str]:
        """The finished segments of a condition, each once."""
        keys = (key for trial in self.manifest.trials if trial.condition == condition for key in trial.segments)
        return [key for key in dict.fromkeys(keys) if key in self._done]

    def admission(self, condition: str) -> Admission | None:
        steps = self._conditions[condition].steps
        return Admission.model_validate_json(self.store.body(steps[-1])) if steps and steps[-1] in self._done else None

    def spent(self) -> int:
        """Every token that the batch has used, in faulted attempts and by the judge too."""
        return self.store.spent(self.manifest.run, self.manifest.batch)

    def _faults_of(self, trial: PlannedTrial) -> list[Attempt]:
        if not self._faults:
            return []
        keys = (*self._conditions[trial.condition].steps, *trial.segments, *trial.stages.values(), trial.score)
        return [attempt for key in keys for attempt in self._faults.get(key, ())]

    def _standing_fault(self, trial: PlannedTrial, faults: list[Attempt]) -> str:
        standing = [attempt.fault for attempt in faults if attempt.ended > self._done.get(attempt.key, 0)]
        return self._conditions[trial.condition].fault or (standing[-1] if standing else "")
