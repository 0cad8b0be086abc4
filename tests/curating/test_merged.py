from collections import Counter

import pyarrow as pa
import pytest

import catint_dask

ALL_AUTO = {"min_confidence": 0}


def by_id(result):
    rows = [row for row in result.merged().to_pylist() if row["id"]]
    assert max(Counter(row["id"] for row in rows).values()) == 1
    return {row["id"]: row for row in rows}


def test_it_holds_the_destination_and_what_was_filed(shop):
    shop.source += [row | {"category": "Eat"} for row in shop.destination[::3]]
    shop.source[1]["price"] = "2.50"
    result = shop.run(fixes={"s1": "Tools"}, min_confidence=1)
    assert result.statuses["linked"] == 8
    merged = by_id(result)
    assert list(merged) == [*(row["id"] for row in shop.destination), "s1"]
    assert (shop.destination[0] | {"origin": "destination"}).items() <= merged["d0"].items()
    history = {"origin": "source", "status": "corrected", "source_category": "Eat > Sweet"}
    assert (shop.source[1] | history | {"category": "Tools"}).items() <= merged["s1"].items()


def test_a_corrected_link_is_still_one_document(shop):
    for row in shop.destination:
        row["url"] = f"https://shop.example/{row['id']}"
    shop.source[0]["url"], shop.source[1]["url"] = (row["url"] for row in shop.destination[:2])
    destination = None
    for _ in range(2):
        result = shop.run(
            destination, fixes={"s0": "Tools", "s1": "Food > Fruit"}, min_confidence=1
        )
        rows = [(row["id"], row["category"]) for row in result.merged().to_pylist()]
        assert rows == [
            *((row["id"], row["category"]) for row in shop.destination),
            ("d0", "Tools"),
        ]
        destination = shop.out / "merged.parquet"


def test_last_weeks_guesses_never_come_back_as_certainties(examples, shop):
    def week(destination):
        return catint_dask.integrate(examples.source, destination, shop.out, **ALL_AUTO)

    first = week(examples.destination)
    rows = first.merged().to_pylist()
    for _ in range(2):
        again = week(shop.out / "merged.parquet")
        assert again.statuses == first.statuses
        assert list(by_id(again)) == [row["id"] for row in rows]
    placements = again.placements()
    for row in rows:
        row["category"] = rows[0]["category"] if row["status"] == "auto" else row["category"]
    assert week(pa.Table.from_pylist(rows, again.merged().schema)).placements() == placements


def test_two_weeks_with_a_changing_feed(shop):
    shop.run(fixes={"s0": "Tools"}, **ALL_AUTO)
    del shop.source[1]
    shop.source[1] |= {"title": "reworded", "text": "ripe plum"}
    shop.source.append({"id": "s99", "category": "Work > Cut", "title": "new saw"})
    # A new folder has no corrections.csv, so only merged.parquet remembers s0.
    result = shop.run(
        shop.out / "merged.parquet", shop.folder / "week 2", {"s3": "Food"}, **ALL_AUTO
    )
    merged = by_id(result)
    assert len(merged) == len(shop.destination) + 13
    assert (merged["s0"]["category"], merged["s0"]["status"]) == ("Tools", "corrected")
    assert (merged["s3"]["category"], merged["s3"]["status"]) == ("Food", "corrected")
    assert [merged[name]["status"] for name in ("s1", "s2", "s99")] == ["auto"] * 3
    assert merged["s2"]["title"] == "reworded"


def test_catalogs_that_each_number_their_rows_are_kept_apart(shop):
    for rows in (shop.source, shop.destination):
        for number, row in enumerate(rows):
            row["id"] = str(number)
    options = {"link": "none", **ALL_AUTO}
    first = by_id(shop.run(**options))
    assert first["0"]["origin"] == "destination"
    assert first["source:0"]["source_id"] == "0"
    assert by_id(shop.run(shop.out / "merged.parquet", **options)).keys() == first.keys()

    for row in shop.source:  # another supplier
        row |= {"title": f"other {row['title']}", "text": f"{row['text']} too"}
    both = by_id(shop.run(shop.out / "merged.parquet", **options))
    assert len(both) == len(first) + len(shop.source)
    assert all(both[name]["title"] == row["title"] for name, row in first.items())


@pytest.mark.parametrize("name", ["status", "Origin", "subcategory", "link"])
def test_a_carried_column_changes_nothing_in_the_next_reading(shop, name):
    shop.source = [row | {name: "auto"} for row in shop.source]
    first = shop.run(source_category="category", source_url="none", **ALL_AUTO)
    assert "auto" in first.merged()[f"source_{name}"].to_pylist()
    again = shop.run(shop.out / "merged.parquet", source_category="category", source_url="none")
    assert again.record["destination"]["tree_categories"] == 6
    assert "url" not in again.record["destination"]["columns"]


def test_empty_categories_and_their_ids_and_descriptions_last(shop):
    empty = {"category": "Toys > Kites", "category_id": "007", "category_description": "They fly."}
    shop.destination.append(empty)
    shop.run()
    result = shop.run(shop.out / "merged.parquet", fixes={"s0": "007"})
    [row] = [row for row in result.merged().to_pylist() if not row["id"]]
    assert empty.items() <= row.items()
    assert by_id(result)["s0"]["category_id"] == "007"


def test_a_column_with_two_types_becomes_text(shop):
    source = pa.Table.from_pylist([row | {"price": "ask", "stock": 1} for row in shop.source])
    destination = pa.Table.from_pylist([row | {"price": 2, "stock": 3} for row in shop.destination])
    merged = by_id(catint_dask.integrate(source, destination, shop.out, **ALL_AUTO))
    assert [merged[name][column] for column in ("price", "stock") for name in ("d0", "s0")] == [
        "2",
        "ask",
        3,
        1,
    ]


def test_a_stock_phrase_does_not_make_two_suppliers_rows_the_same(shop):
    shop.source = [row | {"text": "Free shipping"} for row in shop.source]
    first = by_id(shop.run(**ALL_AUTO))
    shop.source = [row | {"title": f"other {row['title']}"} for row in shop.source]
    both = by_id(shop.run(shop.out / "merged.parquet", **ALL_AUTO))
    assert len(both) == len(first) + len(shop.source)


@pytest.mark.parametrize(
    ("mark", "separator", "categories"), [("|", "|", 6), ("/", "none", 4), ("/", None, 6)]
)
def test_paths_are_split_next_week_as_they_were_this_week(shop, mark, separator, categories):
    for row in shop.destination:
        row["category"] = row["category"].replace(" > ", mark)
    first = shop.run(destination_separator=separator)
    merged = first.merged()
    second = shop.run(shop.out / "merged.parquet")
    third = catint_dask.integrate(merged, merged, shop.out.with_name("third"))
    for result in first, second, third:
        assert result.record["destination"]["tree_categories"] == categories
