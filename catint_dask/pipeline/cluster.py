"""Where a job runs: on threads, on local worker processes, or on a scheduler's workers."""

import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from catint_dask import downloads
from catint_dask.errors import CatintError
from catint_dask.pipeline.engine import ClusterError, Engine, open_threads
from catint_dask.pipeline.progress import Progress, open_progress
from catint_dask.pipeline.run import Run
from catint_dask.storage import Folder
from catint_dask.traffic import Traffic, counting

MAX_LOCAL_WORKERS = 512


@dataclass(frozen=True)
class Where:
    """With nothing given: the caller's Dask client where there is one, else Dask's threads."""

    workers: int | None = None
    scheduler: str | None = None
    tls_ca: str | Path | None = None
    tls_cert: str | Path | None = None
    tls_key: str | Path | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise CatintError("Give --workers or --scheduler, not both.")
        if self.workers is not None and not 1 <= self.workers <= MAX_LOCAL_WORKERS:
            raise CatintError(f"--workers must be 1 to {MAX_LOCAL_WORKERS}, not {self.workers}.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise CatintError("--scheduler needs an address, such as tls://HOST:8786.")
        files = {"--tls-ca": self.tls_ca, "--tls-cert": self.tls_cert, "--tls-key": self.tls_key}
        if not any(files.values()):
            return
        if not (self.scheduler or "").startswith("tls://"):
            raise CatintError("The TLS options need --scheduler with a tls://HOST:PORT address.")
        if not (self.tls_ca and self.tls_cert):
            raise CatintError("TLS is mutual: give --tls-ca, --tls-cert and --tls-key.")
        for option, file in files.items():
            if file and not Path(file).is_file():
                raise CatintError(f"{option}: there is no file {file}.")


@contextmanager
def open_run(
    work: Folder, where: Where, progress: bool = False, inputs: Iterable[object] = ()
) -> Iterator[Run]:
    """Start or join the workers, check that they can do the job, and let them go afterwards.

    Workers must be able to read those `inputs` that are paths or URLs.
    """
    try:
        with (
            open_progress(progress) as display,
            # BLAS splits its sums by thread, so its results would vary with the machine.
            threadpool_limits(1, "blas"),
            _open_engine(work, where, display) as engine,
            counting(Traffic()),
        ):
            for location in inputs:
                if isinstance(location, str | Path):
                    engine.check_readable(str(location))
            yield Run(work, engine, display)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise ClusterError(
            "The disk is full. Free some space, then run the same command again: "
            "it resumes from the last finished stage."
        ) from error
    finally:
        downloads.forget()


def _open_engine(work: Folder, where: Where, progress: Progress) -> AbstractContextManager[Engine]:
    # A caller who has a client has imported `distributed`. Nobody else should pay for that.
    if where != Where() or "distributed" in sys.modules:
        from catint_dask.pipeline import clients, remote

        if where.workers:
            return remote.open_workers(clients.start_local(where.workers), work, progress)
        if where.scheduler is not None:
            client = clients.connect(where.scheduler, where.tls_ca, where.tls_cert, where.tls_key)
            return remote.open_workers(client, work, progress)
        if current := clients.callers():
            return remote.open_workers(current, work, progress)
    return open_threads()
