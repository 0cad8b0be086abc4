import numpy as np
import pyarrow as pa
import pytest

from catint_dask import downloads
from catint_dask.storage import Folder
from catint_dask.traffic import Traffic, counting


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    yield Folder.at(tmp_path if request.param == "local" else request.getfixturevalue("s3")) / "w"
    downloads.forget()


@pytest.fixture
def remote(s3):
    yield Folder.at(s3)
    downloads.forget()


def test_arrays_come_back_aligned_and_writable(folder):
    arrays = {"odd": np.arange(3, dtype=np.int8), "none": np.zeros((0, 2)), "grid": np.eye(3)}
    folder.write_arrays("a", arrays)
    for key, array in folder.read_arrays("a").items():
        np.testing.assert_array_equal(array, arrays[key], strict=True)
        assert array.flags.aligned and array.flags.writeable
    folder.read_arrays("a")["grid"][:] = 7
    np.testing.assert_array_equal(folder.read_arrays("a")["grid"], np.eye(3))


def test_a_shuffle_gives_each_bucket_its_rows_in_order(folder):
    random = np.random.default_rng(0)
    tables = []
    for part, rows in enumerate([40, 0, 300]):
        bucket = random.choice([0, 1, 3], rows)
        words = pa.array([f"{part}-{row}" for row in range(rows)], pa.large_string())
        tables.append(pa.table({"bucket": bucket, "word": words}))
        folder.write_buckets(str(part), tables[-1], bucket, 5)
    rows = pa.concat_tables(tables).to_pylist()
    for bucket in range(5):
        found = folder.read_bucket("012", bucket)
        assert found.schema == tables[0].schema
        assert found.to_pylist() == [row for row in rows if row["bucket"] == bucket]


def test_a_failed_write_leaves_the_earlier_file_alone(folder):
    folder.write_json("a.json", 1)
    with pytest.raises(ZeroDivisionError), folder.create("a.json") as file:
        file.write(b"2")
        raise ZeroDivisionError
    system, path = folder.locate()
    assert folder.read_json("a.json") == 1
    assert len(system.find(path)) == 1


def downloaded(folder, *names):
    with counting(Traffic()) as traffic:
        for name in names:
            folder.read_arrays(name)
    return traffic.downloaded


def test_a_remote_file_is_fetched_once_and_again_when_it_changes(remote):
    remote.write_arrays("a", {"x": np.zeros(1000)})
    assert 8000 < downloaded(remote, "a", "a", "a") < 9000
    remote.write_arrays("a", {"x": np.ones(1000)})
    assert remote.read_arrays("a")["x"].all()


def test_a_sealed_folder_is_not_asked_twice(remote):
    remote.write_arrays("a", {"x": np.ones(10)})
    remote.sealed("one").read_arrays("a")
    remote.remove("a")
    assert remote.sealed("one").read_arrays("a")["x"].all()
    with pytest.raises(FileNotFoundError):
        remote.sealed("two").read_arrays("a")


def test_the_copies_keep_within_their_limit(remote, monkeypatch):
    monkeypatch.setenv("CATINT_CACHE_GB", "0.00002")
    for name in "abc":
        remote.write_arrays(name, {"x": np.ones(1000)})
    held = remote.read_arrays("a")["x"]
    downloaded(remote, "b", "c")
    assert downloaded(remote, "b", "c") == 0
    assert downloaded(remote, "a") > 8000
    assert held.all()
