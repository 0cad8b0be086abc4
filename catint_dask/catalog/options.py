"""How to read one side's catalog."""

from pydantic import BaseModel, ConfigDict


class ReadOptions(BaseModel):
    """Everything is found from the file itself unless it is named here."""

    model_config = ConfigDict(extra="forbid", frozen=True)
