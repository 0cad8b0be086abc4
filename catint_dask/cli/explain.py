"""catint explain"""

from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from catint_dask.cli.terminal import safe, say, say_json

_WHY = {
    "auto": "confident enough to be filed",
    "review": "not confident enough, so it needs a person",
    "linked": "it is in the destination already",
    "corrected": "a person filed it",
    "pinned": "a person filed its whole source category",
}
_NEIGHBOURS = {
    "document": "{title} [{id}]",
    "label": "the label {title}",
    "correction": "a document that you corrected",
}
_WIDTH = 100


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", help="The folder that 'catint integrate' wrote.")
    parser.add_argument("id", metavar="ID", help="A source document's id.")
    parser.add_argument("--json", action="store_true", help="Print the same as JSON.")


def run(out: str, id: str, json: bool = False) -> None:
    from catint_dask.pipeline.explain import explain

    found = explain(out, id)
    if json:
        say_json(found)
        return
    say(f"{safe(found['id'])}  {_short(found['title'])}")
    _say_fields(_document(found), "  ")
    for rank, candidate in enumerate(found["candidates"], 1):
        say(f"\n{rank}. {safe(candidate['category'])}  (confidence {candidate['confidence']:.2f})")
        _say_fields(_evidence(candidate), "   ")


def _document(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "text", _short(found["text"])
    yield "url", found["url"]
    yield from (("source", path) for path in found["source_categories"])
    yield "status", f"{found['status']}: {_WHY[found['status']]}"
    yield "link", found["link"] and f"{found['link']} in the destination"


def _evidence(candidate: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "classifier", f"{candidate['classifier']:.2f}"
    yield "words", ", ".join(candidate["words"])
    for each in candidate["neighbours"]:
        name = _NEIGHBOURS[each["kind"]].format(title=_short(each["title"] or ""), id=each["id"])
        yield "neighbour", f"{name}, {each['cosine']:.2f} by {each['by']}"
    if source := candidate["source"]:
        if source["share"] >= 0.005:
            yield "source", f"{source['share']:.0%} of its source category looks to belong here"
        if source["label_likeness"] >= 0.005:
            yield "labels", f"{source['label_likeness']:.2f} alike to its source category's"
        if source["links"]:
            counts = f"{round(source['links_here'], 1):g} of {round(source['links'], 1):g}"
            yield "links", f"{counts} linked or corrected in its source category are here"


def _say_fields(fields: Iterator[tuple[str, str]], indent: str) -> None:
    for name, value in fields:
        if value:
            say(f"{indent}{name:11}{safe(value)}")


def _short(text: str) -> str:
    return safe(text if len(text) <= _WIDTH else text[: _WIDTH - 3] + "...")
