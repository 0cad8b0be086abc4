"""Printing. Catalog text may hold anything, so what would steer a terminal is spelled out."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

# Control codes but the line feed, Unicode's line breaks, direction overrides, lone surrogates.
_STEERING = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(value: object) -> str:
    """A value as one harmless line, to be set inside a message or a table."""
    return _spelled_out(re.sub(r"[\t\n\r]+", " ", str(value)))


def say(text: str = "") -> None:
    """Print a result, on standard output."""
    print(_spelled_out(text))


def note(text: str) -> None:
    """Print what is not a result, on standard error."""
    print(_spelled_out(text), file=sys.stderr, flush=True)


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    """Rows as aligned columns."""
    from rich.cells import cell_len  # Rich is slow to import, and most commands print no table

    lines = [[safe(cell) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    )


def _spelled_out(text: str) -> str:
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)
