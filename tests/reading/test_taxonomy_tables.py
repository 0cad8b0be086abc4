import pytest

NUMBERED = "id,category\n1,Tools\n25,Tools > Saws\n3,Food\n"


def category_ids(found):
    return {path: row["category_id"] for path, row in found.tree.items()}


@pytest.mark.parametrize(
    "table", [NUMBERED, "ID,Tier 1,Tier 2\n1,Tools,\n25,Tools,Saws\n3,Food,\n"]
)
def test_a_destination_of_numbered_paths_is_a_taxonomy(read, save, table):
    found = read(save("a.csv", table))
    assert category_ids(found) == {"Food": "3", "Tools": "1", "Tools > Saws": "25"}
    assert not found.documents and "--destination-id" in found.problems


def test_numbered_paths_may_be_documents(read, save):
    path = save("a.csv", NUMBERED)
    assert len(read(path, id="id").documents) == 3
    source = read(path, "source")
    assert len(source.documents) == 3 and "category_id" in source.problems
    assert len(read(save("repeats.csv", NUMBERED + "4,Food\n")).documents) == 4
    assert len(read(save("twice.csv", NUMBERED + "3,Gifts\n")).documents) == 3
    assert len(read(save("skus.csv", NUMBERED.replace("id", "sku"))).documents) == 3
    assert len(read(save("wares.csv", "id,category,Ware\n1,A,Saw\n2,B,Tea\n")).documents) == 2
