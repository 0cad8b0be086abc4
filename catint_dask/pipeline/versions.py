"""Which code is running: checkpoints and workers must match it."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

# Those that tasks are sent through, or whose release can change a result.
_LIBRARIES = (
    "dask",
    "distributed",
    "fsspec",
    "nltk",
    "numba",
    "numpy",
    "pyarrow",
    "pydantic",
    "pystemmer",
    "scipy",
    "selectolax",
)
_SOURCE = (".py", ".json", ".parquet")  # the ranker's weights and the hypernyms decide results too


@cache
def code_digest(package: Path = Path(__file__).parents[1]) -> str:
    """A hash of catint's source. Two installs from Git can share a version number and differ."""
    digest = hashlib.sha256()
    for path in sorted(path for path in package.rglob("*") if path.suffix in _SOURCE):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


def versions() -> dict[str, str]:
    return {
        "catint-dask": f"{metadata.version('catint-dask')}+{code_digest()}",
        "python": ".".join(platform.python_version_tuple()[:2]),
        **{name: metadata.version(name) for name in _LIBRARIES},
    }
