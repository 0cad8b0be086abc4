import random

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from catint_dask.catalog.paths import Spelling, build_tree, find_categories
from catint_dask.catalog.records import strings
from catint_dask.errors import CatintError


def catalog(*paths):
    return pa.table({"id": [str(n) for n in range(len(paths))], "category": paths})


@pytest.mark.parametrize("seed", range(20))
def test_trees_agree_with_sorted_tuples(seed):
    chance = random.Random(seed)
    names = ["a", "a b", "ab", "B", "é", "CD/DVD"][: chance.randint(1, 6)]
    paths = [tuple(chance.choices(names, k=chance.randint(1, 5))) for _ in range(seed * 3 + 1)]
    nodes = sorted({path[:depth] for path in paths for depth in range(len(path) + 1)})

    tree, numbers = build_tree(strings([">".join(path) for path in paths]), Spelling(">", " > "))

    assert tree.paths.to_pylist() == [" > ".join(node) for node in nodes]
    assert [nodes[number] for number in numbers] == paths
    assert tree.parent.tolist() == [nodes.index(node[:-1]) if node else -1 for node in nodes]
    assert tree.depth.tolist() == [len(node) for node in nodes]
    below = [sum(other[: len(node)] == node for other in nodes) for node in nodes]
    assert (tree.end - np.arange(len(nodes))).tolist() == below


@pytest.mark.parametrize(
    ("paths", "options", "expected"),
    [
        (["Audio > CD/DVD"], {}, ["Audio", "Audio > CD/DVD"]),
        (["A>B", "A>C"], {}, ["A", "A>B", "A>C"]),
        (["Arts/Film", "Arts", "News"], {}, ["Arts", "Arts/Film", "News"]),
        (["/Arts/Film", "/News"], {}, ["/Arts", "/Arts/Film", "/News"]),
        (["CD/DVD", "Books", "Toys"], {}, ["Books", "CD/DVD", "Toys"]),
        (["CD/DVD"], {"separator": "none"}, ["CD/DVD"]),
        (["A | B"], {"separator": "|"}, ["A", "A | B"]),
        (["Cook\u2019s  corner", "Cook's corner"], {}, ["Cook's corner"]),
        (["A > X", "B > X"], {}, ["A", "A > X", "B", "B > X"]),
    ],
)
def test_paths_split_and_keep_their_spelling(paths, options, expected, read):
    assert list(read(catalog(*paths), **options).tree) == expected


@pytest.mark.parametrize(
    ("paths", "doubt"),
    [
        (["A|B", "A|C"], "--destination-separator '|'"),
        (["CD/DVD", "TV/Video"], "--destination-separator none"),
        (["Books", "books"], "only in case"),
    ],
)
def test_doubts_are_reported(paths, doubt, read):
    assert doubt in read(catalog(*paths)).problems


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Level 1,Level 2", {}),
        ("category,subcategory", {}),
        ("category_1,category_2", {}),
        ("Abteilung,Gruppe", {"levels": ("abteilung", "gruppe")}),
    ],
)
def test_level_columns(header, options, read, save):
    found = read(save("a.csv", f"id,{header}\n1,TV,Size > 40\n2,TV,\n"), id="id", **options)
    assert [row["name"] for row in found.tree.values()] == ["TV", "Size > 40"]
    assert found.documents == {"1": ("", "", ["TV > Size > 40"]), "2": ("", "", ["TV"])}


def test_a_branch_keeps_whole_paths(read):
    paths = ["Top/Arts", "Top/Fun", "Top/Fun/Old_Cars", "Top/Fun/Old_Cars/Clubs", "Top/Fun/Pets"]
    found = read(catalog(*paths), branch="fun > old cars", id="id")
    assert list(found.tree) == ["Top", *paths[1:4]]
    assert [(row["parent"], row["end"]) for row in found.tree.values()] == [
        (n, 5) for n in range(4)
    ]
    assert found.documents == {"2": ("", "", paths[2:3]), "3": ("", "", paths[3:4])}
    assert (found.facts["read"], found.facts["outside_branch"]) == (2, 3)
    with pytest.raises(CatintError, match=r"'Boats'.*--destination-branch"):
        read(catalog(*paths), branch="Boats")


def test_typed_paths_are_found_unless_ambiguous():
    tree, _ = build_tree(strings(["A > CD/DVD", "Books", "books"]), Spelling(">", " > "))
    typed = pa.array(["a>cd/dvd >", "books", "BOOKS", "", None, "A > B"])
    assert find_categories(tree, typed).tolist() == [2, 4, -1, -1, -1, -1]


@pytest.mark.parametrize(
    ("name", "content", "ids"),
    [
        ("plain.txt", "# A list\nPets\n\nPets > Fish, Tropical\n", [None, None]),
        ("google.txt", "# Version: 1\n1 - Pets\n06 - Pets > Fish, Tropical\n", ["1", "06"]),
        ("typeset.txt", "1\xa0-\xa0Pets\n6 \u2013 Pets > Fish, Tropical\n", ["1", "6"]),
        (
            "shopify.txt",
            "# Format\n\ngid://s/T/p   : Pets\ngid://s/T/p-1 : Pets > Fish, Tropical\n",
            ["gid://s/T/p", "gid://s/T/p-1"],
        ),
        (
            "iab.tsv",
            "Ids\t\t\tTiers\t\nUnique ID\tParent\tName\tTier 1\tTier 2\n1\t\tPets\tPets\n"
            "2\t1\tFish, Tropical\tPets\tFish, Tropical\n",
            ["1", "2"],
        ),
        ("paths.csv", 'category_id,path\n1,Pets\n2,"Pets > Fish, Tropical"\n', ["1", "2"]),
    ],
)
def test_taxonomies_keep_their_ids(name, content, ids, read, save):
    found = read(save(name, content))
    assert list(found.tree) == ["Pets", "Pets > Fish, Tropical"]
    assert [row["category_id"] for row in found.tree.values()] == ids
    assert found.documents == {}
    assert found.catalog.listed().tolist() == [1, 2]


def test_a_name_that_starts_with_a_number_is_not_an_id(read, save):
    found = read(save("a.txt", "0 - 3 months\n0 - 3 months > Hats\n#1 sellers\n"))
    assert list(found.tree) == ["#1 sellers", "0 - 3 months", "0 - 3 months > Hats"]


def test_googles_workbook_has_no_header(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([1, "Pets"])
    book.active.append([6, "Pets", "Fish"])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx").tree["Pets > Fish"]["category_id"] == "6"


def test_descriptions_come_from_a_side_file(read, save):
    side = save("d.csv", "Category;Description\nA>B;<p>All about B</p>\nZ;Lost\n")
    found = read(catalog("A > B"), descriptions=side)
    assert [row["description"] for row in found.tree.values()] == [None, "All about B"]
    assert "fit no category: 1" in found.problems
    save("d.csv", "category,description\nA,Changed\n")
    assert read(catalog("A > B"), descriptions=str(side)).tree["A"]["description"] == "Changed"
    with pytest.raises(CatintError, match="describes none"):
        read(catalog("C"), descriptions=str(side))
