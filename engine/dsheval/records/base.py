"""What every record shares."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Stored as JSON. A field that is added later needs a default, so that older records still open."""

    model_config = ConfigDict(frozen=True, defer_build=True)
