"""Refit the built-in weights of the ranking and the confidence, or cross-validate them.

    python scripts/weights/fit.py CATALOGS CACHE [--check | --ablate]

CATALOGS holds NAME.parquet for each name in pairs.toml, with `id`, `category`, `title` and `text`,
where equal ids are the same item. Crosswalks are in the folder `crosswalks` beside it.
CACHE keeps the features: empty it when they change.
"""

import argparse
import json
import tomllib
from pathlib import Path

import numpy as np
from networks import fit_ranker
from scenarios import Cases, cases_of, crosswalked, related, unrelated

from catint_dask.placement import ranker

_PAIRS = tomllib.loads(Path(__file__).with_name("pairs.toml").read_text())
_WEIGHTS = {
    "cold": 1.0,
    "warm": 1.0,
    "few-links": 0.7,
    "rules": 0.15,
    "unrelated": 0.5,
    "feed-1": 1.0,
    "feed-2": 1.0,
}
_OTHER_WEIGHT = 0.25

Lessons = dict[tuple[str, str], Cases]  # by pair and scenario


def gather(catalogs: Path, cache: Path) -> Lessons:
    lessons = {}
    for kind in (related, unrelated, crosswalked):
        for pair in _PAIRS[kind.__name__]:
            folder = cache / pair.replace(":", "-")
            if not (folder / "done").exists():
                folder.mkdir(parents=True, exist_ok=True)
                for scenario in kind(catalogs, pair):
                    if not (file := folder / f"{scenario.name}.npz").exists():
                        cases_of(scenario).save(file)
                (folder / "done").touch()
            lessons |= {
                (pair, file.stem): Cases.load(file) for file in sorted(folder.glob("*.npz"))
            }
    return lessons


def fit(lessons: Lessons, names: list[str], without: set[str]) -> ranker.Ranker:
    """Leaves out each pair that has one of the catalogs named in `without`."""
    weighed = [
        (cases, _WEIGHTS.get(scenario, _OTHER_WEIGHT))
        for (pair, scenario), cases in lessons.items()
        if without.isdisjoint(pair.split(":"))
    ]
    return fit_ranker(weighed, names)


def measure(fitted: ranker.Ranker, cases: Cases) -> list[float]:
    """Accuracy, hands-free share, calibration error, and the auto share of the homeless."""
    ranking = fitted.rank(cases.candidates, cases.features, fitted.unadjusted())
    right = (cases.is_right & (cases.candidates == ranking.categories[:, :1])).any(axis=1)
    confidence = ranking.confidences[:, 0]
    precision = np.cumsum(right[np.argsort(-confidence)]) / np.arange(1, len(right) + 1)
    hands_free = (np.flatnonzero(precision >= 0.9).max(initial=-1) + 1) / len(right)
    error = np.abs(np.bincount((confidence * 10).astype(int), right - confidence)).sum() / len(
        right
    )
    homeless = confidence[~cases.has_home]
    return [right.mean(), hands_free, error, np.sum(homeless >= 0.8) / max(len(homeless), 1)]


def cross_validate(lessons: Lessons, names: list[str]) -> dict[tuple[str, str], list[float]]:
    """Judge each pair by weights that saw no catalog on the same subject as its source."""
    figures = {}
    for subject in map(set, _PAIRS["subjects"]):
        fitted = fit(lessons, names, subject)
        figures |= {
            k: measure(fitted, c) for k, c in lessons.items() if k[0].split(":")[0] in subject
        }
    return figures


def show(title: str, figures: dict[tuple[str, str], list[float]], scenarios: list[str]) -> None:
    for scenario in scenarios:
        kinds = {"unrelated": "unrelated", "feed": "crosswalked"}
        pairs = _PAIRS[kinds.get(scenario.partition("-")[0], "reported")]
        rows = np.array([figures[pair, scenario] for pair in pairs])
        means = "accuracy {:.3f}  hands-free {:.3f}  calibration {:.3f}  homeless auto {:.3f}"
        each = rows[:, 3 if scenario.startswith(("branch", "unrelated")) else 0]
        print(
            f"{title:18}{scenario:19}", means.format(*rows.mean(axis=0)), each.round(3), flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("catalogs", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--check", action="store_true", help="leave out one subject at a time")
    parser.add_argument("--ablate", action="store_true", help="and one kind of evidence at a time")
    arguments = parser.parse_args()
    lessons = gather(arguments.catalogs, arguments.cache)
    names, scenarios = list(next(iter(lessons.values())).features), sorted({s for _, s in lessons})
    if arguments.check or arguments.ablate:
        show("left out", cross_validate(lessons, names), scenarios)
        for kind in sorted({name.split(".")[0] for name in names}) if arguments.ablate else []:
            rest = [name for name in names if not name.startswith(f"{kind}.")]
            show(f"no {kind}", cross_validate(lessons, rest), ["cold", "warm", "taxonomy"])
        return
    fitted = fit(lessons, names, set())
    show("fitted", {key: measure(fitted, cases) for key, cases in lessons.items()}, scenarios)
    saved = {
        name: {
            key: list(value) if key == "features" else value.astype(float).round(5).tolist()
            for key, value in vars(network).items()
        }
        for name, network in vars(fitted).items()
    }
    Path(ranker.__file__).with_name("weights.json").write_text(json.dumps(saved) + "\n")


if __name__ == "__main__":
    main()
