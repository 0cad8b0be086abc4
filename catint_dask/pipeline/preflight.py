"""Checks before work starts: that a cluster runs the same code and sees the same files."""

import uuid
from collections.abc import Callable
from typing import Any

import fsspec
from distributed import Client

from catint_dask.catalog.files import redact
from catint_dask.pipeline.engine import ClusterError
from catint_dask.pipeline.versions import versions
from catint_dask.storage import Folder

_SHARE = (
    "Use a path that every worker mounts in the same place, or a URL such as s3://BUCKET/PATH "
    "with its credentials set on the workers too."
)


def check_versions(client: Client, seconds: float) -> None:
    """Dask itself only warns of a mismatch, and compares neither SciPy nor catint."""

    def installed() -> dict[str, str] | str:  # nested, so that it is sent whole and not by name
        try:
            from catint_dask.pipeline.versions import versions

            return versions()
        except ImportError as error:
            return str(error)

    ours = versions()
    found = _on_workers(client, seconds, installed)
    # The scheduler unpacks each graph, so it needs the same packages as a worker.
    found["The scheduler"] = _within(client, seconds, client.run_on_scheduler, installed)
    for place, theirs in found.items():
        if not isinstance(theirs, dict):
            raise ClusterError(
                f"{place} cannot load catint ({theirs}). Install catint-dask "
                f"{ours['catint-dask']} on the scheduler and on every worker."
            )
        if differences := [
            f"{name} {theirs.get(name)} (here {version})"
            for name, version in ours.items()
            if theirs.get(name) != version
        ]:
            raise ClusterError(
                f"{place} has {', '.join(differences)}. "
                "Install the same versions on the client, the scheduler and every worker."
            )


def check_shared(client: Client, work: Folder, seconds: float) -> None:
    """Every worker must read what the client wrote in the work folder, and write there too."""
    probe = work / f"probe-{uuid.uuid4().hex}"
    probe.write_json("client.json", "")
    try:
        for place, fault in _on_workers(client, seconds, _answer, probe).items():
            if fault:
                raise ClusterError(
                    redact(f"{place} cannot use the output or work folder ({fault}). {_SHARE}")
                )
    finally:
        probe.remove()


def check_readable(client: Client, location: str, seconds: float) -> None:
    """A location that the client cannot see either is left for the reader to explain."""
    if _look(location):
        return
    system, path = fsspec.url_to_fs(location)
    absolute = system.unstrip_protocol(path) if "://" not in location else location
    for place, fault in _on_workers(client, seconds, _look, absolute).items():
        if fault:
            raise ClusterError(redact(f"{place} cannot read {location} ({fault}). {_SHARE}"))


def _answer(probe: Folder) -> str | None:
    try:
        probe.read_json("client.json")
        probe.write_json(f"{uuid.uuid4().hex}.json", "")
    except FileNotFoundError:
        return "it does not see the client's files there"
    except Exception as error:  # each file system has errors of its own
        return str(error)
    return None


def _look(location: str) -> str | None:
    try:
        system, path = fsspec.url_to_fs(location, use_listings_cache=False)
        return None if system.exists(path) or system.glob(path) else "it sees no such file"
    except Exception as error:
        return str(error)


def _on_workers(
    client: Client, seconds: float, function: Callable[..., Any], *args: Any
) -> dict[str, Any]:
    """Workers that leave meanwhile are passed over: they will get no tasks."""
    answers = _within(client, seconds, client.run, function, *args, on_error="ignore")
    return {f"The worker at {address}": answer for address, answer in sorted(answers.items())}


def _within(
    client: Client, seconds: float, method: Callable[..., Any], *args: Any, **kwargs: Any
) -> Any:
    async def call() -> Any:
        return await method(*args, **kwargs)

    try:
        return client.sync(call, callback_timeout=4 * seconds)
    except TimeoutError as error:
        raise ClusterError(
            f"The cluster gave no answer to a check in {4 * seconds:g} s. A worker may be "
            f"frozen, or unable to reach the input or the output. {_SHARE}"
        ) from error
