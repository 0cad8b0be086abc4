"""The paths of a taxonomy in which each row names its parent's id."""

import re

import pyarrow as pa

from catint_dask.catalog import limits
from catint_dask.catalog.options import Request
from catint_dask.catalog.paths import LEVELS
from catint_dask.catalog.records import filled, strings
from catint_dask.errors import CatintError

_NO_PARENT = re.compile(r"(?i)|0|-1|null|none|\\N")


def with_whole_paths(mentions: pa.Table, request: Request, name_column: str) -> pa.Table:
    """In these mentions, `path` is only the last name and `parent` is a `category_id`."""

    def refusal(why: str) -> CatintError:
        return CatintError(
            f"The {request.side} lists categories with their parents, but {why}. If its rows "
            f"are documents, give {request.flag('title')} {name_column!r}."
        )

    columns = (filled(mentions[name]).fill_null("") for name in ("category_id", "path", "parent"))
    rows = list(zip(*(column.to_pylist() for column in columns), strict=True))
    known: dict[str, tuple[str, str]] = {}
    for key, name, parent in rows:
        if key and not name:
            raise refusal(f"the id {key!r} has no name")
        if key and known.setdefault(key, (name, parent)) != (name, parent):
            raise refusal(f"the id {key!r} has two names or two parents")

    def path_of(key: str, name: str, parent: str) -> str:
        names, seen = [name], {key}
        while len(names) <= limits.PATH_DEPTH:  # building the tree refuses a longer path
            if parent not in known:  # a column of numbers with gaps is often saved as 12.0
                parent = parent.removesuffix(".0")
            if _NO_PARENT.fullmatch(parent) and (parent not in known or parent == key):
                break
            if parent not in known:
                raise refusal(f"no row has the id {parent!r}, the parent of {names[-1]!r}")
            if parent in seen:
                raise refusal(f"the parents of the id {parent!r} form a cycle")
            seen.add(key := parent)
            name, parent = known[key]
            names.append(name)
        names = [*map(_own_name, names, names[1:]), names[-1]]
        # The mark in front keeps a slash from parting levels where all are at the top.
        return LEVELS + LEVELS.join(reversed(names))

    paths = strings([path_of(*row) if row[1] else None for row in rows])
    return mentions.set_column(mentions.column_names.index("path"), "path", paths)


def _own_name(name: str, parent: str) -> str:
    """Some tables give each category's whole path as its name."""
    rest = name.removeprefix(parent).lstrip()
    return rest[1:].lstrip() if name.startswith(parent) and rest[:1] == ">" else name
