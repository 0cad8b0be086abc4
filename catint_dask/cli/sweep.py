"""`catint sweep`."""

from argparse import ArgumentParser
from typing import Any

from catint_dask.cli import options
from catint_dask.cli.evaluate import add_test_set, describe_split
from catint_dask.cli.terminal import safe, say, table
from catint_dask.evaluation.grid import GOALS, SYSTEMS


def add_arguments(parser: ArgumentParser) -> None:
    add_test_set(parser)
    parser.add_argument("-o", "--out", required=True, help="The folder for tables and plots.")
    add = parser.add_argument_group("the grid (lists are parted by commas)").add_argument
    add("--systems", type=names, metavar="LIST", help=f"Presets. (default: {','.join(SYSTEMS)})")
    add("--source-lambdas", type=numbers, metavar="LIST", help="(default: 0 to 1 in steps of 0.1)")
    add("--destination-lambdas", type=numbers, metavar="LIST", help="(default: 0,0.01,0.05)")
    add("--alphas", type=numbers, metavar="LIST", help="For kse-me and default; eci-* keep 0.")
    add(
        "--best-by",
        default="micro_f1",
        metavar="MEASURE",
        help=f"What the best setting is best at. ({', '.join(GOALS)}; default: micro_f1)",
    )
    options.add_settings(parser)
    options.add_cluster(parser)


def names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def numbers(text: str) -> list[float]:
    return [float(number) for number in names(text)]


def run(**given: Any) -> None:
    from catint_dask.catalog.files import redact
    from catint_dask.pipeline.study.sweep import sweep

    result, goal = sweep(**given), given["best_by"]
    ranked = sorted(result.points, key=lambda point: -point.measures[goal])
    bests: dict[str, list[str]] = {}
    for point in ranked:
        settings = [point.system, f"{point.destination_lambda:g}", f"{point.source_lambda:g}"]
        bests.setdefault(point.system, [*settings, f"{point.measures[goal]:.3f}"])
    say(f"{describe_split(result.facts)} The best of {len(ranked)} settings, for each system:\n")
    say(table(bests.values(), ["system", "destination lambda", "source lambda", goal]))
    say(f"\nTables, plots and best.toml are in {safe(redact(given['out']))}.")
    for note in result.notes:
        say(safe(note))
