"""Write a pair of made-up directories and the right answers, a batch at a time."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from catint_dask.arrays import Array
from catint_dask.errors import CatintError
from catint_dask.madeup import trees
from catint_dask.madeup.words import common_words, concatenate, join, make_vocabulary
from catint_dask.storage import Folder

MIN_ENTRIES = 100
# Curlie has 2.7 million entries in 0.8 million categories.
_CATEGORIES_PER_ENTRY = 0.8 / 2.7
_SOURCE_PER_ENTRY = 0.7 / 2.7
_SHARED = 0.1  # of the source's entries
_MISFILED = 0.05  # of the source's entries
_TITLE_WORDS = 3
_TOPICAL = 0.55  # of an entry's words; the rest are common words
_OWN = 0.25  # of topical words; the rest come from anywhere on the way to the top
_STRAY = 0.08  # of topical words, which come from an unrelated subject
_BATCH_WORDS = 1_000_000

_HEAD = (
    "</title><meta charset='utf-8'><style>body{margin:0 auto;max-width:60em}</style>"
    "<script>var seen = [1, 2, 3].map(function (n) { return n < 2; });</script></head><body>"
    "<nav><ul><li><a href='/'>Home</a><li><a href='/contact'>Contact</a></ul></nav><main><h1>"
)


def write_pair(
    folder: Folder, entries: int, *, words: int = 20, html: bool = False, seed: int = 0
) -> None:
    """Write destination.parquet with this many entries, source.parquet and gold.parquet.

    The source has about a quarter as many. A tenth of those are in the destination too, with the
    same id and URL but other words; gold.parquet has the right category for each of the rest.
    An entry has about `words` words, as `title` and `text` or as a whole `html` page.
    """
    if entries < MIN_ENTRIES or words <= _TITLE_WORDS:
        raise CatintError(
            f"A made-up directory needs at least {MIN_ENTRIES} entries of {_TITLE_WORDS + 1} words."
        )
    random = np.random.default_rng(seed)
    vocabulary = make_vocabulary(int(100 * (entries * words) ** 0.5), random)
    subjects = trees.make_subjects(round(entries * _CATEGORIES_PER_ENTRY), len(vocabulary), random)
    labels = pc.utf8_capitalize(vocabulary)
    writer = _Writer(vocabulary, subjects, trees.lineages(subjects.parent), words, html, random)

    filed = _subjects_of_entries(subjects, entries, random)
    paths = trees.paths(subjects.parent, subjects.topics[:, 0], labels)
    writer.write(folder, "destination.parquet", np.arange(entries), filed, paths, filed)

    size = round(entries * _SOURCE_PER_ENTRY)
    like = random.choice(entries, size, replace=False)
    shared, truth = random.random(size) < _SHARED, filed[like]
    sites = np.where(shared, like, entries + np.arange(size))
    parent, names, holder = trees.second_view(subjects, truth, random)
    held = holder[np.where(random.random(size) < _MISFILED, random.permutation(truth), truth)]
    writer.write(folder, "source.parquet", sites, truth, trees.paths(parent, names, labels), held)

    gold = pa.table({"id": _ids(sites[~shared]), "category": paths.take(truth[~shared])})
    with folder.create("gold.parquet") as file:
        pq.write_table(gold, file)


def _subjects_of_entries(
    subjects: trees.Subjects, entries: int, random: np.random.Generator
) -> Array:
    """Every leaf has an entry. Most of the others go to a few large categories."""
    leaves = np.setdiff1d(np.arange(len(subjects)), subjects.parent)
    appeal = random.lognormal(0, 1.6, len(subjects))
    others = random.choice(len(subjects), entries - len(leaves), p=appeal / appeal.sum())
    return random.permutation(np.concatenate([leaves, others]))


def _ids(sites: Array) -> pa.Array:
    return concatenate("site-", pa.array(sites).cast(pa.large_string()))


@dataclass(frozen=True)
class _Writer:
    vocabulary: pa.Array
    subjects: trees.Subjects
    lineages: Array
    words: int
    html: bool
    random: np.random.Generator

    def write(
        self, folder: Folder, name: str, sites: Array, about: Array, paths: pa.Array, filed: Array
    ) -> None:
        step = max(_BATCH_WORDS // self.words, 1)
        batches = (slice(start, start + step) for start in range(0, len(sites), step))
        tables = (self._entries(sites[b], about[b], paths.take(filed[b])) for b in batches)
        first = next(tables)
        with folder.create(name) as file, pq.ParquetWriter(file, first.schema) as parquet:
            parquet.write_table(first)
            for table in tables:
                parquet.write_table(table)

    def _entries(self, sites: Array, about: Array, categories: pa.Array) -> pa.Table:
        ids = _ids(sites)
        columns = {"id": ids, "url": concatenate("https://", ids, ".example/")}
        title = pc.utf8_title(self._sentences(about, _TITLE_WORDS))
        text = pc.utf8_capitalize(self._sentences(about, self.words - _TITLE_WORDS))
        if not self.html:
            content = {"title": title, "text": concatenate(text, ".")}
        else:
            text = pc.replace_substring(text, " the ", ".</p>\n<p class='copy'>The ")
            text = pc.replace_substring(text, " and ", " <em>&amp;</em> ")
            start = concatenate("<!doctype html><html><head><title>", title, _HEAD, title)
            content = {"html": concatenate(start, "</h1><p>", text, ".</p></main></body></html>")}
        return pa.table({**columns, "category": categories, **content})

    def _sentences(self, about: Array, mean_length: int) -> pa.Array:
        random = self.random
        lengths = 1 + random.negative_binomial(6, 6 / (5 + mean_length), len(about))
        picks = common_words(len(self.vocabulary), int(lengths.sum()), random)
        topical = np.flatnonzero(random.random(len(picks)) < _TOPICAL)
        count = len(topical)
        entry = np.repeat(np.arange(len(about)), lengths)[topical]
        lineage = self.lineages[about]
        steps = random.integers((lineage >= 0).sum(axis=1)[entry]) * (random.random(count) > _OWN)
        stray = random.integers(len(self.subjects), size=count)
        subject = np.where(random.random(count) < _STRAY, stray, lineage[entry, steps])
        which = (trees.TOPIC_WORDS * random.random(count) ** 2).astype(np.int64)
        picks[topical] = self.subjects.topics[subject, which]
        return join(self.vocabulary, picks, lengths, " ")
