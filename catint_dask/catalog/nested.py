"""Categories that come as lists or objects, as JSON and Parquet allow, or between commas."""

import json
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.catalog.columns import category_column
from catint_dask.catalog.options import Request
from catint_dask.catalog.records import as_text, cell_text, column_key

_NAMING_KEYS = ("path", "fullname", "fullpath", "name", "title", "label")
_NESTED = r'^(\[[\[{"]|\[\]$|\{")'
_WOOCOMMERCE = {"categories", "regularprice", "published"}  # columns that mark its export


def unnest_categories(table: pa.Table, request: Request) -> pa.Table:
    """Spell nested categories as paths. A record with several becomes a row for each."""
    name = category_column(table.column_names, request.options)
    if name is None:
        return table
    cells = as_text(table[name])
    commas = request.options.lists == "categories" or (
        request.options.lists == "auto" and set(map(column_key, table.column_names)) >= _WOOCOMMERCE
    )
    if not commas and not pc.any(pc.match_substring_regex(cells, _NESTED)).as_py():
        return table
    encoded = pc.dictionary_encode(cells.fill_null(""))
    distinct = [
        _between_commas(cell) if commas and not re.match(_NESTED, cell) else _paths(cell, request)
        for cell in encoded.dictionary.to_pylist()
    ]
    paths = pa.array(distinct, pa.large_list(pa.large_string())).take(encoded.indices)
    rows = np.repeat(np.arange(len(table)), pc.list_value_length(paths).to_numpy())
    return table.take(rows).set_column(table.column_names.index(name), name, paths.flatten())


def _between_commas(cell: str) -> list[str]:
    """As WooCommerce writes them: a comma inside a name has a backslash before it."""
    paths = [path.replace("\\,", ",").strip() for path in re.split(r"(?<!\\),", cell)]
    return list(filter(None, paths)) or [""]


def _paths(cell: str, request: Request) -> list[str]:
    try:
        value = json.loads(cell) if cell.startswith(("[", "{")) else cell
    except (ValueError, RecursionError):
        return [cell]
    if not isinstance(value, list):
        return [_name(value)]
    joiner = request.options.separator or " > "
    names = [
        joiner.join(map(_name, item)) if isinstance(item, list) else _name(item) for item in value
    ]
    several = request.options.lists == "categories"
    if request.options.lists == "auto":
        several = any(joiner.strip() in name for name in names) or list in map(type, value)
        note = (
            "A list of names was read as the levels of one path. If each name is a category of "
            f"its own, give {request.flag('lists')} categories."
        )
        if len(names) > 1 and not several and note not in request.notes:
            request.notes.append(note)
    return names if several and names else [joiner.join(names)]


def _name(value: Any) -> str:
    if isinstance(value, dict):
        by_key = {column_key(key): item for key, item in value.items()}
        value = next((by_key[key] for key in _NAMING_KEYS if by_key.get(key)), value)
    return (cell_text(value) or "").encode(errors="replace").decode()
