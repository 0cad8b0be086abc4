"""A model of a cluster, which plays a measured run's steps again on more workers.

A step fetches what it lacks, works, and writes, one after the other. As in Dask, it goes to the
worker that can start it soonest, going by where its inputs are and not by who has which file.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

WORK, QUEUE, TRAFFIC, SCHEDULING, CLIENT = CAUSES = (
    "tasks that wait for each other",
    "waiting for a free worker",
    "traffic",
    "scheduling",
    "the client",
)


class Step(NamedTuple):
    """A task, or a stretch of the client's own work."""

    stage: str
    task: str  # empty for the client
    needs: Sequence[int]  # earlier steps
    started: float
    seconds: float
    result_bytes: int = 0
    priority: int = 0
    files: Sequence[int] = ()  # which a process fetches only once
    other_bytes: int = 0  # written, or read in pieces
    requests: int = 0  # the round trips that those took


@dataclass(frozen=True)
class Network:
    bytes_per_second: float = 125e6  # each process's own link, each way, with a store that keeps up
    seconds_per_request: float = 0.02  # to the store
    seconds_per_task: float = 0.001  # in the scheduler, which takes one at a time
    seconds_per_wait: float = 0.015  # from one step's end to the start of one that needs it


class Replay:
    def __init__(
        self, steps: Sequence[Step], file_bytes: Sequence[int], workers: int, network: Network
    ) -> None:
        self._steps, self._file_bytes, self._network = steps, file_bytes, network
        self._client = workers  # the last process
        self._free = [0.0] * (workers + 1)
        self._sending = [0.0] * (workers + 1)  # until when each link is busy with results
        self._files: list[set[int]] = [set() for _ in self._free]
        self._copies: list[dict[int, float]] = [{} for _ in steps]  # who has a result, since when
        self._scheduler = 0.0
        self._sent: dict[int, float] = {}  # when each task could leave the scheduler
        self.ends = [0.0] * len(steps)
        self.costs: list[dict[str, float]] = [{} for _ in steps]
        self._play()

    @property
    def seconds(self) -> float:
        return max(self.ends)

    def longest_path(self) -> list[int]:
        """The last step, the one that it waited for longest, and so on back to the start."""
        path = [max(range(len(self.ends)), key=self.ends.__getitem__)]
        while needs := self._steps[path[-1]].needs:
            path.append(max(needs, key=self.ends.__getitem__))
        return path

    def causes(self) -> dict[str, Counter[str]]:
        """The seconds of that path, by cause and stage."""
        causes: dict[str, Counter[str]] = {cause: Counter() for cause in CAUSES}
        for number in self.longest_path():
            for cause, seconds in self.costs[number].items():
                causes[cause].update({self._steps[number].stage: seconds})
        return causes

    def _play(self) -> None:
        """Tasks that are ready wait for an idle worker, and go by priority, then as measured."""
        steps, followers = self._steps, defaultdict(list)
        for number, step in enumerate(steps):
            for need in step.needs:
                followers[need].append(number)
        lacking = [len(step.needs) for step in steps]
        coming = [(0.0, number) for number, count in enumerate(lacking) if not count]
        ready: list[tuple[int, float, int]] = []
        now = 0.0
        while coming or ready:
            idle_at = max(now, min(self._free[: self._client]))
            if coming and (not ready or coming[0][0] <= idle_at):
                now, number = heapq.heappop(coming)
                if steps[number].task:
                    self._schedule(number, now)
                    heapq.heappush(ready, (-steps[number].priority, steps[number].started, number))
                    continue
            else:
                now, number = idle_at, heapq.heappop(ready)[-1]
            self._run(number, now)
            for follower in followers[number]:
                lacking[follower] -= 1
                if not lacking[follower]:
                    heapq.heappush(coming, (self._ready_at(follower), follower))

    def _schedule(self, number: int, now: float) -> None:
        self._scheduler = max(self._scheduler, now) + self._network.seconds_per_task
        self._sent[number] = max(self._scheduler, now + self._network.seconds_per_wait)

    def _ready_at(self, number: int) -> float:
        return max((self.ends[need] for need in self._steps[number].needs), default=0.0)

    def _run(self, number: int, now: float) -> None:
        step, ready = self._steps[number], self._ready_at(number)
        sent = self._sent.get(number, ready)
        process = self._choose(step, max(now, sent)) if step.task else self._client
        start = max(sent, self._free[process])
        end = self._fetch(step, process, start) + step.seconds
        self._free[process] = self.ends[number] = self._copies[number][process] = end
        self.costs[number] = {
            SCHEDULING: sent - ready,
            QUEUE if step.task else CLIENT: start - sent,
            TRAFFIC: end - step.seconds - start,
        }
        cause = WORK if step.task else CLIENT
        self.costs[number][cause] = self.costs[number].get(cause, 0.0) + step.seconds

    def _choose(self, step: Step, now: float) -> int:
        """Among equals, the worker that has been idle longest."""
        held: Counter[int] = Counter()
        for need in step.needs:
            held.update(dict.fromkeys(self._copies[need], self._steps[need].result_bytes))
        rate, free = self._network.bytes_per_second, self._free
        return min(range(self._client), key=lambda n: (max(free[n], now) - held[n] / rate, free[n]))

    def _fetch(self, step: Step, process: int, now: float) -> float:
        """When a step's traffic is done. A process sends one result at a time."""
        rate = self._network.bytes_per_second
        for need in step.needs:
            copies, size = self._copies[need], self._steps[need].result_bytes
            if size and process not in copies:
                since, sender = min((max(at, self._sending[n]), n) for n, at in copies.items())
                self._sending[sender] = max(since, self._free[process]) + size / rate
                now = copies[process] = max(now + size / rate, self._sending[sender])
        new = set(step.files) - self._files[process]
        self._files[process] |= new
        size = sum(self._file_bytes[file] for file in new)
        waits = (len(new) + step.requests) * self._network.seconds_per_request
        return now + waits + (size + step.other_bytes) / rate
