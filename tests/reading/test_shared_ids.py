import pandas as pd
import pytest

import catint_dask

HEADER = "id,category,title,text,url\n"


@pytest.mark.parametrize(
    "cell", ["0", "0.0", "000", "0000000000000", "N/A", "NA", "-", "none", "NULL", "#N/A", "TBD"]
)
def test_a_placeholder_is_read_as_an_empty_id(read, save, cell):
    rows = "7,A,Axe,,\n{0},A,Red mug,,\n{0},B,Red mug,,\n{0},B,Red tent,,http://a.example/t\n"
    found = read(save("a.csv", HEADER + rows.format(cell)))
    assert found.documents == read(save("b.csv", HEADER + rows.format(""))).documents
    assert found.facts["ids"] == {"given": 1, "url": 1, "content": 2}
    assert "read as having none (--destination-id names another column): 3." in found.problems


def test_ids_that_only_look_like_placeholders_stay(read, save):
    rows = "0,A,Saw,Sharp,\n0,B,Saw,Sharp,\n0,,,,\n1,A,Axe,,\nNA,B,Namibia,,\n"
    found = read(save("a.csv", HEADER + rows), "source")
    assert set(found.documents) == {"0", "1", "NA"} and not found.problems
    assert found.documents["0"] == ("Saw", "Sharp", ["A", "B"])


@pytest.mark.parametrize(
    ("second", "documents"),
    [
        ("B,Tent,Sleeps two,", 2),
        ("A,Steel axe,Heavy,", 2),
        ("A,Steel axe,Sharp,http://a.example/axe", 2),
        ("B,Saw of steel,Cuts wood,", 1),
        ("A,Steel saw XL,Sharp,", 1),
        ("A,Steel saw,Cuts wood,", 1),
        ("A,Steel saw XL,Sharp and long,", 1),
        ("B,Tent,Sleeps two,https://www.a.example/saw/", 1),
        ("A,,Blue,http://a.example/saw?blue", 1),
    ],
)
def test_clearly_different_records_with_one_id_are_kept_apart(read, save, second, documents):
    found = read(save("a.csv", f"{HEADER}17,A,Steel saw,Sharp,http://a.example/saw\n17,{second}\n"))
    assert len(found.documents) == documents
    assert ("17" in found.documents) == (documents == 1)


def test_titles_alone_differ_clearly_if_they_share_no_word(read, save):
    found = read(save("a.csv", "id,category,title\n1,A,Saw\n1,A,Tent\n2,A,Cap S\n2,A,Cap M\n"))
    assert sorted(title for title, *_ in found.documents.values()) == ["Cap S", "Saw", "Tent"]


def test_a_reworded_title_with_no_spaces_is_the_same_document(read, save):
    rows = "1,A,不锈钢电热水壶,烧水,\n1,B,不锈钢电热水壶1.5升,自动断电,\n"
    rows += "2,A,帐篷,露营,\n2,B,锯,木工,\n"
    found = read(save("a.csv", HEADER + rows))
    assert "1" in found.documents and len(found.documents) == 3


def test_the_ids_of_a_merged_catalog_are_trusted(read, save):
    rows = "id,category,title,origin,status,source_id\n1,A,Saw,,,\n1,B,Tent,source,corrected,9\n"
    assert list(read(save("a.csv", rows)).documents) == ["1"]


def test_shared_ids_are_found_across_files_and_parts(read, save, monkeypatch):
    monkeypatch.setattr("catint_dask.pipeline.reading.documents._PART_ROWS", 10)
    monkeypatch.setattr("catint_dask.pipeline.reading.inputs._FILES_PER_TASK", 1)
    rows = [f"{n % 30},A,Item {n},Text {n},\n" for n in range(40)]
    for part in range(4):
        folder = save(f"parts/{part}.csv", HEADER + "".join(rows[part * 10 :][:10])).parent
    one, many = read(save("a.csv", HEADER + "".join(rows))), read(folder)
    assert len(many.catalog.row_parts) == len(many.catalog.parts) == 4
    assert one.documents == many.documents and len(one.documents) == 40


def test_placeholders_link_nothing_and_stay_in_the_filed_rows(save, tmp_path, read):
    header = "gtin,category,title\n"
    source = save("a.csv", header + "0,X,Red saw\n0,Y,Green tea\nN/A,Y,Black tea\n")
    destination = save("b.csv", header + "0,Tools,Hand saw\nN/A,Tools,Axe\n5,Food,Mint tea\n")
    catint_dask.integrate(source, destination, tmp_path / "out", link="id")
    filed = pd.read_csv(tmp_path / "out/filed.csv", dtype=str, keep_default_na=False)
    assert list(filed["gtin"]) == ["0", "0", "N/A"]
    assert "linked" not in set(filed["status"])
    assert len(read(tmp_path / "out/merged.parquet").documents) == 6
