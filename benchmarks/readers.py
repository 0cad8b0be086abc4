"""How reading scales: each format at two sizes, many small files, one large gzip, and HTML.

    python benchmarks/readers.py [formats] [files] [gzip] [html] [--scale 0.1] [--pages FOLDER]

`seconds` covers the reading stage on two worker processes, and `busy` is the CPU time that they
and the client used in it, over twice those seconds. Memory is resident, over all processes.
"""

import argparse
import gzip
import io
import json
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

import psutil
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from measure import measure, save

from catint_dask.catalog.options import ReadOptions
from catint_dask.pipeline.cluster import Where, open_run
from catint_dask.pipeline.reading import read_catalog
from catint_dask.storage import Folder

PARTS = ("formats", "files", "gzip", "html")


def made_up(folder: Path, entries: int, words: int = 20) -> pa.Table:
    from catint_dask.madeup.directories import write_pair

    write_pair(Folder.at(folder / "pair"), max(entries, 100), words=words)
    return pq.read_table(folder / "pair/destination.parquet")


def rows(table: pa.Table) -> Iterator[dict]:
    for batch in table.to_batches(10_000):
        yield from batch.to_pylist()


def slashed(row: dict) -> str:
    return row["category"].replace(" > ", "/")


def page(row: dict) -> str:
    return f"<html><head><title>{row['title']}</title></head><body><p>{row['text']}</p></body>"


def write_lines(table: pa.Table, path: Path) -> None:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows(table))


def write_array(table: pa.Table, path: Path) -> None:
    path.write_text("[" + ",\n".join(map(json.dumps, rows(table))) + "]")


def write_workbook(table: pa.Table, path: Path) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(table.column_names)
    for row in rows(table):
        sheet.append(list(row.values()))
    book.save(path)


def write_taxonomy(table: pa.Table, path: Path) -> None:
    path.write_text("\n".join(table["category"].unique().to_pylist()))


def write_dmoz(table: pa.Table, path: Path) -> None:
    with path.open("w") as file:
        file.write('<RDF xmlns:r="r" xmlns:d="d">\n')
        last = None
        for row in rows(table.sort_by("category")):
            topic = escape(slashed(row))
            if topic != last:
                file.write(f'<Topic r:id="{topic}"><catid>1</catid></Topic>\n')
            last = topic
            file.write(
                f'<ExternalPage about="{escape(row["url"])}"><d:Title>{row["title"]}</d:Title>'
                f"<d:Description>{row['text']}</d:Description><topic>{topic}</topic>"
                "</ExternalPage>\n"
            )
        file.write("</RDF>\n")


def write_curlie(table: pa.Table, path: Path) -> None:
    ids: dict[str, int] = {}
    sites = [
        f"{row['url']}\t{row['title']}\t{row['text']}\t{ids.setdefault(slashed(row), len(ids))}\n"
        for row in rows(table)
    ]
    structure = [f"{number}\t{name}\t1\n" for name, number in ids.items()]
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, lines in [("all-c.tsv", sites), ("all-s.tsv", structure)]:
            content, member = "".join(lines).encode(), tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_pages(table: pa.Table, path: Path) -> None:
    for number, row in enumerate(rows(table)):
        folder = path / slashed(row)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.html").write_text(page(row))


