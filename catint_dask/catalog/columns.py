"""Which of a table's columns holds what."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from catint_dask.catalog import limits
from catint_dask.catalog.options import ReadOptions, Request
from catint_dask.catalog.records import column_key
from catint_dask.errors import CatintError

# In order of preference. Case, spaces and punctuation do not count.
USUAL_NAMES = {
    "category": "category category_path categories path full_path topic product_category "
    "product_type category_name breadcrumb breadcrumbs taxonomy google_product_category class "
    "label subject section department kategorie categoria categoría categorie catégorie",
    "id": "id doc_id document_id product_id item_id unique_id identifier uid uuid sku "
    "handle variant_sku asin isbn gtin ean upc",
    "url": "url link uri href page_url product_url website homepage",
    "title": "title name product_name product_title item_name headline titel titulo título "
    "titre nombre",
    "text": "text description body content abstract summary desc product_description "
    "long_description short_description beschreibung descripcion descripción",
    "html": "html body_html page_html raw_html content_html description_html",
    "category_id": "category_id cat_id",
    "category_description": "category_description",
}
_KEYS = {role: [column_key(n) for n in names.split()] for role, names in USUAL_NAMES.items()}
_KNOWN = {key for keys in _KEYS.values() for key in keys}
_LEVEL = re.compile(r"(?:category|cat)?(?:level|lvl|tier|category|cat|l)(\d{1,2})(?:name)?")
_SUBCATEGORY = re.compile(r"((?:sub)+)category(\d?)")
_TOP_LEVELS = ("category", "maincategory", "topcategory", "parentcategory")
# The columns of an adjacency list.
_NODE_IDS = ("id", "categoryid", "catid", "termid", "entityid")
_NODE_NAMES = ("name", "categoryname")
_PARENT_IDS = ("parentid", "parentcategoryid", "parent")
_ABOUT_NODES = re.compile(
    r"(category)?description|slug|path|level|depth|position|lft|rgt|\w*(order|count|active)"
    r"|(created|updated)(at)?|image|url(key|path)?"
)


@dataclass(frozen=True)
class Columns:
    """The columns with each role. `category` is one column of paths, or one for each level."""

    category: tuple[str, ...] = ()
    id: str | None = None
    url: str | None = None
    title: str | None = None
    text: tuple[str, ...] = ()
    html: str | None = None
    category_id: str | None = None
    category_description: str | None = None
    parent: str | None = None  # the `category_id` above, where `category` is only a name
    status: str | None = None  # only in a merged catalog that catint wrote

    @property
    def has_documents(self) -> bool:
        return any((self.id, self.url, self.title, self.text, self.html))


def choose_columns(names: Sequence[str], request: Request, catalog: str) -> Columns:
    options = request.options
    if len(names) > limits.COLUMNS:
        raise CatintError(f"{catalog} has more than {limits.COLUMNS:,} columns.")
    listing = ", ".join(map(repr, names[:30])) or "none"
    by_key = {column_key(name): name for name in reversed(names)}
    taken = {column_key(name) for name in _named(options)}

    def find(role: str, name: str) -> str:
        found = name if name in names else by_key.get(column_key(name))
        if found is None:
            raise CatintError(
                f"{catalog} has no column {name!r} ({request.flag(role)}). It has: {listing}."
            )
        return found

    def pick(role: str, given: Sequence[str | None] = ()) -> tuple[str, ...]:
        if any(given):
            return tuple(find(role, name) for name in given if name and name != "none")
        return tuple(by_key[key] for key in _KEYS[role] if key in by_key and key not in taken)

    def one(role: str, given: str | None = None) -> str | None:
        return next(iter(pick(role, [given])), None)

    category = pick("category", [options.category])[:1]
    if options.levels:
        category = pick("levels", options.levels)
    elif not options.category:
        category = _level_columns(by_key, category)
    columns = Columns(
        category=category,
        id=one("id", options.id),
        url=one("url", options.url),
        title=one("title", options.title),
        text=pick("text", options.text),
        html=one("html", options.html),
        category_id=one("category_id"),
        category_description=one("category_description"),
        status="status" if {"origin", "status"} <= set(names) else None,
    )
    adjacency = _adjacency_list(by_key, columns, request.side)
    if adjacency and taken <= {column_key(options.category or "")}:
        return adjacency
    if not category and (request.side == "destination" or not columns.has_documents):
        raise CatintError(
            f"{catalog} has no category column. It has: {listing}. "
            f"Name one with {request.flag('category')}, or several with {request.flag('levels')}. "
            f"For a list of paths with no header, give {request.flag('format')} taxonomy."
        )
    if _is_iab_like(by_key) and not (options.id or options.title or columns.text):
        return Columns(category, category_id=by_key["uniqueid"])
    return columns


def category_column(names: Sequence[str], options: ReadOptions) -> str | None:
    """The column of paths among these, if there is one."""
    by_key = {column_key(name): name for name in reversed(names)}
    keys = [column_key(options.category)] if options.category else _KEYS["category"]
    return next((by_key[key] for key in keys if key in by_key), None)


def header_score(cells: Sequence[str], options: ReadOptions) -> int:
    """How many different cells of a row are the names of columns that we look for."""
    known = _KNOWN | {column_key(name) for name in _named(options)}
    keys = {column_key(cell) for cell in cells if len(cell) < 200}
    return sum(key in known or bool(_LEVEL.fullmatch(key)) for key in keys)


def is_level(name: str) -> bool:
    return bool(_LEVEL.fullmatch(column_key(name)))


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """The first row that names the most known columns, else the first that is not blank."""
    ranks = [(header_score(row, options), any(map(str.strip, row))) for row in rows]
    return ranks.index(max(ranks))


def distinct_names(cells: Sequence[str]) -> list[str]:
    """A header's cells as column names: trimmed, none empty and no two alike."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _named(options: ReadOptions) -> list[str]:
    single = (options.category, options.id, options.url, options.title, options.html)
    return [name for name in (*single, *options.levels, *options.text) if name]


