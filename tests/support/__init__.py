"""Helpers that tests share."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
KILLS = int(os.environ.get("DSHEVAL_TEST_KILLS", 4))
"""How often the fault tests kill an apply. Before a release, run them with 50."""


def need(condition, what):
    """A missing part skips a test on a developer's machine, and fails it in CI."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
