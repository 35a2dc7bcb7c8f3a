from support.registry import site

__all__ = ["site"]
