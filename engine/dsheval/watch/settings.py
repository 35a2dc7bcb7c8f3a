"""What the board's dialog changes, and the file that keeps it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, StrictBool, StringConstraints, ValidationError

from dsheval.atomic import replace
from dsheval.digest import digest_of
from dsheval.errors import BadInput
from dsheval.spec.base import Part
from dsheval.spec.watch import MAX_MODELS, Minutes, Watch

FILE = "settings.json"
ModelId = Annotated[str, StringConstraints(strip_whitespace=True, max_length=120, pattern=r"^[^\p{C}]+$")]


class Choice(Part):
    """A Model of the spec by its name or, with `provider`, one of that provider's models."""

    model: ModelId
    provider: str | None = Field(None, max_length=64)


class Change(Part):
    """What is absent stays as it is."""

    models: tuple[Choice, ...] | None = Field(None, min_length=1, max_length=MAX_MODELS)
    interval_minutes: Annotated[Minutes, Field(strict=True)] | None = None
    paused: StrictBool | None = None


class Settings(Change):
    format: Literal[1] = 1
    over: dict[str, str] = {}
    """A digest of the spec's value at the time of each change. The newer of the two counts."""

    def changed(self, change: Change, watch: Watch) -> "Settings":
        values = {field: value for field, value in change if value is not None}
        return self.model_copy(update={**values, "over": _stated(watch)})

    def under(self, watch: Watch) -> "Settings":
        edited = [field for field, digest in _stated(watch).items() if self.over.get(field) != digest]
        return self.model_copy(update=dict.fromkeys(edited))

    def save(self, folder: Path) -> None:
        replace(folder / FILE, self.model_dump_json(indent=2, exclude_none=True).encode())


def read_change(body: bytes) -> Change:
    try:
        return Change.model_validate_json(body)
    except ValidationError as error:
        raise BadInput(_first(error)) from error


def read_settings(folder: Path, watch: Watch, warnings: list[str]) -> Settings:
    path = folder / FILE
    try:
        return Settings.model_validate_json(path.read_text("utf-8-sig", errors="replace")).under(watch)
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except ValidationError as error:
        warnings.append(f"{path}: {_first(error)}; the spec's values are used")
        return Settings()


def _stated(watch: Watch) -> dict[str, str]:
    return {"models": digest_of(watch.models)[:16], "interval_minutes": digest_of(watch.interval_minutes)[:16]}


def _first(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"])), first["msg"])))
