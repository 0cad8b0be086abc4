"""Write a workload: a folder of source.parquet, destination.parquet and gold.parquet."""

import argparse
import gzip
import random
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from catint_dask.madeup.directories import write_pair
from catint_dask.storage import Folder

PAGE_CATEGORIES = 40
FLAT_CATEGORIES = 20_000


def directory(out: Path, entries: int, words: int, html: bool, seed: int) -> None:
    """A made-up web directory and a smaller one to file into it."""
    write_pair(Folder.at(out), entries, words=words, html=html, seed=seed)


def pages(out: Path, folder: Path, count: int) -> None:
    """Real pages, repeated as needed. Each copy loses a tenth of its paragraphs, at random.

    The categories are arbitrary groups of the originals, so accuracy here means nothing.
    """
    files = sorted(folder.glob("*.htm*"))
    originals = [
        (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()) for file in files
    ]
    chance, rows = random.Random(0), []
    for number in range(count):
        original = number % len(originals)
        first, *rest = originals[original].decode(errors="replace").split("<p>")
        kept = [piece if chance.random() > 0.1 else piece[piece.find("</p>") :] for piece in rest]
        html = "<p>".join([first, *kept]) + f"<p>copy{number}</p>"
        group = original % PAGE_CATEGORIES
        category = f"Section {group % 5} > Topic {group}"
        rows.append({"id": f"page-{number}", "category": category, "html": html})
    split = count * 3 // 4
    source = pa.Table.from_pylist(rows[split:])
    shelves = [f"Shelf {chance.randrange(10)}" for _ in rows[split:]]
    out.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.Table.from_pylist(rows[:split]), out / "destination.parquet", 100)
    pq.write_table(_with(source, category=shelves), out / "source.parquet", 100)
    pq.write_table(source.select(["id", "category"]), out / "gold.parquet")


def wide(out: Path, entries: int) -> None:
    """A plain pair, and four of unusual shapes."""
    for name in ("plain", "flat", "lopsided", "identical"):
        write_pair(Folder.at(out / name), entries, seed=1)
    write_pair(Folder.at(out / "long"), max(entries // 50, 100), words=5000, html=True, seed=1)

    destination = pq.read_table(out / "plain" / "destination.parquet")
    paths = sorted(pc.unique(destination["category"]).to_pylist())
    groups = min(FLAT_CATEGORIES, len(paths))
    flat = [paths[n * groups // len(paths) * len(paths) // groups] for n in range(len(paths))]
    _rename(out / "flat", paths, [path.replace(" > ", " ") for path in flat])

    sizes = np.bincount(pc.index_in(destination["category"], pa.array(paths)).to_numpy())
    cut = int(np.searchsorted(np.cumsum(sizes), 0.9 * entries))
    _rename(out / "lopsided", paths, ["Everything"] * cut + paths[cut:])

    own = np.arange(entries) % 10 == 0
    same = _with(
        destination,
        title=pc.if_else(own, destination["title"], "Home page"),
        text=pc.if_else(own, destination["text"], ""),
    )
    pq.write_table(same, out / "identical" / "destination.parquet")


def _rename(folder: Path, old: list[str], new: list[str]) -> None:
    for file in (folder / "destination.parquet", folder / "gold.parquet"):
        table = pq.read_table(file)
        renamed = pa.array(new).take(pc.index_in(table["category"], pa.array(old)))
        pq.write_table(_with(table, category=renamed), file)


def _with(table: pa.Table, **columns) -> pa.Table:
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = parser.add_subparsers(required=True)

    def kind(function):
        command = kinds.add_parser(function.__name__, help=function.__doc__)
        command.set_defaults(function=function)
        command.add_argument("out", type=Path)
        return command.add_argument

    add = kind(directory)
    add("--entries", type=int, default=270_000)
    add("--words", type=int, default=20)
    add("--html", action="store_true")
    add("--seed", type=int, default=0)
    add = kind(pages)
    add("folder", type=Path, help="holds .html or .html.gz files")
    add("--count", type=int, default=2000)
    kind(wide)("--entries", type=int, default=100_000)
    args = vars(parser.parse_args())
    args.pop("function")(**args)


if __name__ == "__main__":
    main()
