"""A run that writes a result into a folder, as `integrate` and `train` do."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from catint_dask import config
from catint_dask.catalog.files import redact
from catint_dask.catalog.options import ReadOptions
from catint_dask.errors import CatintError
from catint_dask.output.ledger import Ledger
from catint_dask.output.out_folder import OutFolder, Overtaken, claim, reach
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.engine import ClusterError
from catint_dask.pipeline.run import Run
from catint_dask.storage import Folder

if TYPE_CHECKING:
    import dask.dataframe
    import pandas  # type: ignore[import-untyped,unused-ignore]
    import pyarrow

RUN_RECORD = "run.json"

CatalogLike: TypeAlias = "str | Path | pyarrow.Table | pandas.DataFrame | dask.dataframe.DataFrame"


@contextmanager
def open_session(
    location: str | Path,
    record: str,
    entries: Collection[str],
    inputs: Sequence[object],
    options: Mapping[str, Any],
) -> Iterator[tuple[Run, OutFolder]]:
    """Claim the folder for these `entries`, and start the workers.

    A mistake in the input takes this run's stages with it. After any other failure they stay,
    so that the same command resumes.
    """
    cluster = config.cluster_from(options)
    progress = cluster.pop("progress", False)
    where = Where(**cluster)
    folder = reach(location)
    _refuse_inside_input(folder.url, inputs)
    if record != RUN_RECORD and Ledger.read(folder, RUN_RECORD).files:
        raise CatintError(
            f"{redact(str(location))} holds a result of 'catint integrate'. Choose another folder."
        )
    with claim(folder, record) as out:
        out.refuse_foreign([record, *entries])
        try:
            with open_run(out.stages, where, progress, inputs) as run:
                yield run, out
        except CatintError as error:
            if not isinstance(error, ClusterError | Overtaken):
                out.forget_new_stages()
            raise


def files_named_by(options: ReadOptions) -> list[str | None]:
    return [options.descriptions, *options.crawl]


def location_of(catalog: object) -> str | None:
    return fspath(catalog) if isinstance(catalog, str | PathLike) else None


def without_credentials(value: Any) -> Any:
    """JSON data with no user, password or query in any URL."""
    if isinstance(value, dict):
        return {key: without_credentials(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [without_credentials(each) for each in value]
    return redact(value) if isinstance(value, str) else value


def _refuse_inside_input(out: str, inputs: Sequence[object]) -> None:
    for name in filter(None, map(location_of, inputs)):
        folder = name.rstrip("/") if "://" in name else Folder.at(name).url
        if f"{out}/".startswith(f"{folder}/"):
            raise CatintError(
                redact(f"The output cannot be inside the input {name}: the next run would read it.")
            )
