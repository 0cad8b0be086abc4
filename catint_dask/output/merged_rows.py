"""The rows of merged.parquet: two catalogs' own columns in one form that catint reads again."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array
from catint_dask.catalog.columns import choose_columns
from catint_dask.catalog.options import ReadOptions, Request
from catint_dask.catalog.records import TEXT, as_text, column_key, common_schema, text
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.output.tables import category_ids, kept_apart, paths_of

ORIGINAL = "original"  # the status of the destination's own rows

_ALWAYS = ("id", "category", "title", "text")
_WHERE_KNOWN = ("url", "html", "category_id", "category_description")
_HISTORY = ("origin", "status", "confidence", "source_id", "source_category")
_OURS = {column_key(name) for name in (*_ALWAYS, *_WHERE_KNOWN, *_HISTORY)}


@dataclass(frozen=True)
class Side:
    """One catalog's columns, and the role that the reader gave to each."""

    name: str
    schema: pa.Schema
    roles: dict[str, Any]

    @property
    def was_merged(self) -> bool:
        return self.name == "destination" and "status" in self.roles and "source_id" in self.names

    @property
    def names(self) -> list[str]:
        return list(self.schema.names)

    def columns_of(self, role: str) -> list[str]:
        chosen = self.roles.get(role, [])
        return [chosen] if isinstance(chosen, str) else list(chosen)

    @cached_property
    def carried(self) -> dict[str, str]:
        """The name in merged.parquet of each column that has no role."""
        used = {name for role in (*_ALWAYS, *_WHERE_KNOWN) for name in self.columns_of(role)}
        used.update(_HISTORY if self.was_merged else ())
        names = [name for name in self.names if name not in used]
        return dict(zip(names, kept_apart(names, f"{self.name}_", _has_meaning), strict=True))

    def content(self, rows: pa.Table) -> dict[str, pa.Array]:
        """The title, text, URL and page of these rows, those that the catalog has."""
        content: dict[str, pa.Array] = {}
        for role in ("title", "text", "url", "html"):
            cells = [as_text(rows[name]) for name in self.columns_of(role)]
            if len(cells) > 1:
                lines = [column.fill_null("") for column in cells]
                cells = [pc.binary_join_element_wise(*lines, text("\n"))]
            content |= {role: cells[0]} if cells else {}
        return content

    def own_columns(self, rows: pa.Table) -> dict[str, pa.Array]:
        return self.content(rows) | {new: rows[old] for old, new in self.carried.items()}


def merged_schema(source: Side, destination: Side, tree: Tree) -> pa.Schema:
    known = {
        "url": "url" in source.roles or "url" in destination.roles,
        "html": "html" in source.roles or "html" in destination.roles,
        "category_id": tree.columns["category_id"].null_count < len(tree),
        "category_description": tree.columns["description"].null_count < len(tree),
    }
    names = [*_ALWAYS, *(name for name in _WHERE_KNOWN if known[name]), *_HISTORY]
    ours = pa.schema({name: pa.float64() if name == "confidence" else TEXT for name in names})
    carried = [
        pa.schema({new: side.schema.field(old).type for old, new in side.carried.items()})
        for side in (destination, source)
    ]
    return common_schema([ours, *carried])


def destination_rows(
    side: Side, rows: pa.Table, ids: pa.Array, categories: Array, tree: Tree
) -> pa.Table:
    history = _as_original(len(rows))
    if side.was_merged:
        history |= {name: rows[name] for name in _HISTORY if name in side.names}
        if "confidence" in history and history["confidence"].type != pa.float64():
            del history["confidence"]
    elif "status" in side.roles:  # what was read as a guess has to stay one
        guess = pc.equal(as_text(rows["status"]), "auto").fill_null(False)
        history["status"] = pc.if_else(guess, text("auto"), history["status"])
    return pa.table({"id": ids, **_filed_in(tree, categories), **side.own_columns(rows), **history})


def source_rows(
    side: Side, rows: pa.Table, ids: pa.Array, categories: Array, tree: Tree, **history: Any
) -> pa.Table:
    history["origin"] = pa.repeat(text("source"), len(rows))
    return pa.table({"id": ids, **_filed_in(tree, categories), **side.own_columns(rows), **history})


def category_rows(tree: Tree, listed: Array) -> pa.Table:
    """A row with no document for each category that the documents' rows do not fully describe."""
    has_id, described = (
        tree.columns[name].is_valid().to_numpy() for name in ("category_id", "description")
    )
    needed = described | ((tree.documents == 0) & (tree.is_leaf | has_id))
    needed[listed] = True
    needed[ROOT] = False
    categories = np.flatnonzero(needed)
    descriptions = {"category_description": tree.columns["description"].take(categories)}
    return pa.table(_filed_in(tree, categories) | descriptions | _as_original(len(categories)))


def _filed_in(tree: Tree, categories: Array) -> dict[str, pa.Array]:
    return {"category": paths_of(tree, categories), **category_ids(tree, categories, "category_id")}


def _as_original(rows: int) -> dict[str, pa.Array]:
    return {
        "origin": pa.repeat(text("destination"), rows),
        "status": pa.repeat(text(ORIGINAL), rows),
    }


def _has_meaning(name: str) -> bool:
    """Whether a column of this name would change how merged.parquet is read."""
    read = partial(choose_columns, request=Request(ReadOptions(), "destination"), catalog="")
    return column_key(name) in _OURS or read([*_ALWAYS, name]) != read(_ALWAYS)
