"""Local workers as forks of one process, which imports the libraries once for them all."""

import os
import sys
from multiprocessing import forkserver


def prepare_workers() -> None:
    """Start that process now, so that its imports run beside the client's own.

    It keeps the environment that it starts with, so this is for a command and not for a library.
    """
    if sys.platform != "linux":  # elsewhere, system libraries may not survive a fork
        return
    # It would otherwise import from the current folder first.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    os.environ["DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD"] = "forkserver"
    forkserver.set_forkserver_preload(["catint_dask.pipeline.preloaded"])
    forkserver.ensure_running()
