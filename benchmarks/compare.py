"""Run catint and its peers in turn on folders of source, destination and gold Parquet files."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import accuracy, integrate, measure, pair, save

PEERS = {
    script.stem.removeprefix("run_"): script
    for script in sorted(Path(__file__).with_name("peers").glob("run_*.py"))
}


def run_once(name: str, folder: Path, args: argparse.Namespace) -> dict:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        if name == "catint":
            result = measure(integrate(folder, out, *shlex.split(args.options)))
        else:
            result = measure([args.python, PEERS[name], *pair(folder), out], args.limit)
        if result["outcome"] == "ok":
            result["accuracy"] = accuracy(folder, out)
    print(f"{folder.name} {name}: {result['seconds']} s, {result['outcome']}", file=sys.stderr)
    return result


def compare(folder: Path, args: argparse.Namespace) -> dict[str, dict]:
    runs: dict[str, list[dict]] = {name: [] for name in ["catint", *args.peers]}
    for _ in range(args.repeats):
        for name, earlier in runs.items():
            if not earlier or earlier[-1]["outcome"] == "ok":
                earlier.append(run_once(name, folder, args))
        if runs["catint"][-1]["outcome"] != "ok":
            sys.exit(runs["catint"][-1]["stderr"])
    return {name: summarise(own, runs["catint"]) for name, own in runs.items()}


def summarise(runs: list[dict], catint: list[dict]) -> dict:
    """A ratio is taken within each round. At a limit, the seconds and ratio are lower bounds."""
    ratios = [own["seconds"] / ours["seconds"] for own, ours in zip(runs, catint, strict=False)]
    scores = [run["accuracy"] for run in runs if "accuracy" in run]
    return {
        "outcome": runs[-1]["outcome"],
        "seconds": median(run["seconds"] for run in runs),
        "ratio": round(median(ratios), 2),
        "peak_memory": max(run["peak_memory"] for run in runs),
        "accuracy": median(scores) if scores else None,
        "each_run": [run["seconds"] for run in runs],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["napkinxc"])
    parser.add_argument("--python", default=sys.executable, help="the peers' interpreter")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--limit", type=float, default=600, help="seconds allowed to a peer")
    parser.add_argument("--options", default="", help="for catint, as in --options='--workers 2'")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()

    results = {}
    for folder in args.folders:
        results[folder.name] = compare(folder, args)
        save(args.json, results)
    print("| Work | Tool | Seconds | Times catint's | Peak MB | Accuracy |\n" + "|---" * 6 + "|")
    for work, tools in results.items():
        for name, row in tools.items():
            score = f"{row['accuracy']:.3f}" if row["outcome"] == "ok" else row["outcome"]
            figures = f"{row['seconds']:.2f} | {row['ratio']} | {row['peak_memory'] / 1e6:.0f}"
            print(f"| {work} | {name} | {figures} | {score} |")
    for name in ["catint", *args.peers]:
        rows = [tools[name] for tools in results.values()]
        if len(rows) > 1 and all(row["outcome"] == "ok" for row in rows):
            print(f"| summed | {name} | {sum(row['seconds'] for row in rows):.2f} | | | |")


if __name__ == "__main__":
    main()
