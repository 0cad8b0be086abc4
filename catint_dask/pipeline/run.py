"""One job's stages: Dask tasks that hand over through a work folder."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import dask
import dask.bag

from catint_dask.storage import Folder

Facts = dict[str, Any]
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Stage:
    """A finished stage: its files, the fingerprint of what made them, and a few facts as JSON."""

    folder: Folder
    key: str
    facts: Facts


@dataclass
class Run:
    work: Folder
    stages: list[Facts] = field(default_factory=list)

    def stage(self, name: str, inputs: Any, build: Callable[[Folder], Facts]) -> Stage:
        """Build a stage into its own folder, unless it was finished before from equal `inputs`.

        `inputs` is JSON: the keys of earlier stages and the settings that this one depends on.
        """
        key = hashlib.sha256(json.dumps([name, inputs], sort_keys=True).encode()).hexdigest()[:20]
        folder = self.work / key
        start = time.perf_counter()
        resumed = folder.exists("done.json")
        if not resumed:
            folder.write_json("done.json", build(folder))
        seconds = time.perf_counter() - start
        self.stages.append({"name": name, "key": key, "seconds": seconds, "resumed": resumed})
        return Stage(folder, key, folder.read_json("done.json"))

    def map(self, task: Callable[[Any], _Result], items: Iterable[Any]) -> list[_Result]:
        """Run `task` on each item, as a bag with one item to a partition. Results must be small."""
        items = list(items)
        if not items:
            return []
        return list(self.compute(dask.bag.from_sequence(items, partition_size=1).map(task))[0])

    def compute(self, *graphs: Any) -> tuple[Any, ...]:
        """Compute Dask collections together."""
        return tuple(dask.compute(*graphs, scheduler="threads"))
