import csv

import pytest

import catint_dask


@pytest.mark.parametrize(
    ("source", "destination", "crosswalk", "least"),
    [
        ("shopify.txt", "google.txt", "shopify_to_google.csv", 0.96),
        ("iab-content-1.txt", "iab-content-2.0.tsv", "iab_content1_to_content2.csv", 0.72),
    ],
)
def test_published_crosswalks_are_found_from_names(
    shared_data, integrate, source, destination, crosswalk, least
):
    mapping = integrate(
        *(shared_data / "taxonomies" / name for name in (source, destination))
    ).mapping
    with (shared_data / "crosswalks" / crosswalk).open(encoding="utf-8") as file:
        right = [
            mapping.get(row["source_category"], {}).get("destination_category")
            == row["destination_category"]
            for row in csv.DictReader(file)
        ]
    print(f"{crosswalk}: {sum(right) / len(right):.3f}")
    assert sum(right) / len(right) >= least


def test_a_real_pair_is_placed_well(shared_data):
    catalogs = (shared_data / "catalogs" / f"{name}.parquet" for name in ("swift", "ios"))
    assert catint_dask.evaluate(*catalogs).measures["accuracy"] >= 0.7


def test_next_to_nothing_of_an_unrelated_catalog_is_filed(shared_data, integrate):
    catalogs = (shared_data / "catalogs" / f"{name}.parquet" for name in ("walmart", "gentoo"))
    statuses = [row["status"] for row in integrate(*catalogs).first.values()]
    assert statuses.count("auto") <= 0.01 * len(statuses)
