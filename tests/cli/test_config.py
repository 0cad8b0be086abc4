import runpy

import pytest

from catint_dask import CatintError, load_settings
from catint_dask.catalog.options import ReadOptions
from catint_dask.config import cluster_from, settings_from, to_toml
from catint_dask.settings import PRESETS, Settings


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "mine.toml"
        path.write_text(text, encoding=encoding)
        return path

    return write


def test_flags_beat_the_file_and_the_file_beats_the_preset(config):
    settings = load_settings("kse-me", config("alpha = 0.5\nkeywords = 7"), keywords=9, link=None)
    assert (settings.stemmer, settings.alpha, settings.keywords) == ("porter", 0.5, 9)
    assert settings.link == Settings().link


def test_reading_options_are_layered_for_each_side(config):
    file = config('[source]\nbranch = "A"\ntitle = "t"\n[destination]\nbranch = "B"')
    settings = load_settings(None, file, source_branch="C")
    assert settings.source == ReadOptions(branch="C", title="t")
    assert settings.destination == ReadOptions(branch="B")


def test_a_plain_reading_option_is_for_both_sides_unless_one_has_its_own():
    settings = load_settings(branch="A", source_branch="B")
    assert (settings.source.branch, settings.destination.branch) == ("B", "A")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("alpah = 0.1", "mine.toml: There is no setting 'alpah'. Did you mean 'alpha'"),
        ("[source]\nbrnach = 'A'", "no setting 'source.brnach'. Did you mean 'branch'"),
        ("alpha = 2", "alpha cannot be 2: it should be less than or equal to 1"),
        ("alpha = nan", "alpha cannot be nan"),
        ("link = 'title'", "link cannot be 'title': it should be 'auto'"),
        ("exclude = 'Sale'", "exclude cannot be 'Sale': it should be a list"),
        ("source = 3", "source cannot be 3"),
        ("alpha = ", "not a TOML file"),
    ],
)
def test_a_mistake_in_the_file_is_named_even_if_a_flag_covers_it(config, text, words):
    with pytest.raises(CatintError, match=words):
        load_settings(None, config(text), alpha=0.1)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"preset": "best"}, "no preset 'best'. Choose from default"),
        ({"config": "absent.toml"}, "Cannot read the settings file absent.toml"),
        ({"min_confidence": 80}, "min_confidence cannot be 80"),
        ({"source_brnach": "A"}, "Did you mean 'source_branch'"),
    ],
)
def test_a_mistake_in_the_keywords_is_named(given, words):
    with pytest.raises(CatintError, match=words):
        load_settings(**given)


def test_a_file_may_have_a_byte_order_mark(config):
    assert load_settings(None, config("keywords = 3", "utf-8-sig")).keywords == 3


def test_keywords_divide_into_settings_and_cluster():
    options = {"preset": "eci-svm", "alpha": 0.2, "workers": 2, "progress": False}
    assert settings_from(options) == load_settings("eci-svm", alpha=0.2)
    assert cluster_from(options) == {"workers": 2, "progress": False}


def test_any_settings_survive_being_written_as_a_file(config):
    settings = load_settings(
        "kse-me", tolerance=1e-9, exclude=['Sale > "50%"\\', "Café 🎁\n\x7f"], source_branch="Ü"
    )
    assert load_settings(None, config(to_toml(settings))) == settings


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_a_file_that_loads_as_it(repository, preset):
    assert load_settings(None, repository / f"configs/{preset}.toml") == load_settings(preset)


def test_generated_files_are_in_step_with_the_settings(repository):
    files = runpy.run_path(str(repository / "scripts/generate.py"))["generated"]()
    stale = [path.name for path, text in files.items() if path.read_text("utf-8") != text]
    assert not stale, "run: python scripts/generate.py"


def test_a_type_checker_sees_every_function_that_the_package_offers(repository):
    import catint_dask

    source = (repository / "catint_dask/__init__.py").read_text("utf-8")
    for name, home in catint_dask._HOMES.items():
        assert f"from catint_dask.{home} import {name} as {name}" in source
