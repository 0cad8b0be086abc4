"""The `catint` command. Only the chosen command's module is imported, so it starts quickly.

A command is a module in this folder with `add_arguments(parser)` and `run(**arguments)`.
"""

import gc
import io
import os
import sys
from argparse import SUPPRESS, ArgumentParser
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from catint_dask import __version__
from catint_dask.cli.terminal import note
from catint_dask.errors import CatintError

COMMANDS: dict[str, str] = {
    "integrate": "File a catalog's documents into another catalog's tree.",
    "evaluate": "Hide the documents that both catalogs list, integrate, and score.",
    "sweep": "Run the paper's grid of systems and lambdas, with tables and plots.",
    "train": "Save a model that 'integrate' takes in place of a destination.",
    "explain": "Show why a document went where it did.",
    "inspect": "Show what was read of a catalog: columns, counts, tree and problems.",
    "keywords": "Show each category's keywords and their hypernyms.",
    "export": "Write a catalog as Parquet, CSV, a URL list or SVMlight vectors.",
    "bench": "Measure scaling over workers and sizes, on made-up directories.",
}

_MISTAKE, _INTERRUPTED, _READER_GONE = 2, 130, 141


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CatintError(f"{message} (see '{self.prog} --help')")


def program() -> int:
    """`main`, for a process that does nothing else."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # a run holds BLAS to one thread anyway
    # Collections that walk all that the libraries import cost a small job half its time.
    gc.set_threshold(200_000)
    sys.setswitchinterval(0.0005)  # a thread back from compiled code waits this long for the GIL
    if any(argument.partition("=")[0] == "--workers" for argument in sys.argv):
        import_module("catint_dask.pipeline.forking").prepare_workers()  # before any slow import
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # As in `catint keywords ... | head`. Python flushes again at exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _READER_GONE
    except (CatintError, OSError, MemoryError) as error:
        note(f"catint: {_in_words(error)}")
        return _MISTAKE
    except KeyboardInterrupt:
        note("catint: interrupted")
        return _INTERRUPTED
    return 0


def _run(arguments: Sequence[str]) -> None:
    parser = _Parser(
        prog="catint",
        description="Merge one catalog into another: file each document into the destination's "
        "tree, with a confidence.",
        epilog="'catint COMMAND --help' lists a command's options.",
        allow_abbrev=False,
    )
    parser.add_argument("-V", "--version", action="version", version=f"catint {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=summary, argument_default=SUPPRESS, allow_abbrev=False
        )
        if name in arguments[:1]:
            module = import_module(f"catint_dask.cli.{name}")
            module.add_arguments(command)
            command.usage = _short_usage(command)
            module.run(**vars(command.parse_args(arguments[1:])))
            return
    parser.parse_args(arguments or ["--help"])


def _short_usage(command: ArgumentParser) -> str:
    """argparse's own usage line would list some sixty options."""
    needed = [
        f"{action.option_strings[0]} {action.metavar or action.dest.upper()}"
        if action.option_strings
        else str(action.metavar or action.dest.upper())
        for action in command._actions
        if action.required
    ]
    return " ".join(["%(prog)s", *needed, "[options]"])


def _in_words(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Free some, or run on a cluster with --scheduler."
    if not isinstance(error, OSError):
        return str(error)
    from catint_dask.catalog.files import redact  # slow to import

    words = str(error) or type(error).__name__
    if error.strerror:
        words = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif isinstance(error, FileNotFoundError):  # fsspec gives only the path
        words = f"No such file or directory: {error}"
    return redact(words)
