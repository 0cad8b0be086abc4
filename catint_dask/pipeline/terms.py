"""The stages that turn a catalog's text into counts of terms, and merge its vocabulary."""

import math
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from catint_dask.arrays import share_of, whole
from catint_dask.catalog.tree import Tree
from catint_dask.expansion.labels import thesaurus_texts
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.stored import Catalog
from catint_dask.settings import ModelSettings
from catint_dask.storage import Folder
from catint_dask.text.analyzer import Analyzer, Counts, language_of
from catint_dask.text.languages import language_named
from catint_dask.text.vocabulary import merge_forms, vocabulary_of
from catint_dask.text.weights import Space

_LANGUAGE_SAMPLE = 500
_LABELS = -1  # the batch of the tree's labels, beside the parts of documents
_PARTS_PER_SHARE = 2


@dataclass(frozen=True)
class Counted:
    """A catalog's documents and labels as counts. Each batch numbers its terms for itself."""

    catalog: Catalog
    stage: Stage

    def documents(self, part: int) -> Counts:
        return Counts.from_arrays(self.stage.folder.read_arrays(f"counts-{part}"))

    def labels(self) -> Counts:
        return self.documents(_LABELS)


@dataclass(frozen=True)
class Terms:
    """A counted catalog with its vocabulary, in whose frequencies a label is a document too."""

    counted: Counted
    stage: Stage
    analyzer: Analyzer

    @property
    def catalog(self) -> Catalog:
        return self.counted.catalog

    def vocabulary(self) -> pa.Table:
        return read_vocabulary(self.stage)

    def counts(self, part: int) -> csr_array:
        """Documents x the vocabulary's terms."""
        space = space_of(self.vocabulary(), self.catalog.size, "frequency")
        counts = self.counted.documents(part)
        return space.renumber(counts.matrix, space.ids(counts.hashes))


def read_vocabulary(stage: Stage) -> pa.Table:
    """It is kept in shares, each a range of the terms' hashes."""
    return pa.concat_tables(read_share(stage, share) for share in range(stage.facts["shares"]))


def read_share(stage: Stage, share: int) -> pa.Table:
    return stage.folder.read_table(f"vocabulary-{share}.arrow")


def write_share(folder: Folder, share: int, vocabulary: pa.Table) -> None:
    folder.write_table(f"vocabulary-{share}.arrow", vocabulary)


def space_of(vocabulary: pa.Table, documents: int, weighting: str) -> Space:
    hashes, frequencies = (vocabulary[name].to_numpy() for name in ("hash", "documents"))
    return Space(hashes, frequencies, documents, weighting)


def analyzer_for(run: Run, catalog: Catalog, settings: ModelSettings) -> Analyzer:
    if settings.language != "auto":
        return Analyzer(language_named(settings.language), settings.stemmer)

    def build(_: Folder) -> Facts:
        return {"language": run.map(_guess_language, [catalog])[0]}

    return Analyzer(
        run.stage("language", catalog.stage.key, build).facts["language"], settings.stemmer
    )


def count_words(
    run: Run, catalog: Catalog, analyzer: Analyzer, settings: ModelSettings, training: bool = False
) -> Counted:
    """For `training`, a document that an earlier run only guessed at counts as empty.

    The written forms are kept where they may be needed: for a vocabulary, or for hypernyms.
    """
    guesses = not training or "status" not in catalog.stage.facts["columns"]
    shares = math.ceil(len(catalog.parts) / _PARTS_PER_SHARE) * (training or settings.alpha > 0)

    def build(folder: Folder) -> Facts:
        count = partial(
            _count_terms, catalog, analyzer, settings.weighting, guesses, shares, folder
        )
        texts, entries = map(sum, zip(*run.map(count, [*catalog.parts, _LABELS]), strict=True))
        return {"texts": texts, "entries": entries, "shares": shares}

    inputs = [catalog.stage.key, *astuple(analyzer), settings.weighting, guesses, shares]
    return Counted(catalog, run.stage("count terms", inputs, build))


def count_terms(run: Run, catalog: Catalog, settings: ModelSettings) -> Terms:
    analyzer = analyzer_for(run, catalog, settings)
    counted = count_words(run, catalog, analyzer, settings, training=True)

    def build(folder: Folder) -> Facts:
        shares = counted.stage.facts["shares"]
        sizes = run.map(partial(_merge_share, counted, folder), range(shares))
        return {"terms": sum(sizes), "shares": shares}

    return Terms(counted, run.stage("vocabulary", counted.stage.key, build), analyzer)


def _guess_language(catalog: Catalog) -> str:
    sample = catalog.documents(0, ["title", "text"]).slice(0, _LANGUAGE_SAMPLE)
    names = catalog.tree().names
    texts = [*map(whole, sample.columns), names[:: 1 + len(names) // _LANGUAGE_SAMPLE]]
    return language_of(pa.concat_arrays(texts))


def _count_terms(
    catalog: Catalog,
    analyzer: Analyzer,
    weighting: str,
    guesses: bool,
    shares: int,
    folder: Folder,
    part: int,
) -> tuple[int, int]:
    """Returns how many texts have terms, and how many (text, term) pairs there are."""
    if part == _LABELS:
        fields, weights = _label_fields(catalog.tree(), weighting)
    else:
        documents = catalog.documents(part)
        fields, weights = document_fields(documents, weighting)
        if not guesses and pc.any(documents["guess"]).as_py():
            fields = [pc.if_else(documents["guess"], None, field) for field in fields]
    counts, forms = analyzer.count(fields, weights)
    folder.write_arrays(f"counts-{part}", counts.arrays())
    if shares:
        folder.write_buckets(
            f"forms-{part}", forms, share_of(forms["hash"].to_numpy(), shares), shares
        )
    return int(np.count_nonzero(np.diff(counts.matrix.indptr))), int(counts.matrix.nnz)


def document_fields(documents: pa.Table, weighting: str) -> tuple[list[pa.Array], list[float]]:
    """The paper counts a document's words plainly. TF-IDF counts its title twice, and its URL."""
    if weighting == "frequency":
        return [documents["title"], documents["text"]], [1, 1]
    address = pc.replace_substring_regex(
        documents["url"], r"^(\w+://)?(www\.)?", "", max_replacements=1
    )
    return [documents["title"], documents["text"], address], [2, 1, 1]


def _label_fields(tree: Tree, weighting: str) -> tuple[list[pa.Array], list[float]]:
    if weighting == "frequency":
        return [thesaurus_texts(tree)], [1]
    return [tree.names, tree.columns["description"]], [3, 1]


def _merge_share(counted: Counted, folder: Folder, share: int) -> int:
    names = [f"forms-{part}" for part in [*counted.catalog.parts, _LABELS]]
    forms = counted.stage.folder.read_bucket(names, share)
    vocabulary = vocabulary_of(merge_forms(forms, counted.stage.facts["shares"]))
    write_share(folder, share, vocabulary)
    return len(vocabulary)
