"""Does review.csv's order teach more than chance?

    python benchmarks/review_order.py SPLITS

SPLITS is a folder of tasks, or several tasks. A task is a folder with source.parquet,
destination.parquet and gold.parquet (id, category). Each is integrated with no corrections,
with the first 100 rows of review.csv that have a true answer corrected, and with 100 random
documents corrected. All three are scored on the same documents: those corrected in neither.
"""

import argparse
import csv
import random
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

import catint_dask
from catint_dask.output.cells import id_from


def rightly_placed(
    task: Path, out: Path, gold: dict[str, list[str]], taught: list[str]
) -> set[str]:
    """Integrate with these documents corrected, and return the ids that come out right."""
    out.mkdir(exist_ok=True)
    with (out / "corrections.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(name, f"id:{name}", gold[name][0]) for name in taught]
        csv.writer(file).writerows([("id", "exact_id", "correct_category"), *rows])
    result = catint_dask.integrate(task / "source.parquet", task / "destination.parquet", out)
    rows = result.placements().select(["id", "rank", "category"]).to_pylist()
    return {r["id"] for r in rows if r["rank"] == 1 and r["category"] in gold.get(r["id"], ())}


def answers(task: Path) -> tuple[dict[str, list[str]], set[str]]:
    """Each document's true categories, and the documents with one that the destination has."""
    known = set(pq.read_table(task / "destination.parquet", columns=["category"])[0].to_pylist())
    gold = defaultdict(list)
    for row in pq.read_table(task / "gold.parquet").to_pylist():
        gold[row["id"]].append(row["category"])
    for categories in gold.values():
        categories.sort(key=lambda category: category not in known)
    return dict(gold), {name for name, categories in gold.items() if categories[0] in known}


def measure(task: Path, count: int, draws: int) -> np.ndarray:
    """Accuracy with no corrections, with random ones, and with the first of review.csv."""
    gold, answerable = answers(task)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        untaught = rightly_placed(task, out, gold, [])
        with (out / "review.csv").open(newline="", encoding="utf-8-sig") as file:
            queue = [id_from(row["id"], row["exact_id"]) for row in csv.DictReader(file)]
        first = [name for name in queue if name in answerable][:count]
        in_order = rightly_placed(task, out, gold, first)
        scores = []
        for seed in range(draws):
            drawn = random.Random(seed).sample(sorted(answerable), len(first))
            by_chance = rightly_placed(task, out, gold, drawn)
            rest = gold.keys() - {*first, *drawn}
            scores.append(
                [len(rest & right) / len(rest) for right in (untaught, by_chance, in_order)]
            )
    return np.mean(scores, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("splits", nargs="+", type=Path)
    parser.add_argument("--corrections", type=int, default=100)
    parser.add_argument("--draws", type=int, default=3, help="random samples to average over")
    given = parser.parse_args()
    tasks = sorted(gold.parent for folder in given.splits for gold in folder.rglob("gold.parquet"))
    if not tasks:
        parser.error("no gold.parquet was found")
    line = "| {} | {:.3f} | {:.3f} | {:.3f} |"
    print("| Task | No corrections | Random | In order |\n|---|---|---|---|")
    scores = []
    for task in tasks:
        scores.append(measure(task, given.corrections, given.draws))
        print(line.format(task.name, *scores[-1]), flush=True)
    print(line.format("mean", *np.mean(scores, axis=0)))


if __name__ == "__main__":
    main()
