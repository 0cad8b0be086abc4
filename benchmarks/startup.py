"""The time of `catint --help`, and of compiling on a first run, in a read-only install too."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import CATINT, integrate, measure, save

import catint_dask


def first_runs(folder: Path, read_only: bool) -> dict:
    """Three runs of a copy of the package that has no compiled kernels, with a new home folder."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        site, home = scratch / "site", scratch / "home"
        home.mkdir()
        skip = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(catint_dask.__file__).parent, site / "catint_dask", ignore=skip)
        measure([sys.executable, "-m", "compileall", site])  # as pip does
        unset = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
        environment = {key: value for key, value in os.environ.items() if key not in unset}
        environment |= {"HOME": str(home), "PYTHONPATH": str(site)}
        # File modes do not stop root, so the copy is mounted read-only, for this command alone.
        mount = ["unshare", "-rm", "sh", "-c", 'mount --bind -o ro "$0" "$0" && exec "$@"', site]
        runs = [
            measure([*mount * read_only, *integrate(folder, scratch / f"out{n}")], env=environment)
            for n in range(3)
        ]
        kernels = {"install": len([*site.rglob("*.nbc")]), "home": len([*home.rglob("*.nbc")])}
    for run in runs:
        if run["outcome"] != "ok":
            sys.exit(run["stderr"])
    return {
        "seconds": [run["seconds"] for run in runs],
        "compiling_seconds": round(runs[0]["seconds"] - runs[2]["seconds"], 2),
        "said_so": ["compiling" in run["stderr"].lower() for run in runs],
        "kernels_cached_in": kernels,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a small workload")
    parser.add_argument("--json", type=Path)
    args = parser.parse_args()

    results = {
        " ".join(words): median(measure([*CATINT, *words])["seconds"] for _ in range(9))
        for words in (["--help"], ["integrate", "--help"])
    }
    results["first run"] = first_runs(args.folder.resolve(), read_only=False)
    results["first run, read-only"] = first_runs(args.folder.resolve(), read_only=True)
    for name, result in results.items():
        print(f"{name}: {result}")
    save(args.json, results)


if __name__ == "__main__":
    main()
