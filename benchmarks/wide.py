"""Time every command and preset on each workload, to find what is slow on unusual shapes."""

import argparse
import sys
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
from measure import CATINT, measure, pair, save

from catint_dask.settings import PRESETS


def commands(folder: Path, out: Path) -> dict[str, list]:
    """In an order in which each finds what it needs from those before."""
    source, destination = pair(folder)
    first = pq.read_table(source, columns=["id"])["id"][0].as_py()
    answers = ["--answers", folder / "gold.parquet"]
    return {
        **{
            preset: ["integrate", source, destination, "-o", out / preset, "--preset", preset]
            for preset in PRESETS
        },
        "again": ["integrate", source, destination, "-o", out / "default"],
        "explain": ["explain", out / "default", first],
        "train": ["train", destination, "-o", out / "model"],
        "from-model": ["integrate", source, out / "model", "-o", out / "applied"],
        "inspect": ["inspect", destination],
        "keywords": ["keywords", destination],
        **{
            f"export-{suffix}": ["export", destination, "-o", out / f"export.{suffix}"]
            for suffix in ("parquet", "csv", "txt", "svm")
        },
        "evaluate": ["evaluate", source, destination, *answers],
        "sweep": ["sweep", source, destination, "-o", out / "sweep", *answers],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--only", nargs="+", default=(), help="names from the table's first column")
    parser.add_argument("--limit", type=float, default=120, help="seconds allowed to a command")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()

    results: dict[str, dict] = {}
    for folder in args.folders:
        with tempfile.TemporaryDirectory() as out:
            for name, words in commands(folder, Path(out)).items():
                if name in (args.only or [name]):
                    run = measure([*CATINT, *words], args.limit)
                    print(folder.name, name, run["seconds"], run["outcome"], file=sys.stderr)
                    results.setdefault(name, {})[folder.name] = run
                    save(args.json, results)
    print("| Command |", *(f"{folder.name} |" for folder in args.folders))
    print("|---" * (len(args.folders) + 1) + "|")
    for name, runs in results.items():
        print(f"| {name} |", *(f"{cell(run)} |" for run in runs.values()))


def cell(run: dict) -> str:
    figures = f"{run['seconds']:.1f} s, {run['peak_memory'] / 1e6:.0f} MB"
    return figures if run["outcome"] == "ok" else f"{figures} ({run['outcome'].partition(':')[0]})"


if __name__ == "__main__":
    main()
