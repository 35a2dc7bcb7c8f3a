"""Top100 rankings files. Only names and figures are read, never install commands."""

from pathlib import Path

from pydantic import AliasPath, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from dsheval.errors import BadInput, Place, Problem
from dsheval.spec.files import read_text
from dsheval.spec.limits import MOST_DATA_BYTES


class _Feed(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, allow_inf_nan=False)


class Entry(_Feed):
    """Its text was written by strangers."""

    full_name: str
    name: str | None = None
    description: str | None = None
    description_zh: str | None = None
    type: str | None = None
    stars: int | None = None
    rank: int | None = None


class Rankings(_Feed):
    total: tuple[Entry, ...] = Field(validation_alias=AliasPath("rankings", "total"))
    hot: tuple[Entry, ...] = Field((), validation_alias=AliasPath("rankings", "hot"))
    rising: tuple[Entry, ...] = Field((), validation_alias=AliasPath("rankings", "rising"))
    snapshot_date: str | None = None

    def plugins(self) -> dict[str, Entry]:
        """The entries of `total` that are not skills, in its order, by `owner/name` in lower case."""
        return {entry.full_name.lower(): entry for entry in self.total if entry.type != "skill"}


def read(path: Path) -> Rankings:
    try:
        return Rankings.model_validate_json(read_text(path, MOST_DATA_BYTES))
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
        cause = ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
        message = f"this is no Top100 rankings file, which lists `fullName` under `rankings.total` ({cause})"
        raise BadInput(Problem(message, Place(path))) from None
