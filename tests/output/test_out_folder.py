import errno
import json
import multiprocessing
import os

import pytest

from catint_dask.errors import CatintError
from catint_dask.output import out_folder
from catint_dask.output.files import checksum, entries_of, files_of
from catint_dask.output.out_folder import claim, reach
from catint_dask.storage import Folder

OLD = {"a.csv": b"old a", "b/part-0": b"old 0", "b/part-1": b"old 1", "gone.csv": b"old"}
NEW = {"a.csv": b"new a", "b": b"new b", "c.csv": b"new c"}
MOVES = 8  # from OLD to NEW: the record and three entries leave, and as many arrive


@pytest.fixture(params=["local", "s3"])
def place(request, tmp_path):
    return (
        f"{tmp_path}/out [1]" if request.param == "local" else request.getfixturevalue("s3") + "/o"
    )


def put(folder, files):
    for name, contents in files.items():
        with folder.create(name) as file:
            file.write(contents)


def publish(out, files):
    put(out.draft, files)
    return out.publish({}, {name: checksum(out.draft, name) for name in files})["kept"]


def write(place, files):
    with claim(reach(place), "run.json") as out:
        return publish(out, files)


def contents(place, skip=(".catint", "run.json")):
    folder = Folder.at(place)
    names = [name for entry in entries_of(folder) - set(skip) for name in files_of(folder, entry)]
    return {name: folder.locate()[0].cat_file(folder.locate(name)[1]) for name in names}


def test_a_result_replaces_the_last_one_and_nothing_else(place):
    put(Folder.at(place), {"notes.txt": b"mine"})
    write(place, OLD)
    assert write(place, NEW) == []
    assert contents(place) == NEW | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["a.csv", "gone.csv", "b/part-1", "b/added", "run.json"])
def test_an_edited_file_is_kept(tmp_path, name):
    write(tmp_path, OLD)
    record = json.loads((tmp_path / "run.json").read_text())
    edit = json.dumps(record | {"note": "mine"}).encode() if name == "run.json" else b"old ?"
    (tmp_path / name).write_bytes(edit)
    [kept] = write(tmp_path, NEW)
    assert (tmp_path / kept).parent.joinpath(name).read_bytes() == edit
    assert contents(tmp_path, skip=(".catint", "run.json", "edited")) == NEW


@pytest.mark.parametrize("name", ["a.csv", "b/mine", "run.json"])
def test_a_file_that_catint_did_not_write_stops_the_run(tmp_path, name):
    put(Folder.at(tmp_path), {name: b'{"files": {}}'})
    with pytest.raises(CatintError, match="no record of writing"):
        write(tmp_path, NEW)
    assert contents(tmp_path, skip=()) == {name: b'{"files": {}}'}


def test_an_input_saved_during_the_run_stops_it(tmp_path):
    write(tmp_path, OLD)
    with claim(reach(tmp_path), "run.json") as out:
        out.watch("a.csv")
        (tmp_path / "a.csv").write_bytes(b"just saved")
        with pytest.raises(CatintError, match="changed during the run"):
            publish(out, NEW)
    assert contents(tmp_path) == OLD | {"a.csv": b"just saved"}


def stop_at(step, how, patch=setattr):
    real, calls = out_folder.move, iter(range(100))
    patch(out_folder, "move", lambda *where: how() if next(calls) == step else real(*where))


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("step", range(MOVES))
def test_a_failure_at_any_move_leaves_the_earlier_result(tmp_path, monkeypatch, step):
    write(tmp_path, OLD)
    before = contents(tmp_path, skip=())
    stop_at(step, full_disk, monkeypatch.setattr)
    with pytest.raises(OSError, match="No space"):
        write(tmp_path, NEW)
    assert contents(tmp_path, skip=()) == before


def die_at(step, place):
    stop_at(step, lambda: os._exit(9))
    write(place, NEW)


@pytest.mark.parametrize("step", [2, MOVES - 1])
def test_a_kill_is_plain_to_see_and_blocks_nothing(tmp_path, step):
    write(tmp_path, OLD)
    process = multiprocessing.get_context("spawn").Process(target=die_at, args=(step, tmp_path))
    process.start()
    process.join()
    assert process.exitcode == 9
    assert (tmp_path / "UNFINISHED.json").exists()
    assert not (tmp_path / "run.json").exists()
    with claim(reach(tmp_path), "run.json") as out:
        assert (tmp_path / "a.csv").read_bytes() == b"new a"
        assert publish(out, NEW) == []
    assert contents(tmp_path) == NEW


def test_a_second_run_on_a_local_disk_is_refused(tmp_path):
    with claim(reach(tmp_path), "run.json") as out:
        with pytest.raises(CatintError, match="Another run"):
            write(tmp_path, OLD)
        publish(out, NEW)
    assert contents(tmp_path) == NEW


def test_a_second_run_on_s3_takes_over(s3):
    with claim(reach(s3), "run.json") as out:
        write(s3, NEW)
        with pytest.raises(CatintError, match="taken over"):
            publish(out, OLD)
    assert contents(s3) == NEW


def test_a_run_that_wrote_nothing_leaves_no_folder(tmp_path):
    with claim(reach(tmp_path / "new" / "out"), "run.json"):
        pass
    assert list(tmp_path.iterdir()) == []


def test_a_file_is_no_output_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(CatintError, match="must be a folder"):
        write(tmp_path / "out", NEW)


def test_an_unknown_kind_of_url_is_named():
    with pytest.raises(CatintError, match="Cannot use nosuch://host/out: Protocol"):
        reach("nosuch://ann:hunter2@host/out")
