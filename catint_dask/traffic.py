"""Counts of the bytes that the current task moves through folders."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Traffic:
    written: int = 0
    read: int = 0  # a mapped file counts in full each time that it is opened
    downloaded: int = 0  # the part of `read` that came over the network
    pieces: int = 0  # the part of `read` that was not whole files
    requests: int = 0  # round trips for what was written or read in pieces
    files: dict[str, int] = field(default_factory=dict)  # the size of each file read whole

    def add(self, other: "Traffic") -> None:
        self.written += other.written
        self.read += other.read
        self.downloaded += other.downloaded
        self.pieces += other.pieces
        self.requests += other.requests
        self.files.update(other.files)


_current: ContextVar[Traffic | None] = ContextVar("traffic", default=None)


@contextmanager
def counting(traffic: Traffic) -> Iterator[Traffic]:
    token = _current.set(traffic)
    try:
        yield traffic
    finally:
        _current.reset(token)


def count(moved: Traffic) -> None:
    if (traffic := _current.get()) is not None:
        traffic.add(moved)


def drain() -> Traffic:
    """What has been counted since the last call."""
    traffic = _current.get() or Traffic()
    counted = Traffic(**vars(traffic))
    vars(traffic).update(vars(Traffic()))
    return counted
