"""`catint inspect`: what was understood of a catalog."""

from argparse import ArgumentParser
from collections.abc import Iterator
from textwrap import indent
from typing import Any

from catint_dask.cli import options
from catint_dask.cli.terminal import safe, say, say_json, table

_ID_SOURCES = {"given": "from the id column", "url": "from URLs", "content": "from content"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("catalog", help="A file, a folder, a glob or a URL.")
    parser.add_argument("--json", action="store_true", default=False, help="Print JSON.")
    parser.add_argument(
        "--work", metavar="FOLDER", help="For passing files; workers must reach it."
    )
    options.add_reading(parser)
    options.add_cluster(parser)


def run(json: bool, **given: Any) -> None:
    from catint_dask.pipeline.inspecting import inspect

    found = inspect(**given)
    if json:
        say_json(found)
        return
    columns = [(role, _listed(names)) for role, names in found["columns"].items()]
    if found["other_columns"]:
        columns.append(("carried along", _listed(found["other_columns"])))
    sections = {
        safe(found["name"]): table(_counts(found)),
        "Columns": table(columns),
        "Largest branches": table(_outline(found["top"]), ["", "documents", "categories"])
        if found["top"]
        else "",
        "Some documents": table(
            (_short(row["id"]), _short(row["title"] or row["text"]), _listed(row["categories"][:1]))
            for row in found["examples"]
        ),
        "Problems": "\n".join(map(safe, found["problems"])) or "None found.",
        "First rejected records": table(list(row.values()) for row in found["first_rejected"]),
    }
    say("\n\n".join(f"{title}\n{indent(body, '  ')}" for title, body in sections.items() if body))


def _counts(found: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "format", found["format"] + (f", {found['files']:,} files" if found["files"] > 1 else "")
    yield "records", "{read:,} read, {used:,} used, {rejected:,} rejected".format(**found)
    if found["outside_branch"]:
        yield "left out", f"{found['outside_branch']:,} outside the branch"
    yield "documents", f"{found['documents']:,}"
    if found["with_page"]:
        yield "crawled pages", f"{found['with_page']:,}"
    if sources := [f"{n:,} {_ID_SOURCES[kind]}" for kind, n in found["ids"].items() if n]:
        yield "ids of rows", ", ".join(sources)
    yield (
        "categories",
        "{tree_categories:,}, of which {categories:,} hold documents and "
        "{descriptions:,} have a description".format(**found),
    )
    split = f", with {found['separator'].strip()!r} between levels" if found["depth"] > 1 else ""
    yield "depth", f"{found['depth']}{split}"


def _outline(branches: list[dict[str, Any]], margin: str = "") -> Iterator[tuple[str, ...]]:
    for branch in branches:
        yield (
            margin + _short(branch["name"]),
            *(f"{branch[n]:,}" for n in ("documents", "categories")),
        )
        yield from _outline(branch["children"], f"{margin}  ")


def _listed(names: str | list[str]) -> str:
    return names if isinstance(names, str) else ", ".join(names)


def _short(value: str) -> str:
    return value if len(value) <= 48 else f"{value[:45]}..."
