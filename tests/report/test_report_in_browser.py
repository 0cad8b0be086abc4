import csv

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from catint_dask import integrate
from catint_dask.output.report import content


def firsts(out):
    rows = pq.read_table(out / "placements.parquet").to_pylist()
    return {row["id"]: row for row in rows if row["rank"] == 1}


def read_csv(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def find_in_queue(page, words):
    page.fill("#queue-search", words)
    page.keyboard.press("Enter")


def pick(page, words):
    page.keyboard.press("/")
    page.keyboard.type(words)
    page.keyboard.press("Enter")


@pytest.fixture(scope="module")
def out(examples, tmp_path_factory):
    """The example, with every guess sent to review."""
    folder = tmp_path_factory.mktemp("report") / "out"
    integrate(examples.source, examples.destination, folder, min_confidence=1)
    return folder


def test_decisions_made_by_keyboard_are_obeyed_by_a_second_run(
    open_report, save, out, examples, catint, tmp_path
):
    before = pq.read_table(out / "placements.parquet").to_pylist()
    runner_up = next(r for r in before if r["title"] == "Solar lantern" and r["rank"] == 2)
    page = open_report(out)
    find_in_queue(page, "solar LANTERN")
    page.keyboard.press("2")
    find_in_queue(page, "cafe lock")
    pick(page, "notebooks")
    find_in_queue(page, "ukulele")
    page.keyboard.type("1w")
    pick(page, "home bath")
    find_in_queue(page, "tambourine")
    page.keyboard.press("1")
    page.keyboard.press("u")
    file, rows = save(page)
    assert [list(row) for row in rows] == [["id", "source_category", "correct_category"]] * 3

    again = tmp_path / "again"
    arguments = examples.source, examples.destination, "-o", again, "--corrections", file
    assert catint("integrate", *arguments).status == 0
    decided = {
        row["title"]: (row["category"], row["status"])
        for row in firsts(again).values()
        if row["status"] in ("corrected", "pinned")
    }
    strings = ["Soprano ukulele", "Acoustic guitar", "Guitar capo", "Violin rosin"]
    assert decided == {
        "Solar lantern": (runner_up["category"], "corrected"),
        "Café lock": ("Stationery > Notebooks", "corrected"),
        **dict.fromkeys(strings, ("Home > Bath", "pinned")),
    }
    second = open_report(again)
    assert second.inner_text(".tile.corrected b") == "2"
    assert second.inner_text(".tile.pinned b") == "4"


def test_the_page_agrees_with_the_tables(open_report, out):
    page = open_report(out)
    statuses = [row["status"] for row in firsts(out).values()]
    for status in ("linked", "review"):
        assert page.inner_text(f".tile.{status} b") == str(statuses.count(status))
    for side in ("from", "to"):
        sizes = page.locator(f"#flow .{side} small").all_inner_texts()
        assert sum(map(int, sizes)) == len(statuses)
    listed = page.locator("#queue-list .clipped").all_inner_texts()
    assert listed == [row["title"] for row in read_csv(out / "review.csv")][:12]
    mapping = read_csv(out / "mapping.csv")
    homeless = {row["source_category"] for row in mapping if row["relation"] == "no match"}
    assert "Music Room" in homeless
    assert set(page.locator("#homeless summary > .stack .path").all_text_contents()) == homeless


def test_the_map_is_searched_and_a_category_is_filed_from_it(open_report, save, out):
    page = open_report(out)
    page.fill("#map-search", "coffee corner")
    row = page.locator("#map-list details")
    assert row.count() == 1
    assert "coffee" in row.locator(".keywords").first.inner_text()
    row.locator("summary").press("Enter")
    row.get_by_role("button", name="first match").press("Enter")
    assert row.locator(".example").count() == 3
    assert [list(row.values()) for row in save(page)[1]] == [
        ["", "Mornings > Coffee Corner", "Kitchen > Hot Drinks > Coffee"]
    ]
    page.fill("#map-search", "zeppelin")
    assert page.inner_text("#map-list") == "No category matches."


def test_decisions_survive_a_reload_and_keys_do_nothing_out_of_sight(open_report, out):
    page = open_report(out)
    page.keyboard.press("1")
    assert page.is_disabled("#save")
    page.click("nav >> text=Review")
    page.keyboard.type("1j1")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    assert page.inner_text("#save") == "Save 2 decisions"
    page.get_by_role("button", name="Remove").first.click()
    assert page.inner_text("#save") == "Save 1 decision"


def test_catalog_text_stays_text(open_report, save, tmp_path):
    markup = "<!--<script> $data <img src=x onerror=document.title=1> '\""
    ids = ["=1+1", "-2", "'@a", "007", 'a,"b"\nc', "</script><script>document.title=1</script>"]
    source = pa.table(
        {
            "id": ids,
            "url": [f"javascript:alert({number})" for number in range(len(ids))],
            "title": ["odd thing &lt;b&gt;bold&lt;/b&gt;"] * len(ids),
            "category": [f"+Shop|{markup}"] * len(ids),
        }
    )
    targets = [f"=Odd|{markup}", "Plain|Tea"]
    destination = pa.table({"category": targets, "title": ["one odd thing", "green tea"]})
    options = {"source_separator": "|", "destination_separator": "|", "min_confidence": 1}
    integrate(source, destination, tmp_path / "out", **options)
    page = open_report(tmp_path / "out")
    assert markup in page.inner_text("#document")
    page.focus("#document")
    for _ in ids:
        pick(page, "odd onerror")
    page.locator("#map-list summary").first.click()
    assert page.locator("img, #document a").count() == 0
    assert page.locator("script").count() == 2
    file, rows = save(page)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]

    integrate(source, destination, tmp_path / "out", corrections=file, **options)
    after = firsts(tmp_path / "out")
    assert {id: row["status"] for id, row in after.items()} == dict.fromkeys(ids, "corrected")
    assert all(row["category"].endswith(markup) for row in after.values())


