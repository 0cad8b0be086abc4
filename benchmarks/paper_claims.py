"""Try the paper's four claims on real pairs: prints the tables of docs/paper.md, draws its plots.

python benchmarks/paper_claims.py ../shared/data/catalogs docs/images
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from catint_dask import sweep
from catint_dask.evaluation.grid import DESTINATION_LAMBDAS, SYSTEMS, curves, title_of
from catint_dask.output.plots import draw_curves

PAIRS = ["swift:ios", "nixpkgs:gentoo", "slackbuilds:freebsd", "walmart:amazon", "msc:lcc"]
AVERAGES = ("macro", "micro")
SVM, ECI, KSE = map(SYSTEMS.index, ["eci-svm", "eci-me", "kse-me"])


def run_pair(catalogs, pair):
    files = [catalogs / f"{name}.parquet" for name in pair.split(":")]
    described = files[1].with_suffix(".categories.csv")
    options = {"destination_descriptions": str(described)} if described.exists() else {}
    with tempfile.TemporaryDirectory() as out:
        return sweep(*files, out, **options)


def cube(result, name):
    """Per cent, as systems x averages x destination lambdas x source lambdas."""
    found = [curves(result.points, f"{average}_{name}") for average in AVERAGES]
    values = [
        [[list(each[at, system].values()) for at in DESTINATION_LAMBDAS] for each in found]
        for system in SYSTEMS
    ]
    return 100 * np.array(values)


def count(cells):
    return f"{cells.sum()} of {cells.size}"


def leads(values, system):
    return values[system] > np.delete(values, system, axis=0).max(axis=0)


def claims(result):
    """For each table of the page, this pair's row."""
    precision, recall, f1 = (cube(result, name) for name in ("precision", "recall", "f1"))
    rise, fall = (values[..., -1] - values[..., 0] for values in (precision, recall))
    best = f1[:, 1].reshape(len(SYSTEMS), -1).max(axis=1)
    return {
        "pairs": {
            "Test documents": f"{result.facts['test_documents']:,}",
            "Training documents": f"{result.facts['training_documents']:,}",
            **{f"`{system}`": f"{score:.1f}" for system, score in zip(SYSTEMS, best, strict=True)},
            "Best at": f"{result.best.source_lambda:g}, {result.best.destination_lambda:g}",
        },
        "a": {
            "Precision rises": count(rise > 0),
            "Mean change": f"{rise.mean():+.1f}",
            "Recall falls": count(fall < 0),
            "Mean change ": f"{fall.mean():+.1f}",
        },
        "b": {
            "Best precision": count(leads(precision, KSE)),
            "Best F1": count(leads(f1, KSE)),
            "F1 less `eci-me`'s": f"{(f1[KSE] - f1[ECI]).mean():+.1f}",
            "F1 less `eci-svm`'s": f"{(f1[KSE] - f1[SVM]).mean():+.1f}",
        },
        "c": {
            "`eci-svm` has the best recall": count(leads(recall, SVM)),
            "`kse-me` has, at destination λ 0.05": count(leads(recall, KSE)[:, -1]),
        },
        "d": {
            "`kse-me`'s recall is higher": count(recall[KSE] > recall[ECI]),
            "Mean difference": f"{(recall[KSE] - recall[ECI]).mean():+.1f}",
        },
    }


def plot(results, average, file):
    figure = Figure((2.1 * len(results), 5.6), layout="constrained")
    panels = figure.subplots(3, len(results), sharex=True)
    for row, name in zip(panels, ("precision", "recall", "f1"), strict=True):
        row[0].set_ylabel(title_of(f"{average}_{name}"))
        for panel, result in zip(row, results.values(), strict=True):
            draw_curves(panel, result.points, f"{average}_{name}", DESTINATION_LAMBDAS[-1])
    for top, bottom, pair in zip(panels[0], panels[-1], results, strict=True):
        top.set_title(pair, size=10)
        bottom.set_xlabel("source λ")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(picture := io.BytesIO(), dpi=90)
    Image.open(picture).convert("RGB").quantize(128).save(file, optimize=True)


def main(catalogs, images):
    results = {pair: run_pair(catalogs, pair) for pair in PAIRS}
    rows = {pair: claims(result) for pair, result in results.items()}
    for table, header in rows[PAIRS[0]].items():
        print(f"\n{table}\n\n| Pair | {' | '.join(map(str.strip, header))} |")
        print("|---|" + "---:|" * len(header))
        for pair, tables in rows.items():
            print(f"| `{pair}` | {' | '.join(tables[table].values())} |")
    images.mkdir(exist_ok=True)
    for average in AVERAGES:
        plot(results, average, images / f"paper-{average}.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
