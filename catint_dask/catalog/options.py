"""How to read one side's catalog."""

from dataclasses import dataclass, field
from os import PathLike, fspath
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

FormatName = Literal[
    "auto", "parquet", "csv", "json", "excel", "taxonomy", "dmoz", "curlie", "pages"
]


class ReadOptions(BaseModel):
    """Everything is found from the file itself unless it is named here."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    category: str | None = Field(default=None, description="Column of category paths.")
    levels: tuple[str, ...] = Field(
        default=(), description="Columns of category levels, from the top."
    )
    id: str | None = Field(default=None, description="Column of document ids, or none.")
    url: str | None = Field(default=None, description="Column of URLs, or none.")
    title: str | None = Field(default=None, description="Column of titles, or none.")
    text: tuple[str, ...] = Field(default=(), description="Columns of text, or none.")
    html: str | None = Field(default=None, description="Column of HTML pages, or none.")
    separator: str | None = Field(
        default=None,
        min_length=1,
        description="What parts the levels of a path, or none for flat names.",
    )
    lists: Literal["auto", "levels", "categories"] = Field(
        default="auto", description="What a list in the category column holds."
    )
    branch: str | None = Field(
        default=None, description="Read only this category and those below it."
    )
    descriptions: str | None = Field(
        default=None, description="A file of category and description."
    )
    crawl: tuple[str, ...] = Field(
        default=(), description="WARC or WET files with the URLs' pages."
    )
    format: FormatName = Field(
        default="auto", description="The format, where the name does not tell."
    )
    encoding: str | None = Field(
        default=None, description="Encoding of a text file, such as cp1252."
    )
    delimiter: str | None = Field(
        default=None,
        pattern=r"^([ -~\t]|tab)$",
        description="What parts CSV fields: a character, or tab.",
    )
    quotes: Literal["double", "none"] = Field(
        default="double", description="Whether CSV fields may be quoted, or a quote is plain text."
    )
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")

    @field_validator("descriptions", "crawl", mode="before")
    @classmethod
    def _paths_as_text(cls, value: object) -> object:
        if isinstance(value, list | tuple):
            return tuple(map(cls._paths_as_text, value))
        return fspath(value) if isinstance(value, PathLike) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")  # this also turns down codecs such as `hex`
        except LookupError:
            raise ValueError(f"{name!r} is not an encoding") from None
        return name


@dataclass(frozen=True)
class Request:
    """The options, and whose they are, so that a message can name the flag to give."""

    options: ReadOptions
    side: str
    notes: list[str] = field(default_factory=list)  # what a reader had to guess

    def flag(self, option: str) -> str:
        sided = self.side in ("source", "destination")
        return f"--{self.side}-{option}" if sided else f"--{option}"
