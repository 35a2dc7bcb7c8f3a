"""What every spec model shares."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

NAME = r"^\w[\w.+-]*$"
VARIABLE = r"^[A-Za-z_][A-Za-z0-9_]*$"

Name = Annotated[str, StringConstraints(pattern=NAME, max_length=100)]
Text = Annotated[str, StringConstraints(pattern=r"\S")]
Variable = Annotated[str, StringConstraints(pattern=VARIABLE)]

T = TypeVar("T", bound=str)


class Misfit(ValueError):
    """A rule that is broken by a value inside a model: `Misfit("why", "steps", 2, "barrier")`."""

    def __init__(self, message: str, *path: str | int, line: int | None = None) -> None:
        super().__init__(message)
        self.path = path
        self.line = line  # inside the value's own text


class Part(BaseModel):
    """A mapping in a spec. Its keys are camelCase in YAML and snake_case in Python.

    The string under a field describes it. Only `schema` reads those, as finding them means parsing the source.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def stated(self, *, without: set[str] | None = None) -> dict[str, Any]:
        """The values that differ from their defaults, for step keys: a field added later changes no key."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude=without)


class Document(Part):
    """One YAML document."""

    name: Name
    """What other documents call it: letters, digits and `_ . + -`."""
    description: str = ""
    """Free text."""
    include: tuple[str, ...] = ()
    """Further spec files in which names are looked up."""

    def names(self) -> Iterable[tuple[str, str, tuple[str | int, ...]]]:
        """The kind, name and key path of each document that it names, for the loader to check."""
        return ()

    def misfits(self) -> Iterable[Misfit]:
        """The rules that span its parts. Unlike a validator, it can report many."""
        return ()


def repeats(values: Iterable[T]) -> Iterator[tuple[int, int, T]]:
    """The index of each value that came before, the index of its first use, and the value."""
    first: dict[T, int] = {}
    for index, value in enumerate(values):
        if first.setdefault(value, index) != index:
            yield index, first[value], value
