"""catint bench"""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping, Sequence
from typing import Any

from catint_dask.cli import options
from catint_dask.cli.terminal import safe, say, say_json, table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--out",
        default="catint-bench",
        help="The folder to write, which workers must reach too (default: catint-bench).",
    )
    add(
        "--entries",
        type=_numbers,
        metavar="N,N",
        help="Sizes of the made-up destination (default: 100000).",
    )
    add("--repeats", type=int, metavar="N", help="Runs of each job; the median is kept.")
    add("--json", action="store_true", help="Print bench.json in place of the tables.")
    add("--preset", metavar="NAME", help="The preset of every job.")
    add("--config", metavar="FILE", help="A TOML file of settings for every job.")
    options.add_cluster(parser)
    parser.conflict_handler = "resolve"  # here --workers is a list, and may go with --scheduler
    parser.add_argument_group("scaling").add_argument(
        "--workers",
        type=_numbers,
        metavar="N,N",
        help="Worker counts (default: the powers of two, and all the cores or workers).",
    )


def _numbers(text: str) -> list[int]:
    try:
        return [int(number) for number in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"give whole numbers such as 1,2,4, not {text!r}") from None


def run(*, json: bool = False, **given: Any) -> None:
    from catint_dask.catalog.files import redact
    from catint_dask.pipeline.bench import PLOTS, RECORD, bench

    result = bench(**given)
    if json:
        say_json(result)
        return
    say(f"Strong scaling\n{_measured(result['strong'])}\n")
    say(f"Weak scaling\n{_measured(result['weak'])}\n")
    projection = result["projection"]
    rows = [
        (row["workers"], f"{row['seconds']:.1f}", row["limit"], row["limiting_stage"])
        for row in projection["projected"]
    ]
    say(f"A projection, not measured, for {projection['entries']:,} entries")
    say(table(rows, ("workers", "seconds", "largest cost", "mostly in")))
    say(f"\nIn {safe(redact(given['out']))}: {', '.join([RECORD, *PLOTS])}")


def _measured(runs: Sequence[Mapping[str, Any]]) -> str:
    rows = [
        (
            f"{run['entries']:,}",
            run["workers"],
            f"{run['seconds']:.1f}",
            f"{run['speedup']:.2f}",
            f"{run['efficiency']:.0%}",
            f"{run['bytes_moved'] / 1e6:,.0f}",
            f"{run['peak_memory'] / 1e6:,.0f}",
        )
        for run in runs
    ]
    header = ("entries", "workers", "seconds", "speed-up", "efficiency", "MB moved", "peak MB")
    return table(rows, header)
