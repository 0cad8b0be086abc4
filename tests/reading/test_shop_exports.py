import pandas as pd
import pytest

from catint_dask.errors import CatintError


def test_the_variants_and_pictures_of_a_shopify_product_are_one_document(read, save):
    export = (
        "Handle,Title,Body (HTML),Product Category,Variant SKU,Image Src\n"
        "tee,Shirt,<p>Soft</p>,Clothes,TEE-S,1.jpg\ntee,,,,TEE-M,\ntee,,,,,2.jpg\n"
    )
    found = read(save("products.csv", export), "source")
    assert found.documents == {"tee": ("Shirt", "Soft", ["Clothes"])}
    assert (found.facts["rows"], found.problems) == (3, "")


def test_woocommerce_lists_categories_between_commas(read, save):
    rows = '1,Shirt,1,9,"Clothes > Tops, Sale"\n2,Pot,1,9,"Pots\\, Pans"\n3,Hat,1,9,\n'
    export = save("woo.csv", "ID,Name,Published,Regular price,Categories\n" + rows)
    other = save("other.csv", "ID,Name,Stock,Price,Categories\n" + rows)
    for found in read(export, "source"), read(other, "source", lists="categories"):
        paths = {name: paths for name, _, paths in found.documents.values()}
        assert paths == {"Shirt": ["Clothes > Tops", "Sale"], "Pot": ["Pots, Pans"], "Hat": []}
    assert read(other, "source").documents["1"][2] == ["Clothes > Tops, Sale"]


def test_a_placeholder_for_a_url_does_not_make_rows_one_document(read, save):
    rows = "url,title,category\nn/a,Knife,A\nn/a,Tent,B\n-,Mug,A\n-,Pot,A\n"
    found = read(save("a.csv", rows))
    assert len(found.documents) == 4
    assert found.catalog.documents(0)["url"].null_count == 4


@pytest.mark.parametrize("mark", ["\uff1e", " \u203a ", " \xbb "])
def test_other_arrows_part_levels_where_a_file_uses_them_throughout(read, save, mark):
    found = read(save("a.csv", f"title,category\nx,A{mark}CD/DVD\ny,A\nz,B{mark}C\n"))
    assert list(found.tree) == ["A", f"A{mark}CD/DVD", "B", f"B{mark}C"]
    flat = read(save("b.csv", f"title,category\nx,A{mark}B\ny,C\nz,D\n"))
    assert flat.facts["depth"] == 1


def test_a_missed_title_column_is_pointed_out(read, save):
    found = read(save("a.csv", "sku,Ware,category\n1,Knife,A\n"), "source")
    assert "--source-title" in found.problems


def test_a_frame_may_have_a_type_that_arrow_lacks_but_is_not_one_column(read):
    frame = pd.DataFrame({"title": ["Knife"], "category": ["A"], "impedance": [1j]})
    rows = read(frame.assign(extras=[{}])).catalog.rows(0).table
    assert rows.select(["impedance", "extras"]).to_pylist() == [{"impedance": "1j", "extras": "{}"}]
    with pytest.raises(CatintError, match="not a Series"):
        read(frame["title"])
