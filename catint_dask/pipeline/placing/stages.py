"""The order of the placing stages."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add

import pyarrow.compute as pc
from scipy.sparse import csr_array

from catint_dask.matrices import empty
from catint_dask.pipeline.linking import find_links
from catint_dask.pipeline.placing.filing import Findings, filings
from catint_dask.pipeline.placing.job import Job
from catint_dask.pipeline.placing.ranking import pool_source, read_matches
from catint_dask.pipeline.placing.rehearsal import rehearse
from catint_dask.pipeline.placing.searching import (
    Searched,
    find_neighbours,
    index_corrections,
    match_labels,
    search_source,
)
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.stored import MAPPING, Catalog, Placed
from catint_dask.pipeline.tasks import compute, reduce_tree, task
from catint_dask.pipeline.terms import Counted, analyzer_for, count_words
from catint_dask.pipeline.training import Model, index_model, train_model
from catint_dask.pipeline.vectors import vectors_in
from catint_dask.placement.decisions import Decisions
from catint_dask.placement.kinds import broader_categories
from catint_dask.placement.mapping import Flow, category_map
from catint_dask.placement.naming import map_by_names
from catint_dask.settings import Settings
from catint_dask.storage import Folder
from catint_dask.text.analyzer import Analyzer


def place(
    run: Run, source: Catalog, model: Model, settings: Settings, decisions: Decisions | None = None
) -> Placed:
    job = prepare(run, source, model, settings, decisions)
    matched, findings = gather_evidence(run, job)
    taught = findings and findings.taught

    def build(folder: Folder) -> Facts:
        flows = filings(job, findings, folder)
        compute(run, task(_map_categories, job, reduce_tree(_sum_flows, flows), matched, folder))
        return {
            "links": job.links.facts | {"held_out": taught.facts["held_out"] if taught else 0},
            "expected_accuracy": taught.facts["expected_accuracy"] if taught else [],
        }

    inputs = [job.key, settings.min_confidence, settings.runners_up]
    return Placed(run.stage("place", inputs, build))


def train_and_place(
    run: Run, source: Catalog, destination: Catalog, settings: Settings, decisions: Decisions | None
) -> tuple[Model, Placed]:
    """Placing's first stages need no classifiers, so they fill the gaps between training's."""

    def begin_placing() -> None:
        analyzer = analyzer_for(run, destination, settings)
        count_words(run, destination, analyzer, settings, training=True)  # training goes first
        _meet(run, source, destination, analyzer, settings)
        indexed = index_model(run, destination, settings.for_model())
        job = prepare(run, source, indexed, settings, decisions)
        searches = [find_neighbours] * (settings.ranking == "evidence") + [match_labels]
        run.together(*(partial(search, run, job) for search in searches))

    def train_then_place() -> tuple[Model, Placed]:
        model = train_model(run, destination, settings.for_model())
        return model, place(run, source, model, settings, decisions)

    (model, placed), _ = run.together(train_then_place, begin_placing)
    return model, placed


def _meet(
    run: Run, source: Catalog, destination: Catalog, analyzer: Analyzer, settings: Settings
) -> tuple[Counted, Stage]:
    counted = count_words(run, source, analyzer, settings)
    return counted, find_links(run, source, destination, settings.link)


def prepare(
    run: Run, source: Catalog, model: Model, settings: Settings, decisions: Decisions | None
) -> Job:
    counted, links = _meet(run, source, model.catalog, model.terms.analyzer, settings)
    job = Job(
        vectors_in(run, counted, model.terms, model.settings), model, settings, links, decisions
    )
    if decisions and len(decisions.ids) and model.settings.ranking == "evidence":
        job = replace(job, corrected=index_corrections(run, job))
    return job


def gather_evidence(run: Run, job: Job) -> tuple[Stage, Findings | None]:
    """The labels' matches and, unless the classifier ranks alone, all the other evidence."""
    if job.model.settings.ranking == "classifier":
        return match_labels(run, job), None

    def search() -> tuple[Searched, Stage]:
        searched = search_source(run, job)
        return searched, pool_source(run, job, searched, match_labels(run, job))

    taught, (searched, pooled) = run.together(lambda: rehearse(run, job), search)
    return match_labels(run, job), Findings(searched, pooled, taught)


def _sum_flows(flows: Sequence[Flow]) -> Flow:
    return reduce(add, flows)


def _map_categories(job: Job, flow: Flow, matched: Stage, folder: Folder) -> None:
    trees, permitted = (job.source.tree(), job.model.catalog.tree()), job.permitted()
    named = map_by_names(*trees, permitted, read_matches(matched), _kinds(job))
    mapping = category_map(*trees, permitted, flow, named, job.pins())
    folder.write_table("mapping.arrow", mapping.cast(MAPPING))


def _kinds(job: Job) -> csr_array:
    """Only for English names that have no documents to speak for them."""
    tree, terms = job.source.tree(), job.model.terms
    is_bare = tree.subtree_sums(tree.documents) == 0
    if terms.analyzer.language != "english" or not is_bare[1:].any():
        return empty(len(tree), len(job.model.catalog.tree()))
    names = pc.if_else(is_bare, tree.names, None)
    labels = job.model.labels(), job.model.label_postings()
    return broader_categories(names, terms.analyzer, terms.space(), *labels)
