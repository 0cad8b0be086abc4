"""The stages that put a catalog into a term space, so that eq. 3.13 can be applied to it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from catint_dask.arrays import Array, ragged, share_of, whole
from catint_dask.expansion.mixing import Expansion
from catint_dask.matrices import empty, from_pairs, membership, pack, unit_rows, unpack
from catint_dask.pipeline.run import URGENT, Facts, Run, Stage, prioritised
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.tasks import compute, task
from catint_dask.pipeline.terms import (
    Counted,
    Terms,
    count_terms,
    read_share,
    read_vocabulary,
    space_of,
    write_share,
)
from catint_dask.settings import ModelSettings
from catint_dask.storage import Folder
from catint_dask.text.analyzer import Analyzer, Counts
from catint_dask.text.vocabulary import vocabulary_of
from catint_dask.text.weights import Space


@dataclass(frozen=True)
class TermSpace:
    """A catalog's own terms and hypernyms as the space, with its labels and hypernyms in it."""

    stage: Stage

    @property
    def analyzer(self) -> Analyzer:
        return Analyzer(self.stage.facts["language"], self.stage.facts["stemmer"])

    def vocabulary(self) -> pa.Table:
        """A row for each term id: `hash`, `stem`, `word`, `documents`."""
        return read_vocabulary(self.stage)

    def space(self) -> Space:
        facts = self.stage.facts
        return space_of(
            self.stage.folder.read_table("space.arrow"), facts["documents"], facts["weighting"]
        )

    def expansion(self) -> Expansion:
        return read_expansion(self.stage.folder)


@dataclass(frozen=True)
class Vectors:
    """A catalog's documents in a term space, which may be another catalog's."""

    counted: Counted
    terms: TermSpace
    expanded: Stage

    def expansion(self) -> Expansion:
        return read_expansion(self.expanded.folder)

    def text(self, part: int) -> csr_array:
        """`F` for each document of a part."""
        return self.terms.space().weigh(self.counted.documents(part))

    def membership(self, part: int) -> csr_array:
        """Documents x this catalog's categories; a row sums to 1, or is empty."""
        categories = self.counted.catalog.documents(part, ["categories"])["categories"]
        return membership(*ragged(categories), len(self.counted.catalog.tree()))

    def mixed(self, part: int, lambda_: float, alpha: float) -> csr_array:
        """Eq. 3.13 for each document of a part."""
        return self.expansion().expand(self.text(part), self.membership(part), lambda_, alpha)


def own_vectors(run: Run, catalog: Catalog, settings: ModelSettings) -> Vectors:
    """A catalog in the space of its own terms."""
    terms = count_terms(run, catalog, settings)
    hypernyms = _hypernyms(run, terms, settings)

    def build(folder: Folder) -> Facts:
        shares = terms.stage.facts["shares"]
        more = hypernyms and task(_hypernym_terms, terms.analyzer, hypernyms)
        pieces = [task(_extend_share, terms.stage, more, folder, share) for share in range(shares)]
        write = task(_write_space, terms, hypernyms, settings.weighting, folder, pieces)
        return {
            "terms": compute(run, write)[0],
            "shares": shares,
            "documents": terms.counted.stage.facts["texts"],
            "weighting": settings.weighting,
            "language": terms.analyzer.language,
            "stemmer": terms.analyzer.stemmer,
        }

    stage = run.stage("term space", [terms.stage.key, hypernyms and hypernyms.key], build)
    return Vectors(terms.counted, TermSpace(stage), stage)


def vectors_in(run: Run, counted: Counted, terms: TermSpace, settings: ModelSettings) -> Vectors:
    """A counted catalog in another's space. Its labels and hypernyms come from its own tree."""
    hypernyms = None
    if settings.alpha > 0:
        same_language = settings.model_copy(update={"language": terms.analyzer.language})
        hypernyms = _hypernyms(run, count_terms(run, counted.catalog, same_language), settings)

    def write(folder: Folder) -> None:
        _write_expansion(counted, hypernyms, terms.analyzer, terms.space(), folder)

    @prioritised(URGENT)  # all of placing waits for this one task
    def build(folder: Folder) -> Facts:
        run.map(write, [folder])
        return {}

    inputs = [counted.stage.key, terms.stage.key, hypernyms and hypernyms.key]
    return Vectors(counted, terms, run.stage("source labels", inputs, build))


def read_expansion(folder: Folder) -> Expansion:
    arrays = folder.read_arrays("expansion")
    tables = unpack("labels", arrays), unpack("hypernyms", arrays)
    return Expansion(arrays["parent"], *tables, int(arrays["norm"][0]))


def _hypernyms(run: Run, terms: Terms, settings: ModelSettings) -> Stage | None:
    if settings.alpha == 0:
        return None
    from catint_dask.pipeline.keywords import expand_keywords  # brings in dask.array

    return expand_keywords(run, terms, settings)


def _hypernym_terms(analyzer: Analyzer, hypernyms: Stage) -> pa.Table:
    found = vocabulary_of(analyzer.count([_hypernym_table(hypernyms)[0]])[1])
    return found.set_column(3, "documents", pa.array(np.zeros(len(found), np.int64)))


def _extend_share(own: Stage, more: pa.Table | None, folder: Folder, share: int) -> pa.Table:
    """Add `more` terms to a share of the vocabulary. Returns what weighing needs of it."""
    vocabulary = read_share(own, share)
    if more is not None:
        hashes = more["hash"].to_numpy()
        is_new = ~np.isin(hashes, vocabulary["hash"].to_numpy())
        more = more.filter(is_new & (share_of(hashes, own.facts["shares"]) == share))
        vocabulary = pa.concat_tables([vocabulary, more]).sort_by("hash")
    write_share(folder, share, vocabulary)
    return pa.table(
        {"hash": vocabulary["hash"], "documents": vocabulary["documents"].cast("int32")}
    )


def _write_space(
    terms: Terms, hypernyms: Stage | None, weighting: str, folder: Folder, shares: list[pa.Table]
) -> int:
    vocabulary = pa.concat_tables(shares).combine_chunks()
    folder.write_table("space.arrow", vocabulary)
    space = space_of(vocabulary, terms.counted.stage.facts["texts"], weighting)
    _write_expansion(terms.counted, hypernyms, terms.analyzer, space, folder)
    return len(vocabulary)


def _hypernym_table(hypernyms: Stage) -> tuple[pa.Array, Array, Array, Array]:
    """The distinct hypernyms, and each entry's category, hypernym and weight."""
    table = hypernyms.folder.read_table("hypernyms.arrow")
    words = whole(table["word"])
    category, weight = table["category"].to_numpy(), table["weight"].to_numpy()
    return words.dictionary, category, words.indices.to_numpy(), weight


def _write_expansion(
    counted: Counted, hypernyms: Stage | None, analyzer: Analyzer, space: Space, folder: Folder
) -> None:
    parent = counted.catalog.tree().parent
    broader = empty(len(parent), len(space.hashes))
    if hypernyms:
        words, *entries = _hypernym_table(hypernyms)
        counts: Counts = analyzer.count([words])[0]
        # The words of a phrase share its weight.
        phrases = space.renumber(unit_rows(counts.matrix, 1), space.ids(counts.hashes))
        broader = (
            from_pairs(entries[0], entries[1], entries[2], (len(parent), len(words))) @ phrases
        )
    tables = pack("labels", space.weigh(counted.labels())) | pack("hypernyms", broader)
    folder.write_arrays("expansion", {"parent": parent, "norm": np.array([space.norm]), **tables})
