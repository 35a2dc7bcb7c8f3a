"""How conditions are ordered, and the gates that a Run must pass."""

from dsheval.spec.base import Part


class RankKey(Part):
    metric: str


class Gate(Part):
    condition: str | None = None
