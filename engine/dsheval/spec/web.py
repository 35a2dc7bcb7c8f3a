"""The spec keys that only the search and research protocols read."""

from dsheval.spec.base import Part


class WebExpect(Part):
    pass


class WebLimits(Part):
    pass


class WebTask(Part):
    pass


class WebBenchmark(Part):
    pass


class WebPlugin(Part):
    pass


class WebRun(Part):
    allow_origins: tuple[str, ...] = ()
    """Origins of local stand-ins that the URL guard lets through."""
