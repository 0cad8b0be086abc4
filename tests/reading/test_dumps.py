"""Web directories: DMOZ, Curlie and folders of pages."""

import gzip
import io
import tarfile

import pytest

from catint_dask.errors import CatintError

START = '<?xml version="1.0"?>\n<RDF xmlns:r="r" xmlns:d="d" xmlns="http://dmoz.org/rdf/">\n'
CONTENT = f"""{START}<Topic r:id=""><catid>1</catid></Topic>
<!-- <Topic r:id="Top/Gone"></Topic> -->
<Topic r:id="Top/Old_Cars"><catid>2</catid><link r:resource="http://a.example/"/></Topic>
<ExternalPage about="http://a.example/?x=1&y=2">
  <d:Title>Nuts & bolts\x01&#11;</d:Title>
</ExternalPage>
<ExternalPage about="http://broken.example/"><d:Title>Broken</ExternalPage>
<ExternalPage about="http://b.example/">
  <d:Title>Café</d:Title><d:Description>Tea &amp; cake</d:Description><topic>Top/Food</topic>
</ExternalPage>
</RDF>
""".encode().replace(b"bolts", b"bolts\xff")
STRUCTURE = f"""{START}<Topic r:id="Top/Food">
  <catid>3</catid><d:Description>&lt;p&gt;Things to eat&lt;/p&gt;</d:Description>
  <narrow2 r:resource="Top/Food/Cake"/><symbolic r:resource="Tea:Top/Drink/Tea"/>
  <related r:resource="Top/Drink"/><altlang r:resource="Deutsch:Top/World/Essen"/>
</Topic>
<Alias r:id="Tea:Top/Drink/Tea"><Target r:resource="Top/Drink/Tea"/></Alias>
</RDF>"""


@pytest.mark.parametrize("block", [37, 150, 10_000])
def test_dmoz_content_with_its_structure(block, read, save, small_blocks):
    small_blocks(block)
    save("structure.rdf.u8.gz", gzip.compress(STRUCTURE.encode()))
    found = read(save("content.rdf.u8.gz", gzip.compress(CONTENT)))
    assert found.documents == {
        "http://a.example/?x=1&y=2": ("Nuts & bolts\ufffd", "", ["Top/Old_Cars"]),
        "http://b.example/": ("Café", "Tea & cake", ["Top/Food"]),
    }
    assert list(found.tree) == ["Top", "Top/Food", "Top/Food/Cake", "Top/Old_Cars"]
    assert found.tree["Top/Food"]["description"] == "Things to eat"
    assert found.tree["Top/Old_Cars"]["category_id"] == "2"
    assert found.rejected == [("line 9", "broken XML: mismatched tag")]


def test_a_dmoz_file_cut_anywhere_is_an_error(read, save):
    for size in range(len(START), len(CONTENT) - 2, 23):
        with pytest.raises(CatintError, match="cut off"):
            read(save(f"{size}.rdf.u8", CONTENT[:size]))


def test_a_dump_that_yields_nothing_is_an_error(read, save):
    with pytest.raises(CatintError, match="no Topic"):
        read(save("a.rdf.u8", START + "</RDF>"))


def test_xml_entities_are_refused(read, save):
    declared = CONTENT.replace(b"<RDF", b'<!DOCTYPE RDF [<!ENTITY a "aaaa">]><RDF')
    with pytest.raises(CatintError, match="entities"):
        read(save("a.rdf.u8", declared))


CURLIE = {
    "dump/rdf-Arts-c.tsv": 'http://a.example/\t"Best film\tReviews\t7\nhttp://b.example/\tLost\t\t99\n',
    "dump/rdf-Arts-s.tsv": "6\tArts\t0\n7\tArts/Film\t1\tMoving pictures\t1.5\t2.5\n",
    "dump/README": "About this dump",
}


def as_tar(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def test_curlie_packed_and_unpacked(read, save, tmp_path):
    for name, text in CURLIE.items():
        save(name, text)
    for location in (save("curlie.tar.gz", as_tar(CURLIE)), tmp_path / "dump"):
        found = read(location)
        assert found.documents == {"http://a.example/": ('"Best film', "Reviews", ["Arts/Film"])}
        assert found.tree["Arts/Film"]["description"] == "Moving pictures"
        assert found.rejected == [("line 2", "no category has its category id")]
        assert found.catalog.rejected()["file"][0].as_py().endswith("dump/rdf-Arts-c.tsv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_tar(CURLIE)[:-6], "cut off"),
        (as_tar({"notes.txt": "x"}), "not a Curlie dump"),
        (as_tar({**CURLIE, "dump/rdf-Arts-s.tsv": "1\tNews\n2\tNews/Local\n" * 9}), "no usable"),
    ],
    ids=["cut", "other", "unjoined"],
)
def test_a_bad_curlie_dump_is_an_error(content, message, read, save):
    with pytest.raises(CatintError, match=message):
        read(save("curlie.tar.gz", content))


def test_folders_are_categories_and_a_bad_page_costs_itself(read, save, tmp_path):
    russian = "<meta charset=koi8-r><title>Книги</title>Новые книги"
    save("site/Books/Russian/a.html", russian.encode("koi8-r"))
    save("site/Books/b.htm.gz", gzip.compress(b"<p>Old books"))
    save("site/Food/crêpes.txt", "Crêpes à la crème, très bon".encode("cp1252"))
    (tmp_path / "site/Food/linked.txt").symlink_to(save("elsewhere.txt", "Soup"))
    (tmp_path / "site/Food/up").symlink_to(tmp_path / "site")
    save("site/Food/cut.html.gz", gzip.compress(b"<p>Cut off" * 99)[:-9])
    save("site/Food/deep.html", "<div>" * 100_000)
    save("site/Food/photo.html", bytes(range(256)))
    save("site/Food/photo.png", b"\x89PNG")
    save("site/Food/.DS_Store", b"\0")
    found = read(tmp_path / "site")
    assert found.documents == {
        "Books/Russian/a.html": ("Книги", "Новые книги", ["Books/Russian"]),
        "Books/b.htm.gz": ("", "Old books", ["Books"]),
        "Food/crêpes.txt": ("crêpes", "Crêpes à la crème, très bon", ["Food"]),
        "Food/linked.txt": ("linked", "Soup", ["Food"]),
    }
    assert [reason[:7] for _, reason in found.rejected] == ["cut off", "HTML pa", "not tex"]
