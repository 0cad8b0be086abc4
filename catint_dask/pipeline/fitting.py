"""The stage that fits the tree of classifiers.

Small categories are fitted whole, many to a task. For a large one, each pass is a reduction over
chunks of its rows. Both use the same pass kernel and the same solver, and share one graph.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from catint_dask.arrays import Array
from catint_dask.matrices import matrix, rows_of
from catint_dask.maxent import chunks, iis
from catint_dask.maxent.classifiers import Classifier, Classifiers, outcomes_of
from catint_dask.maxent.plan import Shard, plan_shards
from catint_dask.maxent.problem import CONSTANT, Examples, Gatherer, Problem, lay_out
from catint_dask.maxent.svm import check_svm_size, fit_svm
from catint_dask.pipeline.run import Facts, Run, Stage
from catint_dask.pipeline.sorting import Sorted, rows_per_category
from catint_dask.pipeline.stored import Catalog
from catint_dask.pipeline.tasks import reduce_tree, task
from catint_dask.pipeline.vectors import TermSpace
from catint_dask.settings import ModelSettings
from catint_dask.storage import Folder

# A large category's state is saved after this many passes, so a lost worker replays no more.
_PASSES_PER_ROUND = 16
_CHUNKS_PER_SUM = 8
_MOST_LISTED = 100

# For each category fitted: its number, its passes, and 1 if it stopped short of the tolerance.
_Record = Array


@dataclass(frozen=True)
class Fitted:
    stage: Stage

    def shards(self) -> Iterator[Classifiers]:
        for number in range(self.stage.facts["shards"]):
            yield self.shard(number)

    def shard(self, number: int) -> Classifiers:
        return Classifiers(**self.stage.folder.read_arrays(f"classifiers-{number}"))


@dataclass(frozen=True)
class Lesson:
    """What the classifiers learn from: the sorted rows, but for some `hidden` documents."""

    catalog: Catalog
    terms: TermSpace
    rows: Sorted
    settings: ModelSettings
    hidden: Array

    @property
    def key(self) -> list[Any]:
        hidden = hashlib.sha256(self.hidden.tobytes()).hexdigest()
        return [self.rows.stage.key, self.settings.model_dump(), hidden]

    @property
    def exclusive(self) -> bool:
        return self.settings.classifier == "softmax"

    @property
    def rule(self) -> iis.Rule:
        settings = self.settings
        accelerated = settings.solver == "accelerated"
        return iis.Rule(
            settings.prior_variance, accelerated, settings.max_passes, settings.tolerance
        )

    def gatherer(self, start: int, stop: int) -> Gatherer:
        block, settings = self.rows.rows(start, stop).without(self.hidden), self.settings
        vectors = self.terms.expansion().expand(
            block.text, block.filed, settings.destination_lambda, settings.alpha
        )
        filed = rows_of(block.filed)
        return Gatherer(Examples(vectors, block.category, filed[0], filed[1]), self.exclusive)

    def deciders(self, shard: Shard) -> Iterator[tuple[int, int, Array]]:
        """Each category of the shard that has children: its number, its end, and its outcomes."""
        tree = self.catalog.tree()
        is_inner = ~tree.is_leaf
        stays = is_inner & (rows_per_category(tree) > 0) & self.exclusive
        offsets, outcomes = outcomes_of(tree, stays, shard.first, shard.last)
        for place in np.flatnonzero(is_inner[shard.first : shard.last + 1]).tolist():
            category = shard.first + place
            yield category, int(tree.end[category]), outcomes[offsets[place] : offsets[place + 1]]


def fit_classifiers(run: Run, lesson: Lesson, name: str = "fit") -> Fitted:
    def build(folder: Folder) -> Facts:
        tree, is_svm = lesson.catalog.tree(), lesson.settings.classifier == "svm"
        if is_svm:
            check_svm_size(lesson.catalog.size)
        entries, size = lesson.rows.stage.facts["entries"], lesson.settings.task_size
        shards = plan_shards(tree, rows_per_category(tree), entries, size, chunked=not is_svm)
        records: list[_Record] = []
        waiting, round_ = sorted(range(len(shards)), key=lambda n: -shards[n].cost), 0
        while waiting:
            tasks = [
                _chunked_round(lesson, shards[number], folder, number, round_)
                if shards[number].chunks > 1
                else task(fit_pack, lesson, shards[number], folder, number)
                for number in waiting
            ]
            results = dict(zip(waiting, run.compute(*tasks), strict=True))
            records += [record for record in results.values() if record is not None]
            waiting, round_ = [n for n, record in results.items() if record is None], round_ + 1
        folder.remove("states")
        category, passes, short = np.concatenate(records).T
        return {
            "shards": len(shards),
            "chunked_categories": sum(shard.chunks > 1 for shard in shards),
            "classifiers": len(category),
            "most_passes": int(passes.max()),
            "stopped_short": int(short.sum()),
            "stopped_short_at": tree.paths.take(
                np.sort(category[short > 0])[:_MOST_LISTED]
            ).to_pylist(),
        }

    return Fitted(run.stage(name, lesson.key, build))


def fit_pack(lesson: Lesson, shard: Shard, folder: Folder, number: int) -> _Record:
    gatherer, rule, exclusive = (
        lesson.gatherer(shard.start, shard.stop),
        lesson.rule,
        lesson.exclusive,
    )
    constant = np.array([lesson.terms.stage.facts["terms"]], np.int32)
    certain = (np.array([0, 1], np.int32), np.zeros(1, np.int32), np.zeros(1, np.float32))
    classifiers, records = [], []
    for category, end, outcomes in lesson.deciders(shard):
        if exclusive and len(outcomes) == 1:
            terms, weights, passes, short = constant, certain, 0, False
        elif lesson.settings.classifier == "svm":
            problem, targets = gatherer.problem_and_targets(category, end, outcomes)
            weights, converged = _svm_weights(problem, matrix(*targets, len(outcomes)))
            terms, passes, short = problem.terms.copy(), 0, not converged
        else:
            problem = gatherer.problem(category, end, outcomes)
            observed, sums = lay_out(problem.observed, problem.largest_sum, len(outcomes))
            state = iis.solve(problem.rows, observed, sums, exclusive, rule)
            terms, weights = problem.terms.copy(), (observed[0], observed[1], state.best.copy())
            passes, short = state.passes, state.status == iis.STOPPED_SHORT
        classifiers.append(Classifier(category, outcomes, terms, weights))
        records.append((category, passes, short))
    folder.write_arrays(f"classifiers-{number}", Classifiers.of(classifiers)._asdict())
    return np.array(records, np.int32)


def _svm_weights(problem: Problem, targets: sparse.csr_array) -> tuple[Any, bool]:
    weights, bias, converged = fit_svm(matrix(*problem.rows, len(problem.terms))[:, 1:], targets)
    table = sparse.vstack([sparse.csr_array(bias[None] / CONSTANT), weights], format="csr")
    return lay_out(rows_of(table), problem.largest_sum, targets.shape[1])[0], converged


def _chunked_round(lesson: Lesson, shard: Shard, folder: Folder, number: int, round_: int) -> Any:
    """Some passes over a large category. Those after the fit has ended cost nothing."""
    bounds = np.linspace(shard.start, shard.stop, shard.chunks + 1).astype(int).tolist()
    problems = [task(_load_chunk, lesson, shard, *span) for span in pairwise(bounds)]
    observed = [task(chunks.observed_in, problem) for problem in problems]
    layout = task(chunks.layout_of, reduce_tree(chunks.merge_observed, observed))
    places = [task(chunks.places_of, problem, layout) for problem in problems]
    pieces = [
        task(chunks.chunk_of, p, layout, own) for p, own in zip(problems, places, strict=True)
    ]
    states = folder / "states"
    state = task(_resume, layout, states, f"{number}-{round_}" if round_ else None)
    size = task(_size, layout)
    for _ in range(min(_PASSES_PER_ROUND, lesson.settings.max_passes - round_ * _PASSES_PER_ROUND)):
        weights = task(_trial, state)
        passes = [
            task(iis_pass, piece, own, weights, lesson.exclusive)
            for piece, own in zip(pieces, places, strict=True)
        ]
        groups = [slice(at, at + _CHUNKS_PER_SUM) for at in range(0, len(passes), _CHUNKS_PER_SUM)]
        sums = [task(_iis_sum, size, places[group], passes[group]) for group in groups]
        state = task(_iis_step, state, layout, sums, lesson.rule)
    return task(_end_round, lesson, shard, layout, state, folder, number, round_)


def _load_chunk(lesson: Lesson, shard: Shard, start: int, stop: int) -> Problem:
    return lesson.gatherer(start, stop).problem(*next(lesson.deciders(shard)))


def _resume(layout: chunks.Layout, states: Folder, name: str | None) -> iis.State:
    return iis.State(**states.read_arrays(name)) if name else iis.State.start(len(layout.sums))


def _size(layout: chunks.Layout) -> int:
    return len(layout.sums)


def _trial(state: iis.State) -> Array | None:
    return state.trial.copy() if state.status == iis.RUNNING else None


def iis_pass(chunk: chunks.Chunk, places: Array, weights: Array | None, exclusive: bool) -> Any:
    return None if weights is None else chunks.expect_chunk(chunk, places, weights, exclusive)


def _iis_sum(size: int, places: list[Array], passes: list[Any]) -> Any:
    return passes[0] and chunks.spread_passes(size, places, passes)


def _iis_step(
    state: iis.State, layout: chunks.Layout, sums: list[Any], rule: iis.Rule
) -> iis.State:
    if state.status != iis.RUNNING:
        return state
    state = iis.State(state.vectors.copy(), state.numbers.copy())  # a task may run twice
    damping = rule.damping(int(layout.observed[0][1]))
    iis.advance(*state, layout.observed[2], layout.sums, *chunks.sum_passes(sums), damping, *rule)
    return state


def _end_round(
    lesson: Lesson,
    shard: Shard,
    layout: chunks.Layout,
    state: iis.State,
    folder: Folder,
    number: int,
    round_: int,
) -> _Record | None:
    if state.status == iis.RUNNING:
        (folder / "states").write_arrays(f"{number}-{round_ + 1}", state._asdict())
        return None
    category, _, outcomes = next(lesson.deciders(shard))
    weights = (layout.observed[0], layout.observed[1], state.best)
    classifier = Classifier(category, outcomes, layout.terms, weights)
    folder.write_arrays(f"classifiers-{number}", Classifiers.of([classifier])._asdict())
    return np.array([[category, state.passes, state.status == iis.STOPPED_SHORT]], np.int32)