def test_a_source_that_is_only_a_taxonomy_gets_its_map(open_report, examples, tmp_path):
    source = pa.table({"category": ["Drinks > Tea", "Camping > Tents"]})
    integrate(source, examples.destination, tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert "no documents" in page.inner_text("#headline")
    assert "Outdoors > Camping > Tents" in page.text_content("#map-list")
    assert page.is_hidden("#flow")


def test_the_page_says_what_it_left_out(open_report, save, examples, tmp_path, monkeypatch):
    for limit in ("MOST_QUEUED", "MOST_MAPPED", "MOST_OFFERED"):
        monkeypatch.setattr(content, limit, 4)
    integrate(examples.source, examples.destination, tmp_path / "out", min_confidence=1)
    page = open_report(tmp_path / "out")
    waiting = len(read_csv(tmp_path / "out/review.csv"))
    assert f"the first 4 of {waiting}" in page.inner_text("#queue-about")
    assert "This page has 4 of 18" in page.inner_text("#map-about")
    page.focus("#document")
    pick(page, "Not > Listed")
    assert "left out" in page.text_content("#picker-note")
    assert save(page)[1][0]["correct_category"] == "Not > Listed"


def test_expected_accuracy_is_shown_as_hopeful(open_report, tmp_path):
    source, destination = (
        pa.table(
            {
                "url": [f"https://sites.example/{n}" for n in numbers],
                "title": [f"{['tea', 'bike', 'tent'][n % 3]} model{n}" for n in numbers],
                "category": [f"{side} {n % 3}" for n in numbers],
            }
        )
        for side, numbers in (("Shelf", range(400)), ("Aisle", range(100, 700)))
    )
    integrate(source, destination, tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert "hopeful" in page.inner_text("#expected")
    filed, right = page.locator("#expected .in-use td").all_inner_texts()[1:]
    assert (filed, right) == (page.inner_text(".tile.auto b"), "100%")


def test_a_narrow_screen_needs_no_sideways_scrolling(open_report, out):
    page = open_report(out)
    page.set_viewport_size({"width": 340, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
