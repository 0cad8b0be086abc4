"""Category paths as people write them, and the tree that they span."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catint_dask.arrays import Array, as_lists, offsets_of, whole
from catint_dask.catalog import limits
from catint_dask.catalog.records import TEXT, as_text, is_true, rewrite, strings, text
from catint_dask.catalog.tree import ROOT, Tree
from catint_dask.errors import CatintError

LEVELS = "\x1f"  # joins levels that came apart, so that their names may hold any separator
_TYPEWRITER = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u200b\ufeff")
_OTHER_SEPARATORS = "\uff1e\u203a\xbb/"  # the full-width `>`, and those of breadcrumbs
_SLICE = 100_000


@dataclass(frozen=True)
class Spelling:
    """How a catalog writes its paths."""

    separator: str  # what they are split at; LEVELS if that is nothing a person types
    joiner: str  # the separator with the spaces that it usually has
    prefix: str = ""  # as in /Arts/Music


def paths_of(table: pa.Table, columns: tuple[str, ...]) -> pa.Array:
    """Each row's path as one string, from a column of paths or from level columns."""
    if not columns:
        return pa.nulls(len(table), TEXT)
    if len(columns) > 1:
        levels = [as_text(table[name]).fill_null("") for name in columns]
        return pc.binary_join_element_wise(*levels, text(LEVELS))
    return as_text(table[columns[0]])


