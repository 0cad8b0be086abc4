import csv
from types import SimpleNamespace

import pytest

import catint_dask

TOPICS = {
    "Food > Fruit": "apple pear plum cherry orchard juicy",
    "Food > Bread": "loaf rye sourdough crust bakery flour",
    "Tools > Saws": "saw blade teeth timber cutting plank",
    "Tools > Drills": "drill bit chuck cordless torque masonry",
}
SHELVES = ["Eat > Sweet", "Eat > Baked", "Work > Cut", "Work > Bore"]


def documents(prefix, categories, each, ending):
    rows = []
    for category, topic in zip(categories, TOPICS.values(), strict=True):
        words = topic.split() * 2
        for at in range(each):
            name = f"{prefix}{len(rows)}"
            title = f"{words[at]} {words[at + 1]} {ending}{len(rows)}"
            text = " ".join(words[at + 2 : at + 6])
            rows.append({"id": name, "category": category, "title": title, "text": text})
    return rows


def write_rows(path, rows, encoding="utf-8", **dialect):
    names = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, names, **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def shop(tmp_path):
    """Two small catalogs as lists of rows, to be changed at will, and `run` to integrate them."""

    def run(destination=None, out=None, fixes=None, **options):
        source = write_rows(tmp_path / "source.csv", shop.source)
        destination = destination or write_rows(tmp_path / "destination.csv", shop.destination)
        if fixes:
            rows = [{"id": name, "correct_category": path} for name, path in fixes.items()]
            options["corrections"] = write_rows(tmp_path / "fixes.csv", rows)
        return catint_dask.integrate(source, destination, out or shop.out, **options)

    def verdicts(result):
        rows = result.placements().to_pylist()
        return {row["id"]: (row["category"], row["status"]) for row in rows if row["rank"] == 1}

    def files():
        return {path.name: path.read_bytes() for path in shop.out.iterdir() if path.is_file()}

    shop = SimpleNamespace(
        source=documents("s", SHELVES, 3, "new"),
        destination=documents("d", TOPICS, 6, "old"),
        folder=tmp_path,
        out=tmp_path / "out",
        run=run,
        verdicts=verdicts,
        files=files,
        read=read_rows,
        write=write_rows,
    )
    return shop
