"""Situations that the built-in weights must handle, made from pairs of catalogs that share ids."""

import csv
import hashlib
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.placing.ranking import (
    candidates_of,
    pool_source,
    read_evidence,
    read_pooled,
)
from catint_dask.pipeline.placing.searching import match_labels, search_source
from catint_dask.pipeline.placing.stages import prepare
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.training import train_model
from catint_dask.settings import Settings
from catint_dask.storage import Folder

_MOST_TESTS = 3000
_MOST_UNRELATED = 4000


@dataclass(frozen=True)
class Scenario:
    name: str
    source: pa.Table
    destination: pa.Table
    answers: dict[str, set[str]]


@dataclass(frozen=True)
class Cases:
    """Test documents x candidates."""

    features: dict[str, np.ndarray]
    candidates: np.ndarray
    is_right: np.ndarray
    has_home: np.ndarray

    def save(self, file: Path) -> None:
        rest = {name: value for name, value in vars(self).items() if name != "features"}
        np.savez(file, **rest, **self.features)

    @classmethod
    def load(cls, file: Path) -> "Cases":
        arrays = dict(np.load(file))
        rest = [arrays.pop(name) for name in ("candidates", "is_right", "has_home")]
        return cls(arrays, *rest)


def related(folder: Path, pair: str) -> Iterator[Scenario]:
    source, destination = _read(folder, pair)
    answers = defaultdict(set)
    shared = destination.filter(pc.is_in(destination["id"], source["id"].combine_chunks()))
    for row in shared.select(["id", "category"]).to_pylist():
        answers[row["id"]].add(row["category"])

    def hiding(is_hidden) -> tuple[pa.Table, dict[str, set[str]]]:
        hidden = {id_: answer for id_, answer in answers.items() if is_hidden(_lot(id_))}
        is_test = pc.is_in(destination["id"], pa.array(list(hidden)))
        return destination.filter(pc.invert(is_test)), hidden

    cold, warm = hiding(lambda _: True), hiding(lambda lot: lot % 2)
    yield Scenario("cold", source, *cold)
    yield Scenario("warm", source, *warm)
    yield Scenario("few-links", source, *hiding(lambda lot: lot % 16))
    yield Scenario("uncategorised", source.drop_columns("category"), *cold)
    yield Scenario("no-text", source.select(["id", "category"]), *cold)
    taxonomy = pa.table({"category": destination["category"].unique()})
    yield Scenario("taxonomy", source, taxonomy, answers)
    sample = np.random.default_rng(0).permutation(len(cold[0]))[: 3 * len(taxonomy) + 100]
    yield Scenario("small", source, cold[0].take(sample), answers)

    popular = [path for path, _ in Counter(map(min, answers.values())).most_common(6)]
    for name, paths, rows in (("one-category", popular[1:2], 5), ("narrow", popular[2:], 60)):
        few = cold[0].filter(pc.is_in(cold[0]["category"], pa.array(paths)))
        yield Scenario(name, source, few.slice(0, rows), answers)

    # The destination has house rules for some source categories, which only links reveal.
    random, paths = np.random.default_rng(0), taxonomy["category"].to_pylist()
    shelves = dict(zip(source["id"].to_pylist(), source["category"].to_pylist(), strict=True))
    rules = {
        shelf: paths[random.integers(len(paths))] for shelf in sorted(set(shelves.values()))[::3]
    }
    moved = {id_: rules[shelves[id_]] for id_ in answers if shelves[id_] in rules}
    rest, hidden = warm
    filings = zip(rest["id"].to_pylist(), rest["category"].to_pylist(), strict=True)
    filed = pa.array([moved.get(id_, path) for id_, path in filings])
    rest = rest.drop_columns("category").append_column("category", filed)
    yield Scenario("rules", source, rest, hidden | {i: {moved[i]} for i in hidden if i in moved})

    branches = Counter(_branch(min(answer)) for answer in answers.values())
    common = [name for name, count in branches.most_common() if count < 0.45 * len(answers)]
    for number, (rest, hidden) in enumerate([cold, warm, cold]):
        gone = set(common[number::3][: 1 + len(common) // 25])
        is_kept = [_branch(path) not in gone for path in rest["category"].to_pylist()]
        yield Scenario(f"branch-{number}", source, rest.filter(is_kept), hidden)


def unrelated(folder: Path, pair: str) -> Iterator[Scenario]:
    source, destination = _read(folder, pair)
    source = source.take(np.random.default_rng(0).permutation(len(source))[:_MOST_UNRELATED])
    yield Scenario(
        "unrelated", source, destination, {id_: set() for id_ in source["id"].to_pylist()}
    )
    taxonomy = pa.table({"category": destination["category"].unique()})
    yield Scenario(
        "unrelated-taxonomy", source, taxonomy, {id_: set() for id_ in source["id"].to_pylist()}
    )


def crosswalked(folder: Path, pair: str) -> Iterator[Scenario]:
    """A shop's feed into a bare taxonomy: one taxonomy's names as titles, under its headings."""
    with (folder.parent / "crosswalks" / f"{pair.replace(':', '_to_')}.csv").open() as file:
        rows = list(csv.DictReader(file))
    taxonomy = pa.table({"category": sorted({row["destination_category"] for row in rows})})
    answers = {str(at): {row["destination_category"]} for at, row in enumerate(rows)}
    paths = [row["source_category"].split(" > ") for row in rows]
    chosen = np.random.default_rng(0).permutation([at for at, p in enumerate(paths) if len(p) > 3])
    for levels in (1, 2):
        feed = [
            {
                "id": str(at),
                "category": " > ".join(paths[at][:levels]),
                "title": paths[at][-1],
                "text": paths[at][-2] if at % 2 else "",
            }
            for at in chosen[: 300 * levels**3]
        ]
        yield Scenario(f"feed-{levels}", pa.Table.from_pylist(feed), taxonomy, answers)


def cases_of(scenario: Scenario) -> Cases:
    """Run the pipeline as far as the features."""
    settings, pieces = Settings(), []
    with tempfile.TemporaryDirectory() as work, open_run(Folder.at(work), Where()) as run:
        source = read_catalog(run, scenario.source, settings.source, "source")
        destination = read_catalog(run, scenario.destination, settings.destination, "destination")
        job = prepare(
            run, source, train_model(run, destination, settings.for_model()), settings, None
        )
        searched = search_source(run, job)
        pooled = read_pooled(pool_source(run, job, searched, match_labels(run, job)))
        number = {path: at for at, path in enumerate(destination.tree().paths.to_pylist())}
        for part in source.parts:
            ids = source.documents(part)["id"].take(job.unknown(part)).to_pylist()
            rows = [row for row, id_ in enumerate(ids) if id_ in scenario.answers]
            rows = np.array(rows[: _MOST_TESTS // len(source.parts)], int)
            batch, text = read_evidence(searched, part)
            candidates, features = candidates_of(job, batch.take(rows), text.take(rows), pooled)
            truth = [{number[p] for p in scenario.answers[ids[row]] if p in number} for row in rows]
            is_right = [
                [c in true for c in row]
                for row, true in zip(candidates.tolist(), truth, strict=True)
            ]
            pieces.append(
                (features, candidates, np.array(is_right), np.array([bool(t) for t in truth]))
            )
    features, *rest = zip(*pieces, strict=True)
    joined = {name: np.concatenate([each[name] for each in features]) for name in features[0]}
    return Cases(joined, *map(np.concatenate, rest))


def _read(folder: Path, pair: str) -> list[pa.Table]:
    return [pq.read_table(folder / f"{name}.parquet") for name in pair.split(":")]


def _lot(id_: str) -> int:
    return hashlib.sha256(id_.encode()).digest()[0]


def _branch(path: str) -> str:
    return path.partition(" > ")[0]