def find_spelling(paths: pa.Array, separator: str | None = None) -> Spelling:
    """The spelling of these distinct paths. `separator` is the user's, or "none"."""
    if separator is None:
        separator = _usual_separator(paths)
    if separator in ("none", LEVELS):
        return Spelling(LEVELS, " > ")
    separator = separator.strip() or separator
    nested = paths.filter(pc.match_substring(paths, separator))
    sample = nested.take(np.arange(0, len(nested), len(nested) // 2000 + 1)).to_pylist()
    spaced = re.compile(rf"(?<=\S) ?{re.escape(separator)} ?(?=\S)")
    joiners = Counter(joiner for path in sample for joiner in spaced.findall(path))
    usual = " > " if separator == ">" else separator
    joiner = max([usual, *sorted(joiners)], key=joiners.__getitem__)
    rooted = separator == "/" and pc.all(pc.starts_with(paths, "/")).as_py()
    return Spelling(separator, joiner, "/" if rooted else "")


def _usual_separator(paths: pa.Array) -> str:
    if is_true(pc.match_substring(paths, LEVELS)).any():
        return LEVELS
    arrows, slashes = (is_true(pc.match_substring(paths, mark)) for mark in ">/")
    if arrows.any() and not (slashes.mean() > 0.9 and arrows.mean() < 0.1):
        return ">"
    return next((mark for mark in _OTHER_SEPARATORS if _is_used_throughout(paths, mark)), ">")


def _is_used_throughout(paths: pa.Array, mark: str) -> bool:
    """A file that uses a mark throughout still has none in its top-level paths."""
    marked = is_true(pc.match_substring(paths, mark))
    tops = pc.list_element(pc.split_pattern(paths.filter(marked), mark, max_splits=1), 0)
    explained = marked | is_true(pc.is_in(paths, pc.unique(pc.utf8_rtrim_whitespace(tops))))
    return bool(2 * explained.sum() > len(paths))


def split_paths(paths: pa.Array, separator: str) -> pa.Array:
    """Each path's names: composed, trimmed, and with no empty one."""
    paths = paths.fill_null("")
    paths = rewrite(paths, ~is_true(pc.string_is_ascii(paths)), _composed)
    parts = pc.split_pattern(pc.replace_substring(paths, separator, LEVELS), LEVELS)
    names = pc.utf8_trim_whitespace(parts.flatten())
    named = is_true(pc.greater(pc.binary_length(names), 0))
    return as_lists(offsets_of(named)[parts.offsets.to_numpy()], names.filter(named))


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def name_keys(names: pa.Array) -> pa.Array:
    """Names that differ only in their spaces, or in the shape of a quote or a dash, are one."""
    names = rewrite(names, ~is_true(pc.string_is_ascii(names)), lambda n: n.translate(_TYPEWRITER))
    return pc.binary_join(pc.utf8_split_whitespace(names).cast(pa.large_list(TEXT)), text(" "))


def build_tree(paths: pa.Array, spelling: Spelling) -> tuple[Tree, Array]:
    """The tree of these paths and their ancestors, and each path's category (ROOT if blank)."""
    offsets, codes, spellings = _encode(paths, spelling.separator)
    lengths = np.diff(offsets)
    _check_limits(paths, lengths)
    node = np.zeros(len(paths), np.int64)  # numbered level by level, siblings in order of name
    parents, names, spelt = [np.array([-1])], [strings([""])], [strings([""])]
    starts = [0, 1]
    for depth in range(int(lengths.max(initial=0))):
        rows = np.flatnonzero(lengths > depth)
        pairs = node[rows] * len(spellings) + codes[offsets[rows] + depth]
        distinct, inverse = np.unique(pairs, return_inverse=True)
        node[rows] = starts[-1] + inverse
        parents.append(distinct // len(spellings))
        names.append(spellings.take(distinct % len(spellings)))
        above = spelt[-1].take(parents[-1] - starts[-2])
        joiner = spelling.joiner if depth else spelling.prefix
        spelt.append(pc.binary_join_element_wise(above, names[-1], text(joiner)))
        starts.append(starts[-1] + len(distinct))
    parent = np.concatenate(parents)
    number, size = _depth_first(parent, starts)
    columns = {
        "parent": np.where(parent < 0, -1, number[parent]),
        "end": number + size,
        "depth": np.repeat(np.arange(len(parents)), np.diff(starts)),
        "name": pa.concat_arrays(names),
        "path": pa.concat_arrays(spelt),
        "description": pa.nulls(len(parent), TEXT),
        "category_id": pa.nulls(len(parent), TEXT),
        "documents": np.zeros(len(parent), np.int32),
    }
    table = pa.table(columns).cast(Tree.SCHEMA).take(np.argsort(number))
    return Tree(table), number[node].astype(np.int32)


def _encode(paths: pa.Array, separator: str) -> tuple[Array, Array, pa.Array]:
    """Paths as runs of name codes, which sort as the names do, and each code's spelling."""
    lengths, encoded = [], []
    for start in range(0, len(paths) or 1, _SLICE):
        lists = split_paths(paths.slice(start, _SLICE), separator)
        lengths.append(pc.list_value_length(lists).to_numpy())
        encoded.append(pc.dictionary_encode(lists.flatten()))
    unified = pa.chunked_array(encoded).combine_chunks()
    names = unified.dictionary
    variants = pa.table({"key": name_keys(names), "size": pc.binary_length(names), "name": names})
    order = pc.sort_indices(variants, [(name, "ascending") for name in variants.column_names])
    ranks = pc.dictionary_encode(whole(variants["key"]).take(order)).indices.to_numpy()
    code = np.empty(len(names), np.int32)
    code[order.to_numpy()] = ranks
    plainest = order.take(np.unique(ranks, return_index=True)[1])
    return (
        offsets_of(np.concatenate(lengths)),
        code[unified.indices.to_numpy()],
        names.take(plainest),
    )


def _check_limits(paths: pa.Array, depths: Array) -> None:
    sizes = pc.binary_length(paths).fill_null(0).to_numpy()
    for row in np.flatnonzero((depths > limits.PATH_DEPTH) | (sizes > limits.PATH_BYTES))[:1]:
        raise CatintError(
            f"The category {paths[row].as_py()[:80]!r}... is past the limit of "
            f"{limits.PATH_DEPTH} levels or {limits.PATH_BYTES:,} bytes."
        )


def _depth_first(parent: Array, starts: list[int]) -> tuple[Array, Array]:
    """The depth-first number and the subtree size of nodes that are listed level by level."""
    levels = [slice(*bounds) for bounds in pairwise(starts[1:])]
    size = np.ones(len(parent), np.int64)
    for level in reversed(levels):
        np.add.at(size, parent[level], size[level].copy())
    number = np.zeros(len(parent), np.int64)
    for level in levels:
        before = offsets_of(size[level])[:-1]
        first_sibling = np.searchsorted(parent[level], parent[level])
        number[level] = number[parent[level]] + 1 + before - before[first_sibling]
    return number, size


def find_categories(tree: Tree, paths: pa.Array | pa.ChunkedArray) -> Array:
    """The category that each path names, or -1.

    The tree's own spelling is tried first. Then `>` and `/` count as the same, and case, spaces
    and underscores do not count, as long as that leaves one category.
    """
    paths = whole(paths).cast(TEXT)
    found = np.array(pc.index_in(paths, tree.paths).fill_null(-1).to_numpy())
    missing = np.flatnonzero(found < 0)
    if len(missing):
        keys = _loose_keys(tree.paths)
        codes = pc.dictionary_encode(keys).indices.to_numpy()
        alone = np.bincount(codes)[codes] == 1
        loose = pc.index_in(_loose_keys(paths.take(missing)), keys).fill_null(ROOT).to_numpy()
        found[missing] = np.where(alone[loose], loose, -1)
    return np.where(found == ROOT, -1, found).astype(np.int32)


def _loose_keys(paths: pa.Array) -> pa.Array:
    plain = pc.utf8_lower(pc.replace_substring(pc.replace_substring(paths, "/", ">"), "_", " "))
    return name_keys(pc.binary_join(split_paths(plain, ">"), text(">")))
