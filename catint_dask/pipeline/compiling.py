"""Tells whoever is waiting when Numba compiles a kernel that its cache does not hold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from numba.core import event

NOTICE = "Compiling for this machine. This happens once, and takes some seconds."

_tell: ContextVar[Callable[[], None] | None] = ContextVar("tell", default=None)


@contextmanager
def on_compiling(tell: Callable[[], None]) -> Iterator[None]:
    token = _tell.set(tell)
    try:
        yield
    finally:
        _tell.reset(token)


class _Listener(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        if tell := _tell.get():
            tell()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Listener())
