import hashlib

import pytest

from catint_dask.pipeline import lesson
from catint_dask.pipeline.placing import rehearsal

TOPICS = {"Birds": "b", "Fish": "f", "Trees": "t"}


def numbered(rows):
    return [row | {"id": str(number)} for number, row in enumerate(rows)]


def test_a_link_is_filed_wherever_the_destination_has_it(integrate, documents):
    destination = documents("d", TOPICS)
    bird = destination[0]
    destination[0] = bird | {"category": "Fish"}
    destination.append(bird | {"category": "Trees"})
    rows = integrate([bird | {"category": "Shelf"}], destination).rows
    assert [(row["category"], row["status"], row["confidence"]) for row in rows] == [
        ("Fish", "linked", 1),
        ("Trees", "linked", 1),
    ]


def test_row_numbers_never_link_even_in_catalogs_that_are_sorted_alike(integrate, documents):
    source, destination = (numbered(documents("", TOPICS, seed=seed)) for seed in (1, 2))
    outcome = integrate(source, destination)
    assert (outcome.record["links"]["count"], outcome.record["links"]["equal_ids"]) == (0, 36)
    assert "--link id" in outcome.record["links"]["decision"]
    assert integrate(source, destination, link="id").record["links"]["count"] == 36


def test_one_equal_id_does_not_link_on_boilerplate(integrate):
    tent, grinder = (
        [{"id": "1", "category": "Shop", "title": title, "text": "Free shipping"}]
        for title in ("Dome tent for camping", "Coffee grinder")
    )
    assert integrate(grinder, tent).record["links"]["count"] == 0
    assert integrate(tent, tent).record["links"]["count"] == 1


def test_numbers_link_where_the_documents_are_alike(integrate, documents):
    destination = numbered(documents("", TOPICS))
    source = [
        row | {"title": row["title"].upper() + " (new)", "text": ""} for row in destination[::3]
    ]
    assert integrate(source, destination).record["links"]["by_id"] == 12
    assert integrate(source, destination, link="none").record["links"]["count"] == 0


def test_urls_link_but_not_one_that_many_documents_share(integrate, documents):
    destination = [row | {"url": "https://shop.example/"} for row in documents("d", TOPICS)]
    destination[-1]["url"] = "https://www.shop.example/Oak"
    urls = ["http://shop.example/Oak/", "http://shop.example/oak", "https://shop.example/"]
    source = [
        {"id": f"s{at}", "category": "X", "title": "thing", "url": url}
        for at, url in enumerate(urls)
    ]
    first = integrate(source, destination).first
    assert [first[f"s{at}"]["status"] == "linked" for at in range(3)] == [True, False, False]


def test_links_decide_what_text_cannot(integrate, documents):
    destination = documents("d", {"Left": "same", "Right": "same"}, each=40)
    shelves = {"Left": "One", "Right": "Two"}
    links = [row | {"category": shelves[row["category"]]} for row in destination[::4]]
    new = documents("s", {"One": "same", "Two": "same"}, each=10, seed=1)
    outcome = integrate(links + new, destination)
    assert sum(shelves[outcome.category(row["id"])] == row["category"] for row in new) >= 18


@pytest.mark.parametrize("how", ["trained again", "reserve", "leak"])
def test_links_are_judged_as_new_documents(integrate, documents, monkeypatch, how):
    """Their categories are arbitrary, so only a model that has seen them can get them right."""
    destination = documents("d", dict.fromkeys("ABCD", "same"), each=100)
    for row in destination:
        row["title"] += " " + hashlib.sha256(row["id"].encode()).digest()[:12].hex(" ", 4)
    if how == "reserve":
        monkeypatch.setattr(lesson, "RESERVE_FROM", 0)
        for module in (lesson, rehearsal):
            monkeypatch.setattr(module, "RESERVE_EVERY", 3)
    if how == "leak":
        monkeypatch.setattr(rehearsal, "learn", lambda run, model, *_: model)
    source = [row | {"category": "Shelf"} for row in destination[::2]]
    record = integrate(source, destination).record
    assert record["links"]["held_out"] >= 50
    accuracy = record["expected_accuracy"][0]["accuracy"]
    assert accuracy > 0.8 if how == "leak" else accuracy < 0.45
    assert any(stage["name"] == "fit without links" for stage in record["stages"]) == (
        how == "trained again"
    )
