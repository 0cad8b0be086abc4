import errno
import subprocess
import sys
from types import SimpleNamespace

import pytest

import catint_dask
from catint_dask.cli import main, options
from catint_dask.cli.terminal import safe, table
from catint_dask.config import cluster_from, settings_from


@pytest.fixture
def probe(monkeypatch):
    """A command that keeps what it was given, or raises `.error`."""

    def add_arguments(parser):
        parser.add_argument("-o", "--out", required=True)
        options.add_settings(parser)
        options.add_cluster(parser)

    def run(out, **given):
        if command.error:
            raise command.error
        command.settings, command.cluster = settings_from(given), cluster_from(given)

    command = SimpleNamespace(add_arguments=add_arguments, run=run, error=None)
    monkeypatch.setitem(main.COMMANDS, "probe", "A test.")
    monkeypatch.setitem(sys.modules, "catint_dask.cli.probe", command)
    return command


def test_flags_become_settings(catint, probe):
    line = "probe -o x --preset kse-me --alpha 0.3 --leaves-only --exclude A --exclude B"
    assert catint(*line.split(), "--source-branch", "007", "--workers", "2", "-q").status == 0
    assert probe.settings == catint_dask.load_settings(
        "kse-me", alpha=0.3, leaves_only=True, exclude=["A", "B"], source_branch="007"
    )
    assert probe.cluster == {"workers": 2, "progress": False}


def test_only_flags_that_are_given_beat_the_file(catint, probe, tmp_path):
    (tmp_path / "c.toml").write_text("leaves_only = true\nkeywords = 8")
    catint("probe", "-o", "x", "--config", tmp_path / "c.toml", "--no-leaves-only")
    assert (probe.settings.leaves_only, probe.settings.keywords) == (False, 8)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fly", "invalid choice: 'fly'"),
        ("probe", "required: -o/--out"),
        ("probe -o x --alph 1", "unrecognized arguments: --alph"),
        ("probe -o x --workers two", "--workers"),
        ("probe -o x --min-confidence 80", "min_confidence cannot be '80'"),
    ],
)
def test_bad_usage_is_one_line_and_status_2(catint, probe, line, words):
    result = catint(*line.split())
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert words in result.err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (catint_dask.CatintError("No \x1b[2Jcolumn"), 2, r"No \x1b[2Jcolumn"),
        (OSError(errno.ENOSPC, "No space left", "out/a"), 2, "No space left: out/a"),
        (FileNotFoundError("ftp://me:secret@host/a"), 2, "No such file or directory: ftp://host/a"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failure_is_a_plain_message(catint, probe, error, status, message):
    probe.error = error
    result = catint("probe", "-o", "x")
    assert (result.status, result.err) == (status, f"catint: {message}\n")


def test_a_fault_in_catint_keeps_its_traceback(catint, probe):
    probe.error = IndexError()
    with pytest.raises(IndexError):
        catint("probe", "-o", "x")


@pytest.mark.parametrize("command", main.COMMANDS)
def test_each_command_has_help_and_a_function(catint, command):
    result = catint(command, "--help")
    assert result.status == 0
    assert result.out.startswith(f"usage: catint {command} ")
    assert callable(getattr(catint_dask, command))


def test_help_imports_nothing_heavy():
    script = f"""
import contextlib, sys
from catint_dask.cli.main import main
for line in [[], *([name, "--help"] for name in {list(main.COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main(line)
    assert line or "pydantic" not in sys.modules
    assert not {{"numpy", "pyarrow", "dask"}} & set(sys.modules), line
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_package_runs_as_a_module():
    out = subprocess.check_output([sys.executable, "-m", "catint_dask", "--version"], text=True)
    assert out == f"catint {catint_dask.__version__}\n"


def test_text_cannot_steer_the_terminal():
    assert safe("a\x1b]0;x\x07\r\nb\x9b\u202e[red]é") == r"a\x1b]0;x\x07 b\x9b\u202e[red]é"


def test_a_table_aligns_wide_letters():
    assert table([("茶杯", 1), ("a\nb", 22)], ("name", "n")) == "name  n\n茶杯  1\na b   22"
