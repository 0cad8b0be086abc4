"""A person's decisions: reading them, gathering them, and finding what they refer to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.catalog.paths import find_categories
from catint_dask.catalog.records import PLACE, column_key, filled, strings
from catint_dask.catalog.tree import Tree
from catint_dask.errors import CatintError
from catint_dask.output.cells import csv_file, exact_ids, id_from, unescaped
from catint_dask.output.nearest import nearest_paths
from catint_dask.placement.decisions import UNPINNED, Decisions

MISSING = -1

APPLIED = "applied"
NO_DOCUMENT = "no such document"
NO_SOURCE_CATEGORY = "no such source category"
NO_CATEGORY = "no such category"

_COLUMNS = ("id", "exact_id", "source_category", "correct_category", "title", "outcome")
_MISTAKES_SHOWN = 5


@dataclass(frozen=True)
class Decision:
    """Where one document belongs or, with no id, everything in a source category."""

    id: str
    source_category: str
    category: str
    title: str  # only so that a person can recognise the document
    file: str
    line: int
    settled: bool  # an earlier run accepted it, so a category that has since gone is no mistake

    @property
    def subject(self) -> str:
        return f"the id '{self.id}'" if self.id else f"the category '{self.source_category}'"


@dataclass(frozen=True)
class Resolved:
    decisions: Decisions | None
    csv: bytes  # the contents of corrections.csv
    applied: int
    unmatched: list[str]
    retitled: list[str]  # applied, though the id may now be another document's


def decisions_in(table: pa.Table, file: str, *, settled: bool = False) -> list[Decision]:
    """The rows of a `read_small_table` that have a `correct_category`."""
    own = {column_key(name): table[name] for name in table.column_names}
    if "correctcategory" not in own or not {"id", "sourcecategory"} & own.keys():
        raise CatintError(
            f"{file} needs the columns id (or source_category) and correct_category, "
            f"but has {', '.join(table.column_names[:-1][:30]) or 'none'}."
        )
    blank = pa.nulls(len(table), pa.large_string())
    rows = pa.table({name: own.get(column_key(name), blank) for name in (*_COLUMNS, PLACE)})
    found = []
    for row in rows.filter(filled(rows["correct_category"]).is_valid()).to_pylist():
        line = row.pop(PLACE)
        id_cell, exact_cell, *cells, outcome = ((cell or "").strip() for cell in row.values())
        origin, category, title = (unescaped(cell).strip() for cell in cells)
        document = id_from(id_cell, exact_cell)
        if not document and not origin:
            raise CatintError(f"{file}, row {line}: '{category}' has no id or source_category.")
        is_settled = settled or outcome == NO_CATEGORY
        found.append(Decision(document, origin, category, title, file, line, is_settled))
    return found


def resolve(
    given: Sequence[Decision], titles: dict[str, str], source: Tree, destination: Tree
) -> Resolved:
    """Put decisions into the trees' numbers. Of two files' decisions on one thing, the later wins.

    `titles` has the title of each source document that a decision names.
    """
    targets = _find(destination, [decision.category for decision in given])
    origins = _find(source, [decision.source_category for decision in given])
    standing = _standing(given, origins, targets)
    _refuse_unknown((given[at] for at in standing if targets[at] == MISSING), destination)

    rows, corrected, pinned, unmatched, retitled = [], {}, {}, [], []
    for at in standing:
        decision, origin, target = given[at], origins[at], targets[at]
        if target == MISSING:
            outcome = NO_CATEGORY
        elif decision.id in titles:
            outcome, corrected[decision.id] = APPLIED, target
        elif decision.id:
            outcome = NO_DOCUMENT
        elif origin != MISSING:
            outcome, pinned[origin] = APPLIED, target
        else:
            outcome = NO_SOURCE_CATEGORY
        if outcome != APPLIED:
            unmatched.append(f"{decision.subject} to '{decision.category}': {outcome}")
        path = decision.category if target == MISSING else destination.paths[target].as_py()
        title = titles.get(decision.id, decision.title)
        if outcome == APPLIED and decision.settled and _differ(decision.title, title):
            retitled.append(f"{decision.subject} was '{decision.title}' and is now '{title}'")
        rows.append((decision.id, decision.source_category, path, title, outcome))
    applied = len(corrected) + len(pinned)
    decisions = _in_numbers(corrected, pinned, source) if applied else None
    return Resolved(decisions, _corrections_csv(rows), applied, unmatched, retitled)


def _differ(before: str, now: str) -> bool:
    """Whether two titles share under half of the shorter one's words."""
    old, new = (set(title.casefold().split()) for title in (before, now))
    return 2 * len(old & new) < min(len(old), len(new))


def _find(tree: Tree, typed: list[str]) -> list[int]:
    """Each category by its path or, failing that, by its publisher's id."""
    if not typed:  # the tree's paths would be fetched and hashed for nothing
        return []
    cells = strings(typed)
    by_id = pc.index_in(cells, tree.columns["category_id"]).fill_null(MISSING).to_numpy()
    by_path = find_categories(tree, cells)
    return list(np.where(by_path == MISSING, by_id, by_path).tolist())


def _standing(given: Sequence[Decision], origins: list[int], targets: list[int]) -> list[int]:
    """The places in `given` of the decisions that no later one replaces."""
    latest: dict[tuple[str, int | str], int] = {}
    for at, decision in enumerate(given):
        origin = decision.source_category if origins[at] == MISSING else origins[at]
        subject = (decision.id, "" if decision.id else origin)
        before = latest.get(subject, at)
        if given[before].file == decision.file and targets[before] != targets[at]:
            raise CatintError(
                f"{decision.file} sends {decision.subject} both to '{given[before].category}' "
                f"(row {given[before].line}) and to '{decision.category}' (row {decision.line})."
            )
        latest[subject] = at
    return list(latest.values())


def _refuse_unknown(homeless: Iterable[Decision], destination: Tree) -> None:
    mistakes = {decision.category: decision for decision in homeless if not decision.settled}
    lines = []
    for decision in list(mistakes.values())[:_MISTAKES_SHOWN]:
        nearest = " or ".join(f"'{path}'" for path in nearest_paths(destination, decision.category))
        lines.append(
            f"{decision.file}, row {decision.line}: the destination has no category "
            f"'{decision.category}'." + (f" Did you mean {nearest}?" if nearest else "")
        )
    if len(mistakes) > _MISTAKES_SHOWN:
        lines.append(f"{len(mistakes) - _MISTAKES_SHOWN} more categories are unknown.")
    if lines:
        raise CatintError("\n".join(lines))


def _in_numbers(corrected: dict[str, int], pinned: dict[int, int], source: Tree) -> Decisions:
    pins = np.full(len(source), UNPINNED, np.int32)
    for origin in sorted(pinned):  # parents come first, so a deeper pin wins
        pins[origin : source.end[origin]] = pinned[origin]
    ids = sorted(corrected)
    categories = np.array([corrected[document] for document in ids], np.int32)
    return Decisions(pa.array(ids, pa.large_string()), categories, pins)


def _corrections_csv(rows: list[tuple[str, str, str, str, str]]) -> bytes:
    columns = {
        name: pa.array([row[place] or None for row in rows], pa.large_string())
        for place, name in enumerate(name for name in _COLUMNS if name != "exact_id")
    }
    return csv_file(pa.table(columns | {"exact_id": exact_ids(columns["id"])}))
