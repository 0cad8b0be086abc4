"""One IIS pass over a destination's top level, beside what the memory's bandwidth allows."""

import argparse
import tempfile
import timeit
from pathlib import Path

import numpy as np

from catint_dask.maxent.passes import expect
from catint_dask.maxent.plan import Shard
from catint_dask.maxent.problem import layout_of
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.lesson import Lesson
from catint_dask.pipeline.reading import read_catalog
from catint_dask.pipeline.sorting import sort_by_category
from catint_dask.pipeline.vectors import own_vectors
from catint_dask.settings import Settings
from catint_dask.storage import Folder


def least_seconds(work) -> float:
    return min(timeit.repeat(work, number=1, repeat=7))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", type=Path)
    settings = Settings()
    with tempfile.TemporaryDirectory() as work, open_run(Folder.at(work), Where()) as run:
        catalog = read_catalog(
            run, parser.parse_args().destination, settings.destination, "destination"
        )
        vectors = own_vectors(run, catalog, settings)
        rows = sort_by_category(run, vectors, settings.task_size)
        lesson = Lesson(catalog, vectors.terms, rows, settings, np.empty(0, np.int64))
        root = next(lesson.deciders(Shard(0, 0, 0, 0, 1, 0, 0)))
        problem = lesson.gatherer(0, int(rows.offsets[-1])).problem(*root)
    model, sums = layout_of(problem.observed, problem.largest_sum, problem.outcomes, exclusive=True)
    seconds = least_seconds(lambda: expect(problem.rows, model, True, sums))

    source, target = np.ones(1 << 26), np.ones(1 << 26)
    bandwidth = 2 * source.nbytes / least_seconds(lambda: np.copyto(target, source))
    # At the least, the rows and the weights are read once, and the expectations written once.
    once = sum(array.nbytes for array in (*problem.rows, *model, sums))
    # In fact each term value reads its row of weights, and reads and writes a row of expectations.
    touched = once + 12 * int(np.diff(model[0])[problem.rows[1]].sum())
    print(f"{len(problem.rows[1]):,} values, {problem.outcomes} children: {seconds * 1e3:.1f} ms")
    print(f"A copy moves {bandwidth / 1e9:.1f} GB/s.")
    for name, size in (("each array once", once), ("every access", touched)):
        print(f"{name}: {size / 1e6:.0f} MB, {size / seconds / bandwidth:.0%} of that rate")


if __name__ == "__main__":
    main()
