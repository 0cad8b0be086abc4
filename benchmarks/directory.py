"""A whole directory on local workers: time, memory, growth with size, and the gain from a core."""

import argparse
import json
import sys
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import median

from measure import accuracy, integrate, measure, save

from catint_dask.evaluation.scaling import ASSUMED, ONE_MACHINE, PROJECTED_WORKERS, project


def run(folder: Path, workers: int) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        result = measure(integrate(folder, out, "--workers", workers))
        if result["outcome"] != "ok":
            sys.exit(f"{result['stderr']}\n{result['outcome']}")
        result["accuracy"] = accuracy(folder, out)
        result["stages"] = json.loads((out / "run.json").read_text())["stages"]
        result["trace"] = json.loads((out / ".catint/trace.json").read_text())
        result["disk"] = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    print(
        f"{folder.name}, --workers {workers}: {result['seconds']:.1f} s, "
        f"{result['peak_memory'] / 1e9:.2f} GB in all, "
        f"{result['client_peak_memory'] / 1e9:.2f} GB in the client, "
        f"{result['disk'] / 1e9:.2f} GB left on disk, accuracy {result['accuracy']}",
        flush=True,
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", type=Path, help="run on one worker and on two")
    parser.add_argument("large", type=Path, nargs="?", help="run once, on two workers")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()

    rounds = [(run(args.small, 1), run(args.small, 2)) for _ in range(args.repeats)]
    gain = median(one["seconds"] / two["seconds"] for one, two in rounds)
    print(f"Two workers are {gain:.2f} times as fast as one.")
    results = {"small": rounds, "gain": gain}
    if args.large:
        large = run(args.large, 2)
        growth = large["seconds"] / median(two["seconds"] for _, two in rounds)
        print(f"The large pair takes {growth:.1f} times as long as the small one.")
        print(f"With no network, the model gives {project(large, 2, ONE_MACHINE)['seconds']} s.")
        for gigabits, workers in product((1, 10), PROJECTED_WORKERS):
            network = replace(ASSUMED, bytes_per_second=gigabits * 1e9 / 8)
            print(
                f"Projected at {gigabits} Gbit/s, not measured:", project(large, workers, network)
            )
        results |= {"large": large, "growth": growth}
    save(args.json, results)


if __name__ == "__main__":
    main()
