from textwrap import dedent

import pytest

from dsheval.errors import BadInput
from dsheval.spec.load import load


@pytest.fixture
def write(tmp_path):
    def write(text, name="spec.yaml"):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
        return file

    return write


@pytest.fixture
def problems():
    def problems(file):
        with pytest.raises(BadInput) as refusal:
            load(file)
        return refusal.value.problems

    return problems


@pytest.fixture
def refused(write, problems):
    """The text has exactly one problem, at its « mark, and the message holds the words."""

    def refused(text, words):
        before = text[: text.index("«")]
        (problem,) = problems(write(text.replace("«", "").encode()))
        assert words in problem.message
        assert problem.place.line == before.count("\n") + 1
        assert problem.place.column in (None, len(before) - before.rfind("\n"))

    return refused
