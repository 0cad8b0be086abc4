"""The stage that fits the tree of classifiers.

Small categories are fitted whole, many to a task. For a large one, each pass is a reduction over
chunks of its rows. Both use the same pass kernel and the same solver.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from catint_dask.arrays import Array
from catint_dask.matrices import matrix, rows_of
from catint_dask.maxent import iis
from catint_dask.maxent.classifiers import Classifier, Classifiers
from catint_dask.maxent.plan import TRUNK, Shard, plan_shards
from catint_dask.maxent.problem import CONSTANT, Problem, lay_out, layout_of
from catint_dask.maxent.svm import check_svm_size, fit_svm
from catint_dask.pipeline.chunked import chunked_round
from catint_dask.pipeline.lesson import Lesson
from catint_dask.pipeline.run import URGENT, Facts, Run, Stage, prioritised
from catint_dask.pipeline.sorting import rows_per_category
from catint_dask.pipeline.tasks import compute, task
from catint_dask.storage import Folder

_MOST_LISTED = 100

# For each category fitted: its number, its passes, and 1 if it stopped short of the tolerance.
_Record = Array


class Section(NamedTuple):
    shards: list[int]
    first: int  # of their categories
    last: int


@dataclass(frozen=True)
class Fitted:
    stage: Stage

    @property
    def trunk(self) -> list[int]:
        """The numbers of the shards that every document meets first."""
        return list(self.stage.facts["trunk"])

    @property
    def sections(self) -> list[Section]:
        """The other shards, in groups that do not depend on each other."""
        return [Section(*section) for section in self.stage.facts["sections"]]

    def shard(self, number: int) -> Classifiers:
        return Classifiers(**self.stage.folder.read_arrays(f"classifiers-{number}"))


def fit_classifiers(run: Run, lesson: Lesson, name: str = "fit") -> Fitted:
    def build(folder: Folder) -> Facts:
        tree = lesson.catalog.tree()
        if lesson.settings.classifier == "svm":
            check_svm_size(lesson.catalog.size)
        entries, size = lesson.rows.stage.facts["entries"], lesson.settings.task_size
        shards = plan_shards(
            tree, rows_per_category(tree), entries, size, lesson.settings.classifier
        )
        by_cost = sorted(enumerate(shards), key=lambda each: -each[1].cost)
        packs = [task(fit_pack, lesson, s, folder, n) for n, s in by_cost if s.chunks == 1]
        large, small = run.together(
            lambda: _fit_large(run, lesson, folder, {n: s for n, s in by_cost if s.chunks > 1}),
            lambda: compute(run, *packs),
        )
        folder.remove("states")
        category, passes, short = np.concatenate(large + small).T
        return {
            "shards": len(shards),
            **_layout(shards),
            "chunked_categories": sum(shard.chunks > 1 for shard in shards),
            "classifiers": len(category),
            "most_passes": int(passes.max()),
            "stopped_short": int(short.sum()),
            "stopped_short_at": tree.paths.take(
                np.sort(category[short > 0])[:_MOST_LISTED]
            ).to_pylist(),
        }

    return Fitted(run.stage(name, lesson.key, build))


@prioritised(URGENT)
def _fit_large(run: Run, lesson: Lesson, folder: Folder, shards: dict[int, Shard]) -> list[_Record]:
    records, round_ = [], 0
    while shards:
        rounds = [chunked_round(lesson, shard, folder, n, round_) for n, shard in shards.items()]
        results = dict(zip(shards, compute(run, *rounds), strict=True))
        records += [record for record in results.values() if record is not None]
        shards, round_ = {n: shards[n] for n in shards if results[n] is None}, round_ + 1
    return records


def _layout(shards: list[Shard]) -> Facts:
    numbers: dict[int, list[int]] = defaultdict(list)
    for number, shard in enumerate(shards):
        numbers[shard.section].append(number)
    trunk = numbers.pop(TRUNK)
    sections = [
        Section(own, shards[own[0]].first, shards[own[-1]].last) for own in numbers.values()
    ]
    return {"trunk": trunk, "sections": sections}


def fit_pack(lesson: Lesson, shard: Shard, folder: Folder, number: int) -> _Record:
    gatherer = cache(lambda: lesson.gatherer(shard.start, shard.stop))
    rule, exclusive = lesson.rule, lesson.exclusive
    constant = np.array([lesson.terms.stage.facts["terms"]], np.int32)
    certain = (np.array([0, 1], np.int32), np.zeros(1, np.int32), np.zeros(1, np.float32))
    classifiers, records = [], []
    for category, end, outcomes in lesson.deciders(shard):
        if exclusive and len(outcomes) == 1:
            terms, weights, passes, short = constant, certain, 0, False
        elif lesson.settings.classifier == "svm":
            problem, targets = gatherer().problem_and_targets(category, end, outcomes)
            weights, converged = _svm_weights(problem, matrix(*targets, len(outcomes)))
            terms, passes, short = problem.terms.copy(), 0, not converged
        else:
            problem = gatherer().problem(category, end, outcomes)
            observed, sums = layout_of(
                problem.observed, problem.largest_sum, len(outcomes), exclusive
            )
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
