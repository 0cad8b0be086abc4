"""Local workers as forks of one process, which imports the libraries once for them all."""

import os
import sys
from multiprocessing import forkserver

_METHOD = "DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD"
# Dask reads these as it is imported, so that has to come later.
_DASK = {
    _METHOD: "forkserver",
    "DASK_DISTRIBUTED__COMM__OFFLOAD": "False",  # it would weigh every message, however small
}


def prepare_workers() -> None:
    """Start that process now, so that its imports run beside the client's own.

    It keeps the environment that it starts with, so this is for a command and not for a library.
    """
    if sys.platform != "linux":  # elsewhere, system libraries may not survive a fork
        return
    # It would otherwise import from the current folder first.
    os.environ.update(PYTHONSAFEPATH="1", PYTHONPATH=os.pathsep.join(sys.path))
    os.environ.update(_DASK)
    forkserver.set_forkserver_preload(["catint_dask.pipeline.preloaded"])
    try:
        forkserver.ensure_running()
    except OSError:  # a long TMPDIR leaves no room for its socket's name; Dask then spawns them
        del os.environ[_METHOD]
