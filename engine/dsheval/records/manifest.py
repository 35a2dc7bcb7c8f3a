"""What an apply set out to measure. Readers need only this and the steps that it names, never the spec."""

from dsheval.records.base import Record
from dsheval.records.score import Trial
from dsheval.spec.benchmark import ProtocolName
from dsheval.spec.model import Prices
from dsheval.spec.ranking import Gate, RankKey


class Origin(Record):
    """A locked source."""

    role: str
    """`root`, `host`, `plugin` or `data`."""
    name: str
    version: str
    digest: str


class ConditionInfo(Record):
    name: str
    role: str
    """`baseline`, `control` or `plugin`."""
    tracks: tuple[str, ...]
    description: str = ""
    repository: str | None = None
    origin: Origin | None = None
    patches: tuple[str, ...] = ()
    isolated: bool = True
    """False if it keeps remote state with no namespace. It is then not ranked."""
    allow_host_version: bool = False
    steps: tuple[str, ...] = ()
    """The keys of its fetch steps and, last, of its admission."""
    fault: str = ""
    """Why it could not even be planned. All its trials are then `error`."""


class PlannedTrial(Trial):
    segments: tuple[str, ...] = ()
    stages: dict[str, str] = {}
    score: str = ""


class Manifest(Record):
    run: str
    benchmark: str
    description: str = ""
    protocol: ProtocolName
    batch: int
    sandbox: str
    """Empty for the chat protocol."""
    model: str
    """The provider's name for it."""
    reference: bool
    """The model is the built-in one, which every report must say."""
    judge: str | None = None
    prices: Prices | None = None
    budget: int | None = None
    seed: int = 0
    repeats: int = 1
    settle_seconds: float = 0
    ranking: tuple[RankKey, ...] = ()
    gates: tuple[Gate, ...] = ()
    settings: dict[str, str | float | bool] = {}
    """The protocol's own settings that a summary needs, such as the lane."""
    left_out: dict[str, int] = {}
    """Tasks of the data set that are not run, counted by reason."""
    credit: str = ""
    version: str = ""
    """Of dsheval."""
    origins: tuple[Origin, ...] = ()
    conditions: tuple[ConditionInfo, ...]
    trials: tuple[PlannedTrial, ...]
