import json
import shutil

import pytest

import catint_dask


@pytest.mark.parametrize("preset", ["default", "kse-me"])
def test_the_candidates_are_those_that_were_written(shop, preset):
    rows = [row for row in shop.run(preset=preset).placements().to_pylist() if row["id"] == "s6"]
    before = sorted(shop.out.rglob("*"))
    candidates = catint_dask.explain(shop.out, "s6")["candidates"]
    pairs = [
        [(each["category"], each["confidence"]) for each in side] for side in (candidates, rows)
    ]
    assert pairs[0] == pairs[1]
    assert {"saw", "blade"} <= set(candidates[0]["words"])
    assert sorted(shop.out.rglob("*")) == before


def test_each_kind_of_evidence_is_shown(shop, catint):
    shop.source += [row | {"category": "Work > Cut"} for row in shop.destination[12:14]]
    shop.source[6]["title"] += "\x1b[2J [bold]"
    shop.run(fixes={"s7": "Tools > Saws"}, link="id")
    found = json.loads(catint("explain", shop.out, "s6", "--json").out)
    first = found["candidates"][0]
    saws = {row["id"]: row["title"] for row in shop.destination[12:18]}
    documents = [each for each in first["neighbours"] if each["kind"] == "document"]
    assert documents
    assert all(saws[each["id"]] == each["title"] for each in documents)
    assert (first["source"]["links_here"], first["source"]["links"]) == (3, 3)
    assert first["source"]["share"] > 0.5

    text = catint("explain", shop.out, "s6").out
    assert "1. Tools > Saws" in text
    assert "3 of 3 linked or corrected" in text
    assert "[bold]" in text
    assert "\x1b" not in text
    assert catint_dask.explain(shop.out, "d12")["link"] == "d12"
    assert "a person filed it" in catint("explain", shop.out, "s7").out


def test_what_cannot_be_explained_gets_a_message(shop, catint):
    def message(name):
        done = catint("explain", shop.out, name)
        assert done.status == 2
        return done.err

    assert "no finished run" in message("s0")
    model = shop.folder / "model"
    catint_dask.train(shop.write(shop.folder / "destination.csv", shop.destination), model)
    shop.run(model)
    assert catint("explain", shop.out, "s0").status == 0
    assert "no document with the id 's100'" in message("s100")
    shutil.rmtree(model)
    assert "moved or replaced" in message("s0")
    shutil.rmtree(shop.out / ".catint")
    assert "Integrate again" in message("s0")
