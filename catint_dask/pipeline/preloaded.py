"""What `forking` has done before any worker is forked. Nothing else may import this."""

import atexit
import gc
import os
import signal
from importlib import import_module

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the client's
atexit.register(os._exit, 0)  # whoever reads the command's output would wait while libraries unload
gc.disable()
for name in ("pipeline.clients", "pipeline.remote", "pipeline.integrate"):
    import_module(f"catint_dask.{name}")
import_module("numba.core.registry").cpu_target.target_context.refresh()  # as a first kernel would
gc.freeze()
gc.enable()
