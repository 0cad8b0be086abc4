"""Words' hypernyms, from WordNet or from a user's own list of broader terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from catint_dask.arrays import Array, ragged, whole
from catint_dask.errors import CatintError

BUILTIN = Path(__file__).parent / "data" / "wordnet.parquet"
MAX_CHAIN = 100  # WordNet's longest has 19 steps


@dataclass(frozen=True)
class HypernymGraph:
    """Nodes that point to broader ones. It may have cycles and repeated ancestors."""

    table: pa.Table

    SCHEMA = pa.schema(
        {
            "word": pa.string(),  # what finds this node, or null
            "names": pa.list_(pa.string()),  # what it is called when it is a hypernym
            "broader": pa.list_(pa.int32()),
        }
    )

    @classmethod
    def of_nodes(cls, nodes: list[tuple[str | None, list[str], list[int]]]) -> "HypernymGraph":
        columns = [[node[field] for node in nodes] for field in range(len(cls.SCHEMA))]
        return cls(pa.table(columns, schema=cls.SCHEMA))

    @classmethod
    def builtin(cls) -> "HypernymGraph":
        """WordNet 3.0, with every inflected form that NLTK would find."""
        import pyarrow.parquet as pq

        return cls(pq.ParquetFile(BUILTIN).read())

    @classmethod
    def of_wordnet(cls, folder: Path | None, words: Iterable[str]) -> "HypernymGraph":
        """As much of a WordNet folder, or of NLTK's copy, as these words need."""
        from catint_dask.expansion.wordnet import open_wordnet, wordnet_nodes

        with open_wordnet(folder) as reader:
            return cls.of_nodes(wordnet_nodes(reader, words))

    @classmethod
    def of_pairs(cls, pairs: Iterable[tuple[str, str]]) -> "HypernymGraph":
        """From pairs of term and broader term, in any case."""
        above: dict[str, list[str]] = {}
        for pair in pairs:
            term, broader = (" ".join(text.lower().split()) for text in pair)
            above.setdefault(term, []).append(broader)
            above.setdefault(broader, [])
        numbers = {term: number for number, term in enumerate(above)}
        return cls.of_nodes([(term, [term], [numbers[b] for b in above[term]]) for term in above])

    @property
    def words(self) -> pa.Array:
        return whole(self.table["word"])

    def find(self, words: pa.Array) -> Array:
        """Each word's node, or -1."""
        nodes = pc.index_in(words.cast(pa.string()), value_set=self.words)
        return np.array(nodes.fill_null(-1))

    def hypernyms(self, nodes: Array) -> tuple[sparse.csr_array, pa.Array]:
        """Ones for every name above each node, however far, as nodes x names; and those names."""
        size = len(self.table)
        step = _ones(*ragged(self.table["broader"]), size)
        known = nodes >= 0
        start = _ones(np.concatenate([[0], np.cumsum(known)]), nodes[known], size)
        seen = frontier = start
        for _ in range(MAX_CHAIN + 1):
            frontier = (frontier @ step) > seen
            if not frontier.nnz:
                break
            seen = seen + frontier
        else:
            raise CatintError(f"A chain of broader terms has more than {MAX_CHAIN} steps.")
        lists = whole(self.table["names"])
        names = lists.flatten().dictionary_encode()
        called = _ones(lists.offsets.to_numpy(), names.indices.to_numpy(), len(names.dictionary))
        found = (seen > start) @ called
        used = np.unique(found.indices)
        return found[:, used].astype(np.int32), names.dictionary.take(used)


def _ones(offsets: Array, columns: Array, width: int) -> sparse.csr_array:
    values = np.ones(len(columns), bool)
    return sparse.csr_array((values, columns, offsets), (len(offsets) - 1, width), copy=True)
