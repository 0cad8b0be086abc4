"""Progress by stage on standard error: a line as each ends, and live bars on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from catint_dask.pipeline.meter import Meter, Report

if TYPE_CHECKING:
    import rich.progress


class Progress:
    """Shows nothing."""

    def update(self, meter: Meter) -> None:
        pass

    def finish(self, meter: Meter, summary: Report) -> None:
        pass

    def say(self, text: str) -> None:
        pass


class _Lines(Progress):
    def finish(self, meter: Meter, summary: Report) -> None:
        outcome = "resumed" if summary["resumed"] else f"{summary['seconds']:.2f} s"
        self.say(f"{meter.name:<28}{outcome:>10}")

    def say(self, text: str) -> None:
        print(f"{text}\n", end="", file=sys.stderr, flush=True)  # one write, as stages overlap


class _Bars(_Lines):
    def __init__(self, bars: "rich.progress.Progress") -> None:
        self.bars = bars
        self.rows: dict[int, rich.progress.TaskID] = {}

    def update(self, meter: Meter) -> None:
        if id(meter) not in self.rows:
            self.rows[id(meter)] = self.bars.add_task(meter.name)
        # A stage may submit more tasks later, so it never shows as complete.
        self.bars.update(self.rows[id(meter)], completed=meter.finished, total=meter.tasks + 1)

    def finish(self, meter: Meter, summary: Report) -> None:
        self.bars.remove_task(self.rows.pop(id(meter)))
        super().finish(meter, summary)

    def say(self, text: str) -> None:
        self.bars.console.out(text, highlight=False)


@contextmanager
def open_progress(shown: bool) -> Iterator[Progress]:
    if not (shown and sys.stderr.isatty()):
        yield _Lines() if shown else Progress()
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("{task.description:<27}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bars:
        yield _Bars(bars)
