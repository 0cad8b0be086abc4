"""The stages that give each category its keywords (eq. 3.11) and their hypernyms (eq. 3.12)."""

from functools import partial

import numpy as np
import pyarrow as pa
from dask.delayed import delayed
from scipy import sparse

from catint_dask.arrays import owners, whole
from catint_dask.expansion.keywords import hypernym_weights, pick_keywords
from catint_dask.expansion.sources import look_up, source_state
from catint_dask.matrices import from_pairs, pack, unpack
from catint_dask.pipeline.contingency import contingency
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.terms import Terms
from catint_dask.settings import ModelSettings
from catint_dask.storage import Folder


def find_keywords(run: Run, terms: Terms, count: int = 5) -> Stage:
    """Write `keywords.arrow`: each category's `count` best terms, by category, best first."""

    def build(folder: Folder) -> Facts:
        counts = contingency(run, terms, folder / "counts")
        chunks = counts.to_delayed()[:, 0]
        firsts = np.cumsum([0, *counts.chunks[0]])
        picks = [
            delayed(_keywords_of_chunk)(chunk, chunks[0], int(first), count)
            for chunk, first in zip(chunks, firsts, strict=False)
        ]
        keywords = pa.concat_tables(run.compute(*picks))
        folder.write_table("keywords.arrow", keywords)
        folder.remove("counts")
        return {"keywords": len(keywords)}

    return run.stage("pick keywords", [terms.catalog.stage.key, terms.stage.key, count], build)


def expand_keywords(run: Run, terms: Terms, settings: ModelSettings) -> Stage:
    """Write `hypernyms.arrow`: `category`, `word` and `weight`, which sums to 1 in a category."""
    state = source_state(settings.hypernyms)
    keywords = find_keywords(run, terms, settings.keywords)

    def build(folder: Folder) -> Facts:
        # Words are looked up here, once each, so that workers need no copy of the source.
        used = np.unique(keywords.folder.read_table("keywords.arrow")["term"])
        words = whole(terms.vocabulary()["word"]).take(used)
        above, names = look_up(settings.hypernyms, words, terms.analyzer)
        folder.write_arrays("above", {"terms": used, **pack("above", above)})
        folder.write_table("names.arrow", pa.table({"name": names.cast(pa.large_string())}))
        run.map(partial(_weigh_hypernyms, keywords), [folder])
        return {"words": len(used), "found": int(np.count_nonzero(np.diff(above.indptr)))}

    return run.stage("hypernyms", [keywords.key, state], build)


def _keywords_of_chunk(
    chunk: sparse.csr_array, root: sparse.csr_array, first: int, count: int
) -> pa.Table:
    totals, sizes = root.toarray()[0], chunk[:, -1:].toarray()[:, 0]
    # The last column's term is in every document, so it correlates with nothing.
    keywords = pick_keywords(chunk, sizes, totals, totals[-1], count)
    return keywords.set_column(0, "category", [keywords["category"].to_numpy() + np.int32(first)])


def _weigh_hypernyms(keywords: Stage, folder: Folder) -> None:
    table, arrays = keywords.folder.read_table("keywords.arrow"), folder.read_arrays("above")
    categories, words = (
        table["category"].to_numpy(),
        np.searchsorted(arrays["terms"], table["term"]),
    )
    shape = (int(categories.max(initial=0)) + 1, len(arrays["terms"]))
    chosen = from_pairs(categories, words, np.ones(len(words)), shape)
    weights = hypernym_weights(chosen, unpack("above", arrays))
    names = whole(folder.read_table("names.arrow")["name"])
    columns = {
        "category": owners(weights.indptr),
        "word": pa.DictionaryArray.from_arrays(weights.indices.astype(np.int32, copy=False), names),
        "weight": weights.data.astype(np.float32),
    }
    folder.write_table("hypernyms.arrow", pa.table(columns))
