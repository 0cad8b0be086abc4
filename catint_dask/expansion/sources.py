"""The `hypernyms` setting: builtin, nltk, a WordNet folder, or a file of broader terms."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from catint_dask.catalog.side_files import read_plain_rows
from catint_dask.errors import CatintError
from catint_dask.expansion.hypernyms import HypernymGraph
from catint_dask.text.analyzer import Analyzer

_HEADERS = {"broader", "broader term", "broader_term", "hypernym"}


def source_state(source: str) -> list[tuple[str, int, int]]:
    """What changes when the source does: its files' names, sizes and times."""
    if source == "builtin":
        return []
    if source == "nltk":
        from catint_dask.expansion.wordnet import nltk_copy

        return [(str(nltk_copy()), 0, 0)]
    path = _path_of(source)
    files = sorted([*path.glob("*.*"), *path.glob("dict/*.*")]) if path.is_dir() else [path]
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def look_up(source: str, words: pa.Array, analyzer: Analyzer) -> tuple[sparse.csr_array, pa.Array]:
    """The hypernyms of some written words, as ones in words x names; and those names."""
    if source == "builtin":
        graph = HypernymGraph.builtin()
    elif source == "nltk":
        graph = HypernymGraph.of_wordnet(None, words.to_pylist())
    elif (path := _path_of(source)).is_dir():
        graph = HypernymGraph.of_wordnet(path, words.to_pylist())
    else:
        # WordNet knows its inflections. In a list that has only "dog", the stem finds "dogs".
        graph = HypernymGraph.of_pairs(_read_pairs(path))
        by_stem = pc.index_in(analyzer.stem(words), analyzer.stem(graph.words)).fill_null(-1)
        exact = graph.find(words)
        return graph.hypernyms(np.where(exact >= 0, exact, by_stem))
    return graph.hypernyms(graph.find(words))


def _path_of(source: str) -> Path:
    path = Path(source).expanduser()
    if not source or not path.exists():
        raise CatintError(
            f"hypernyms cannot be '{source}': give builtin, nltk, a WordNet folder, "
            "or a file of term and broader term."
        )
    return path.resolve()


def _read_pairs(path: Path) -> list[tuple[str, str]]:
    pairs = []
    for number, row in enumerate(read_plain_rows(path), 1):
        cells = [cell.strip() for cell in row if cell.strip()]
        if not cells or cells[0].startswith("#"):
            continue
        if len(cells) != 2:
            raise CatintError(f"{path}, row {number}: expected a term and one broader term.")
        pairs.append((cells[0], cells[1]))
    if pairs and pairs[0][1].lower() in _HEADERS:
        del pairs[0]
    if not pairs:
        raise CatintError(f"{path} has no rows of term and broader term.")
    return pairs
