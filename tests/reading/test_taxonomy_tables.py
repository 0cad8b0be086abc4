import pytest

from catint_dask.errors import CatintError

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


@pytest.mark.parametrize(
    "header",
    ["id,name,parent_id", "term_id,name,parent", "category_id,category_name,parent_category_id"],
)
@pytest.mark.parametrize("side", ["source", "destination"])
def test_an_adjacency_list_is_a_taxonomy(read, save, header, side):
    rows = "7,Saws,2.0,For wood\n2,Hand tools,1,\n1,Tools,0,\n3,CD/DVD,,\n4,Age > 3,NULL,\n"
    found = read(save("a.csv", f"{header},description\n{rows}"), side)
    assert category_ids(found) == {
        "Age > 3": "4",
        "CD/DVD": "3",
        "Tools": "1",
        "Tools > Hand tools": "2",
        "Tools > Hand tools > Saws": "7",
    }
    assert found.tree["Tools > Hand tools > Saws"]["description"] == "For wood"
    assert not found.documents and not found.rejected
    assert ("--source-title" in found.problems) == (side == "source")


@pytest.mark.parametrize("options", [{}, {"category": "category"}])
@pytest.mark.parametrize("names", [("Bits", "Bits"), ("Tools > Bits", "Food>Bits")])
def test_parents_beside_a_category_column_are_followed(read, save, names, options):
    rows = "category_id,category,parent_id\n1,Tools,\n2,{},1\n3,Food,\n4,{},3\n".format(*names)
    found = category_ids(read(save("a.csv", rows), **options))
    assert found == {"Tools": "1", "Tools > Bits": "2", "Food": "3", "Food > Bits": "4"}


def test_a_parent_may_be_in_another_file_and_have_the_id_0(read, save, monkeypatch):
    monkeypatch.setattr("catint_dask.pipeline.reading.inputs._FILES_PER_TASK", 1)
    header = "entity_id,parent_id,path,name\n"
    save("parts/1.csv", header + "1,0,0/1,Saws\n")
    folder = save("parts/2.csv", header + "0,0,0,Tools\n").parent
    assert category_ids(read(folder)) == {"Tools": "0", "Tools > Saws": "1"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,A,2\n2,B,1\n", "id '1' form a cycle"),
        ("1,A,1\n", "id '1' form a cycle"),
        ("1,A,\n2,B,9\n", "no row has the id '9', the parent of 'B'"),
        ("1,A,\n1,B,\n", "id '1' has two names"),
        ("1,,\n", "id '1' has no name"),
        ("".join(f"{n + 1},A,{n}\n" for n in range(70)), "past the limit of 64 levels"),
    ],
)
def test_a_broken_adjacency_list_is_refused(read, save, rows, message):
    with pytest.raises(CatintError, match=message):
        read(save("a.csv", "id,name,parent_id\n" + rows))


@pytest.mark.parametrize(
    ("other", "options"),
    [
        *((name, {}) for name in ("category", "sku", "price", "brand", "content")),
        ("slug", {"title": "name"}),
    ],
)
def test_products_with_parents_stay_documents(read, save, other, options):
    path = save("a.csv", f"id,name,parent_id,{other}\n1,Cap,,5\n2,Cap S,1,5\n")
    assert set(read(path, "source", **options).documents) == {"1", "2"}
