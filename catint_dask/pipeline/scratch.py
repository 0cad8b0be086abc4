"""A run for a command that keeps no stages: they go to a work folder that is then removed."""

import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from catint_dask.catalog.options import ReadOptions
from catint_dask.config import cluster_from
from catint_dask.output.out_folder import reach
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.run import Run


@contextmanager
def scratch_run(
    work: str | Path | None, options: Mapping[str, Any], inputs: Iterable[object]
) -> Iterator[Run]:
    """`work` is a folder or URL that all workers share. By default it is a temporary one."""
    where = cluster_from(options)
    progress = where.pop("progress", False)
    with ExitStack() as stack:
        if work is None:
            work = stack.enter_context(tempfile.TemporaryDirectory(prefix="catint-"))
        folder = reach(work) / f"catint-{uuid.uuid4().hex}"
        stack.callback(folder.remove)
        yield stack.enter_context(open_run(folder, Where(**where), progress, inputs))


def inputs_of(catalog: object, options: ReadOptions) -> list[object]:
    """All that workers read for one catalog."""
    return [catalog, *options.crawl, options.descriptions]
