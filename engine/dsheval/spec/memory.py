"""The spec keys that only the memory protocol reads."""

from dsheval.spec.base import Part


class MemoryTask(Part):
    facts: dict[str, str] = {}
    """Values drawn from the Run's seed. Only a task that declares them is a template."""


class MemoryBenchmark(Part):
    pass
