"""What every spec model shares."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints
from pydantic.alias_generators import to_camel

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.+-]*$", max_length=100)]
Text = Annotated[str, StringConstraints(pattern=r"\S")]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class Misfit(ValueError):
    """Raised by a model's validator to point at a value inside it: `Misfit("why", "steps", 2, "barrier")`."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path = path


class Part(BaseModel):
    """A mapping in a spec. Its keys are camelCase in YAML and snake_case in Python."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    def stated(self, *, without: set[str] | None = None) -> dict[str, Any]:
        """The values that differ from their defaults, for step keys: a field added later changes no key."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude=without)


class Document(Part):
    """One YAML document."""

    name: Name
    description: str = ""
    include: tuple[str, ...] = ()
    """Further spec files in which names are looked up."""

    def names(self) -> Iterable[tuple[str, str, tuple[str | int, ...]]]:
        """The kind, name and key path of each document that it names, for the loader to check."""
        return ()
