"""What scripts rely on, whatever the command."""

import inspect
import json
import pickle
import subprocess
import sys

import pandas as pd
import pytest

import hettui
from hettui.cli.registry import COMMANDS
from hettui.engine.replay.settings import ReplaySettings, SweepSettings

SAMPLE = hettui.sample_file()


def modules_after(*words):
    script = (
        "import atexit, sys; from hettui.cli.main import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main(sys.argv[1:])"
    )
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("words", [["--help"], *([name, "--help"] for name in COMMANDS)])
def test_help_imports_nothing_heavy(words):
    assert not modules_after(*words) & {"numpy", "pandas", "pyarrow", "textual", "rich"}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("info", {"numba", "scipy", "sklearn"}),
        ("flows", {"numba", "sklearn"}),
        ("map", {"sklearn"}),
        ("replay", {"sklearn"}),
    ],
)
def test_headless_commands_import_only_what_they_use(command, unwanted):
    assert not modules_after(command, SAMPLE, "--no-cache") & {"textual", *unwanted}


@pytest.mark.parametrize("command", ["map", "firmness", "replay", "sweep", "rare"])
def test_numba_is_started_before_the_file_is_read(cli, monkeypatch, command):
    started = []
    monkeypatch.setattr("hettui.core.kernels.warm_up", lambda: started.append(command))
    assert cli(command, "nowhere.csv").code == 1
    assert started == [command]


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["map", "nowhere.csv"], 1, "nowhere.csv: does not exist"),
        (["map", SAMPLE, "--exclude", "ttll"], 1, "Did you mean ttl?"),
        (["map", SAMPLE, "-o", SAMPLE], 1, "is an input"),
        (["replay", SAMPLE, "--windows", SAMPLE], 1, "is an input"),
        (["replay", SAMPLE, "--windows", "a.csv", "-o", "./a.csv"], 2, "the same file"),
        (["replay", SAMPLE, "--windows", "a.xlsx"], 2, "cannot be written as .xlsx"),
        (["rare", "nowhere.csv", "--rarity", "a.pdf"], 2, "cannot be written as .pdf"),
        (["convert", SAMPLE, "-o", "-"], 2, "need a folder"),
        (["replay", SAMPLE, "--at", 999], 1, "from 1 to 301"),
        (["replay", SAMPLE, "--eps", 0], 2, "eps must be a number, above 0"),
        (["replay", SAMPLE, "--eps", "nan"], 2, "eps must be"),
        (["replay", SAMPLE, "--strict-normal"], 2, "needs mode collective"),
    ],
)
def test_a_fault_is_one_line_and_an_exit_code(cli, words, code, message):
    done = cli(*words)
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)
    assert message in done.err


@pytest.mark.parametrize(("typed", "meant"), [("repaly", "replay"), ("compare-maping", "mappings")])
def test_a_mistyped_command_is_not_taken_for_a_file(cli, typed, meant):
    done = cli(typed, SAMPLE)
    assert done.code == 2
    assert meant in done.err


@pytest.mark.parametrize("command", ["info", "map", "replay", "sweep"])
def test_json_is_strict_and_the_same_with_or_without_the_cache(cli, command):
    texts = [
        cli(command, SAMPLE, "--format", "json", *more).out for more in ([], [], ["--no-cache"])
    ]
    assert texts[0] == texts[1] == texts[2]
    document = json.loads(texts[0], parse_constant=pytest.fail)
    assert document["version"] == hettui.__version__
    assert "settings" in document


def test_replay_writes_each_window(cli, tmp_path):
    done = cli("replay", SAMPLE, "--windows", tmp_path / "windows.csv", "-o", tmp_path / "out.json")
    windows, summary = pd.read_csv(tmp_path / "windows.csv"), (tmp_path / "out.json").read_text()
    assert (done.code, done.out, len(windows)) == (0, "", json.loads(summary)["windows"])
    assert windows.fp.mean() == pytest.approx(json.loads(summary)["mean"]["fp"])


def test_settings_give_back_the_words_that_make_them():
    assert ReplaySettings().arguments() == []
    settings = SweepSettings(eps=[1, 2.5], mode="collective", strict_normal=True)
    assert settings.arguments() == [
        "--mode=collective",
        "--strict-normal",
        "--eps=1.0",
        "--eps=2.5",
    ]


@pytest.mark.parametrize("options", [{"eps": "3"}, {"min_pts": 2.5}, {"window": True}, {"epz": 1}])
def test_the_python_api_refuses_bad_options(options):
    with pytest.raises(hettui.SettingError):
        hettui.replay(SAMPLE, **options)


def test_a_python_call_is_a_function_that_describes_itself():
    assert list(inspect.signature(hettui.explain).parameters)[:2] == ["data", "attack"]
    assert "sigmas=2.0: Point:" in hettui.explain.__doc__
    assert pickle.loads(pickle.dumps(hettui.map)) is hettui.map
    assert hettui.explain(data=SAMPLE, attack="Backdoor").settings.attack == "Backdoor"
    with pytest.raises(TypeError, match="positional"):
        hettui.map(SAMPLE, 2.5)


@pytest.mark.parametrize(("command", "option"), [("overlap", "export"), ("rare", "rarity")])
def test_python_writes_the_same_extra_file_and_spares_the_input(cli, tmp_path, command, option):
    data, ours, theirs = (tmp_path / name for name in ("flows.csv", "python.csv", "cli.csv"))
    data.write_bytes(SAMPLE.read_bytes())
    getattr(hettui, command)(data, **{option: ours})
    assert cli(command, data, f"--{option}", theirs).code == 0
    assert ours.read_text() == theirs.read_text() != ""
    with pytest.raises(hettui.InputError, match="is an input"):
        getattr(hettui, command)(data, **{option: data})