def _level_columns(by_key: dict[str, str], paths: tuple[str, ...]) -> tuple[str, ...]:
    """`Category` with `Subcategory`, or `Level 1`, `Level 2`... where no column has paths."""
    below = sorted(
        (m[1], m[2], name) for k, name in by_key.items() if (m := _SUBCATEGORY.fullmatch(k))
    )
    top = [by_key[key] for key in _TOP_LEVELS if key in by_key]
    if top and below:
        return (top[0], *(name for *_, name in below))
    numbered = sorted((int(m[1]), name) for k, name in by_key.items() if (m := _LEVEL.fullmatch(k)))
    plainly_paths = paths and column_key(paths[0]) in ("category", "categorypath", "path")
    if numbered and not plainly_paths and (len(numbered) > 1 or not paths):
        return tuple(name for _, name in numbered)
    return paths


def _adjacency_list(by_key: dict[str, str], usual: Columns, side: str) -> Columns | None:
    """Categories that name their parents, unless a column shows products with variants."""
    key, name, parent = (
        next((by_key[key] for key in keys if key in by_key), None)
        for keys in (_NODE_IDS, _NODE_NAMES, _PARENT_IDS)
    )
    if not name and key and column_key(key) in _KEYS["category_id"]:
        name = by_key.get("category")
    if not (key and name and parent):
        return None
    # Magento's `path` is of ids, not names.
    no_paths = usual.category in ((), (name,)) or (
        "entityid" in by_key and usual.category == (by_key.get("path"),)
    )
    of_products = usual.title not in (None, name) or any(
        "price" in own or (own in (*_KEYS["id"], *_KEYS["category_id"]) and column != key)
        for own, column in by_key.items()
    )
    # A source's documents need no category, so there any unusual column shows documents.
    unusual = any(
        column not in (key, name, parent) and not _ABOUT_NODES.fullmatch(own)
        for own, column in by_key.items()
    )
    if of_products or not no_paths or (unusual and side == "source"):
        return None
    description = usual.category_description or by_key.get("description")
    return Columns((name,), category_id=key, category_description=description, parent=parent)


def _is_iab_like(by_key: dict[str, str]) -> bool:
    """The IAB's taxonomies list categories, though their columns look like those of documents."""
    return {"uniqueid", "name", "tier1"} <= by_key.keys() and bool(
        {"parent", "parentid"} & by_key.keys()
    )