def write_crawl(table: pa.Table, path: Path) -> None:
    """A catalog of URLs, and beside it their pages in four WARC files."""
    pq.write_table(table.select(["url", "category"]), path)
    step = len(table) // 4 + 1
    for part in range(4):
        with gzip.open(path.with_name(f"{part}.warc.gz"), "wb", compresslevel=1) as file:
            for row in rows(table.slice(part * step, step)):
                body = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{page(row)}".encode()
                head = f"WARC-Type: response\r\nWARC-Target-URI: {row['url']}"
                file.write(f"WARC/1.0\r\n{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode())
                file.write(body + b"\r\n\r\n")


# For each format: the file's name, its writer, and the entries at the larger size.
FORMATS = {
    "parquet": ("a.parquet", pq.write_table, 1_000_000),
    "csv": ("a.csv", pyarrow.csv.write_csv, 1_000_000),
    "json lines": ("a.jsonl", write_lines, 500_000),
    "json array": ("a.json", write_array, 500_000),
    "excel": ("a.xlsx", write_workbook, 200_000),
    "taxonomy": ("a.txt", write_taxonomy, 1_000_000),
    "dmoz": ("a.rdf.u8", write_dmoz, 500_000),
    "curlie": ("a.tar.gz", write_curlie, 500_000),
    "warc": ("urls.parquet", write_crawl, 100_000),
}


def read_once(catalog: Path) -> None:
    """What each measured process does. It reports on its standard error."""

    def cpu_seconds() -> float:
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return sum(sum(process.cpu_times()[:2]) for process in family)

    options = ReadOptions(crawl=tuple(map(str, sorted(catalog.parent.glob("*.warc.gz")))))
    warm_up = pa.table({"id": ["1"], "category": ["A"]})
    with open_run(Folder.at(catalog.parent / "work"), Where(workers=2)) as run:
        run.together(*(lambda s=s: read_catalog(run, warm_up, ReadOptions(), s) for s in "ab"))
        cpu, start = cpu_seconds(), time.perf_counter()
        facts = read_catalog(run, catalog, options, "destination").stage.facts
        seconds = time.perf_counter() - start
        busy = (cpu_seconds() - cpu) / seconds / 2
    result = {"seconds": round(seconds, 2), "busy": round(busy, 2), "records": facts["used"]}
    print("\n" + json.dumps(result), file=sys.stderr)


def at_two_sizes(name: str, file: str, write, entries: int, words: int = 20) -> dict:
    results = []
    for size in (entries // 10, entries):
        with tempfile.TemporaryDirectory() as scratch:
            catalog = Path(scratch) / file
            write(made_up(Path(scratch), size, words), catalog)
            done = measure([sys.executable, __file__, "--read", catalog])
        if done["outcome"] != "ok":
            raise SystemExit(f"{name}: {done['outcome']}")
        result = json.loads(next(x for x in done["stderr"].splitlines() if x.startswith('{"sec')))
        results.append(result | {"megabytes": done["peak_memory"] >> 20})
    small, large = results
    ratio = round(large["seconds"] / small["seconds"], 1)
    print(f"{name:12} x{ratio:<5} {small}  {large}", flush=True)
    return {"name": name, "small": small, "large": large, "ratio": ratio}


def write_large_gzip(table: pa.Table, path: Path) -> None:
    """The table twenty times over, with new ids, as one gzip stream of CSV."""
    size = 0
    with gzip.open(path, "wb", compresslevel=1) as file:
        for copy in range(20):
            ids = pa.array([f"{copy}-{row}" for row in range(len(table))])
            options = pyarrow.csv.WriteOptions(include_header=not copy)
            pyarrow.csv.write_csv(table.set_column(0, "id", ids), text := io.BytesIO(), options)
            size += file.write(text.getvalue())
    print(f"{size / 1e6:,.0f} MB unpacked", flush=True)


def html_speed(folder: Path) -> dict:
    """From the bytes of real pages to term counts, in CPU time on one core; the best of five."""
    from catint_dask.catalog.records import strings
    from catint_dask.catalog.streams import decode_page
    from catint_dask.text.analyzer import Analyzer
    from catint_dask.text.html import pages_text

    pages = [gzip.decompress(path.read_bytes()) for path in sorted(folder.glob("*.html.gz"))]
    times = []
    for _ in range(5):
        start = time.process_time()
        Analyzer("english").count(pages_text(strings(map(decode_page, pages))), [2, 1])
        times.append(time.process_time() - start)
    speed = round(sum(map(len, pages)) / 1e6 / min(times), 1)
    print(f"html         {speed} MB/s on {len(pages)} pages", flush=True)
    return {"name": "html", "megabytes_per_second": speed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}; all by default.")
    parser.add_argument("--scale", type=float, default=1, help="Multiplies every size.")
    parser.add_argument("--pages", type=Path, help="A folder of *.html.gz, for the html part.")
    parser.add_argument("--json", type=Path, help="Where to save the results.")
    parser.add_argument("--read", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.read:
        return read_once(given.read)
    parts, results = given.parts or PARTS, []
    if "formats" in parts:
        for name, (file, write, entries) in FORMATS.items():
            results.append(at_two_sizes(name, file, write, int(entries * given.scale)))
    if "files" in parts:
        results.append(
            at_two_sizes("small files", "site", write_pages, int(20_000 * given.scale), 300)
        )
    if "gzip" in parts:
        entries = int(70_000 * given.scale)
        results.append(at_two_sizes("large gzip", "a.csv.gz", write_large_gzip, entries, 200))
    if "html" in parts and given.pages:
        results.append(html_speed(given.pages))
    save(given.json, results)


if __name__ == "__main__":
    main()
