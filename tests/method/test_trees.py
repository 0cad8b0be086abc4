import numpy as np
import pyarrow as pa
import pytest

from catint_dask.catalog.tree import Tree
from catint_dask.maxent.plan import TRUNK, plan_shards
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.training import train_model
from catint_dask.settings import Settings
from catint_dask.storage import Folder

SHAPES = {
    "one category": ["Only"],
    "a chain": ["A > B > C > D > E"],
    "documents all along a chain": ["A", "A > B", "A > B > C", "A > B > C > D"],
    "one name under two parents": ["A > Same", "B > Same", "B > Same > Same"],
}


def random_paths(seed):
    random, paths = np.random.default_rng(seed), [()]
    for _ in range(random.integers(2, 25)):
        paths.append((*paths[random.integers(len(paths))], f"N{random.integers(4)}"))
    return sorted({" > ".join(path) for path in paths[1:] if random.random() < 0.8} | {"N0"})


TREES = [*SHAPES.values(), *map(random_paths, range(6))]


@pytest.mark.parametrize("preset", ["default", "eci-me"])
@pytest.mark.parametrize("paths", TREES, ids=[*SHAPES, *map(str, range(6))])
def test_documents_find_their_topic_in_any_tree(integrate, documents, paths, preset):
    destination = documents("d", {path: path for path in paths})
    source = documents("s", {f"Shelf {at}": path for at, path in enumerate(paths)}, each=4, seed=1)
    outcome = integrate(source, destination, preset=preset, destination_lambda=0)
    assert sum(row["rank"] == 1 for row in outcome.rows) == len(outcome.first) == len(source)
    assert all(0 <= row["confidence"] <= 1 for row in outcome.rows)
    right = [outcome.category(row["id"]) == paths[at // 4] for at, row in enumerate(source)]
    assert np.mean(right) >= 0.9
    for before, row in zip(outcome.rows, outcome.rows[1:], strict=False):
        if row["rank"] > 1:
            assert row["rank"] == before["rank"] + 1
            assert row["confidence"] <= before["confidence"] + 1e-6


def weights_of(tmp_path, rows, **options):
    settings = Settings(**options)
    with open_run(Folder.at(tmp_path), Where()) as run:
        catalog = read_catalog(run, pa.Table.from_pylist(rows), settings.destination, "destination")
        model = train_model(run, catalog, settings.for_model())
        weights = {}
        for shard in map(model.classifiers.shard, range(model.facts["shards"])):
            for category, outcomes, terms, table in map(shard.at, range(len(shard.categories))):
                keys = zip(np.repeat(terms, np.diff(table[0])), outcomes[table[1]], strict=True)
                weights |= {(category, *key): w for key, w in zip(keys, table[2], strict=True)}
        return weights, model.facts


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"classifier": "binary", "ranking": "classifier"},
        {"solver": "plain", "max_passes": 23, "tolerance": 0},
    ],
)
def test_one_chunk_and_many_chunks_agree(tmp_path, documents, options):
    paths = ["A", "A > X", "A > Y", "B", "C", "D", "E"]
    rows = documents("d", {path: path for path in paths})
    rows += [row | {"category": "E"} for row in rows[::5]]  # some are in two categories
    whole, whole_facts = weights_of(tmp_path, rows, **options)
    chunked, facts = weights_of(tmp_path, rows, task_size=100, **options)
    assert (whole_facts["chunked_categories"], facts["chunked_categories"]) == (0, 2)
    assert chunked == pytest.approx(whole, abs=2e-3)
    assert facts["most_passes"] == whole_facts["most_passes"]


@pytest.mark.parametrize("preset", ["default", "eci-me"])
@pytest.mark.parametrize("seed", range(3))
def test_a_model_in_many_sections_places_as_one_does(integrate, documents, seed, preset):
    paths = [f"{top} > {path}" for top in "ABC" for path in random_paths(seed)]
    destination = documents("d", {path: path for path in paths})
    source = documents("s", {f"Shelf {at}": path for at, path in enumerate(paths)}, each=2, seed=1)
    whole, divided = (
        integrate(source, destination, preset=preset, task_size=size).first for size in (10**6, 150)
    )
    for id_, row in whole.items():
        assert divided[id_]["category"] == row["category"]
        assert divided[id_]["confidence"] == pytest.approx(row["confidence"], abs=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_a_section_depends_on_the_trunk_alone(seed):
    random, parent, line = np.random.default_rng(seed), [-1], [0]
    for category in range(1, 300):
        line = [*line[: random.integers(max(1, len(line) - 2), len(line) + 1)], category]
        parent.append(line[-2])
    end = np.arange(1, 301)
    for category in range(299, 0, -1):
        end[parent[category]] = max(end[parent[category]], end[category])
    tree, rows = Tree(pa.table({"parent": parent, "end": end})), random.integers(1, 9, 300)
    shards = plan_shards(tree, rows, 10 * rows.sum(), 1000, "softmax")
    section = {c: shard.section for shard in shards for c in range(shard.first, shard.last + 1)}
    assert section[0] == TRUNK and len(set(section.values())) > 3
    for category in np.flatnonzero(~tree.is_leaf)[1:]:
        assert section[parent[category]] in (TRUNK, section[category])


def test_a_document_in_very_many_categories_is_learnt_in_each(integrate, documents):
    topics = {f"C{number}": f"t{number}" for number in range(40)}
    everywhere = [
        {"id": "home", "category": name, "title": "Home page", "text": ""} for name in topics
    ]
    source = [*documents("s", {"One": "t7"}, each=1, seed=1), {"id": "x", "title": "Home page"}]
    outcome = integrate(source, documents("d", topics, each=3) + everywhere)
    assert outcome.category("s0-0") == "C7"
    assert outcome.first["x"]["status"] == "review"


def test_no_pack_reads_the_rows_of_a_huge_leaf_between_its_categories():
    parent, end = [-1, 0, 1, 0, 0, 4], [6, 3, 3, 4, 6, 6]
    tree = Tree(pa.table({"parent": parent, "end": end}))
    shards = plan_shards(tree, np.array([0, 0, 5, 100_000, 0, 5]), 10**6, 10**4, "binary")
    assert [shard.stop - shard.start for shard in shards if shard.chunks == 1] == [5, 5]


def test_a_fit_that_stops_short_is_recorded(integrate, documents):
    rows = documents("d", {"A > X": "x", "A > Y": "y"})
    short = integrate(rows[:1], rows, max_passes=2).record["model"]
    assert (short["stopped_short"], short["stopped_short_at"]) == (1, ["A"])
    assert integrate(rows[:1], rows).record["model"]["stopped_short"] == 0


def test_yes_no_classifiers_file_a_document_in_each_category_that_accepts_it(integrate, documents):
    both = documents("b", {"A": "both"})
    destination = documents("d", {"A": "a", "B": "b", "C": "c"}) + both
    destination += [row | {"category": "B"} for row in both]
    source = documents("s", {"Shelf": "both"}, each=1, seed=1)
    rows = integrate(source, destination, preset="eci-me", runners_up=0, source_lambda=0).rows
    assert {row["category"] for row in rows} == {"A", "B"}
