"""The public samples beside the repository, against their published counts."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.csv import read_csv

import catint_dask

COUNTS = {
    "swift": (1093, 129),
    "ios": (1830, 140),
    "nixpkgs": (5200, 212),
    "gentoo": (15029, 154),
    "slackbuilds": (10145, 20),
    "freebsd": (21644, 49),
    "walmart": (2546, 63),
    "amazon": (20710, 706),
    "walmart_ar": (10814, 546),
    "carrefour_ar": (24790, 74),
    "msc": (8233, 510),
    "lcc": (38225, 2041),
    "bk": (51774, 1900),
}


@pytest.mark.parametrize("name", COUNTS)
def test_catalogs(name, shared_data):
    found = catint_dask.inspect(shared_data / f"catalogs/{name}.parquet")
    assert (found["documents"], found["categories"], found["rejected"]) == (*COUNTS[name], 0)


def test_a_directory_with_slashes(shared_data, read):
    path = shared_data / "catalogs/dmoz_regional.parquet"
    found = read(path)
    assert [found.facts[key] for key in ("used", "categories", "depth")] == [7060, 1355, 14]
    assert set(pq.read_table(path)["category"].to_pylist()) <= set(found.tree)


def test_descriptions(shared_data, read):
    folder = shared_data / "catalogs"
    found = read(folder / "gentoo.parquet", descriptions=str(folder / "gentoo.categories.csv"))
    assert "antivirus" in found.tree["app > antivirus"]["description"]


def test_taxonomies_spell_their_crosswalks(shared_data, read):
    def tree(name):
        return read(shared_data / "taxonomies" / name).tree

    assert list(tree("google.txt")) == list(tree("google-with-ids.txt"))
    for crosswalk, source, destination in [
        ("shopify_to_google", "shopify.txt", "google-with-ids.txt"),
        ("iab_content1_to_content2", "iab-content-1.txt", "iab-content-2.0.tsv"),
    ]:
        pairs = read_csv(shared_data / f"crosswalks/{crosswalk}.csv")
        assert set(pairs["source_category"].to_pylist()) <= set(tree(source))
        known = tree(destination)
        # The copy of Google's file has its accents garbled, and the crosswalk has not.
        paths = filter(str.isascii, pairs["destination_category"].to_pylist())
        assert all(known[path]["category_id"] for path in paths)


@pytest.mark.parametrize(
    ("name", "documents"),
    [("dumps/content_2016.rdf.u8", 12), ("dumps/content_early.rdf.u8", 70), ("pages", 181)],
)
def test_dumps_and_pages(name, documents, shared_data, read):
    found = read(shared_data / name, "source")
    assert (len(found.documents), found.rejected) == (documents, [])
    assert all(title or text for title, text, _ in found.documents.values())


@pytest.mark.parametrize(
    ("name", "url", "words"),
    [
        ("dupes.warc.gz", "http://example.com/", "illustrative examples"),
        ("example.warc.gz", "http://example.com/", "illustrative examples"),
        ("example-wget-1-14.warc.gz", "http://example.com/", "illustrative examples"),
        ("example-iana.org-chunked.warc", "http://iana.org", "Domain Names"),
        ("whirlwind.warc.gz", "https://an.wikipedia.org/wiki/Escopete", "Guadalachara"),
        ("whirlwind.warc.wet.gz", "https://an.wikipedia.org/wiki/Escopete", "Guadalachara"),
    ],
)
def test_crawls(name, url, words, shared_data, read):
    catalog = pa.table({"url": [url], "category": ["A"]})
    assert words in read(catalog, crawl=(str(shared_data / "crawls" / name),)).documents[url][1]
