"""`--study`, and the inputs that a result's JSON names."""

import hashlib
import json
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hettui.api import provenance
from hettui.api.study.adding import NewStep
from hettui.api.study.step import Step
from hettui.core.progress import silent

FLOWS = "data/flows.csv"


def read(path="study.toml"):
    return tomllib.loads(Path(path).read_text())


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_a_step_holds_its_settings_and_its_inputs_by_relative_path(home, cli):
    Path("paper").mkdir()
    words = ["overlap", home / FLOWS, "--top", 3, "--exclude", "ttl", "--no-cache", "-o", "o.json"]
    done = cli(*words, "--study", "paper/study.toml", "--step-note", "Few.")
    assert done.code == 0
    assert "overlap is now step 1" in done.err
    study = read("paper/study.toml")
    assert study["version"] == 1
    size = Path(FLOWS).stat().st_size
    assert study["inputs"] == {"../data/flows.csv": {"bytes": size, "sha256": sha256(FLOWS)}}
    step = {"name": "overlap", "command": "overlap", "data": "../data/flows.csv", "note": "Few."}
    assert study["steps"] == [step | {"top": 3, "exclude": "ttl"}]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_comments_and_edits_stay_and_no_step_is_added_twice(home, cli, ending):
    cli("overlap", FLOWS, "--top", 3, "--study", "study.toml")
    text = Path("study.toml").read_text().replace("top = 3", "top   = 4  # reviewer 2")
    text = text.replace('title = ""', "title = 'Ours'\nauthors = ['A', 'B']") + "# the end\n"
    Path("study.toml").write_text(text, newline=ending)
    before = Path("study.toml").read_bytes()
    assert "already step 1" in cli("overlap", f"./{FLOWS}", "--top=4", "--study=study.toml").err
    assert Path("study.toml").read_bytes() == before
    assert cli("overlap", FLOWS, "--study", "study.toml").code == 0
    assert Path("study.toml").read_bytes().startswith(before)
    assert [step["name"] for step in read()["steps"]] == ["overlap", "overlap-2"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([FLOWS, "--study", FLOWS], "is an input"),
        ([FLOWS, "--study", "other.toml"], "is not a study"),
        ([FLOWS, "--study", "future.toml"], "version 2"),
        ([FLOWS, "--study", "s.txt", "-o", "s.txt"], "same file"),
        (["data", "--study", "data/s.toml"], "read as data"),
        (["-", "--study", "s.toml"], "is a stream"),
        ([FLOWS, "--label", "absent", "--study", "s.toml"], "absent"),
        ([FLOWS, "--step-note", "x"], "needs --study"),
    ],
)
def test_what_cannot_be_added_changes_no_file(home, cli, words, said):
    Path("other.toml").write_text("[project]\nname = 'x'\n")
    Path("future.toml").write_text("version = 2\n")
    before = {path: path.read_bytes() for path in home.rglob("*.*")}
    done = cli("overlap", *words)
    assert done.code
    assert said in done.err
    assert not done.out
    assert {path: path.read_bytes() for path in home.rglob("*.*")} == before


def test_a_step_on_changed_data_is_refused(home, cli):
    cli("overlap", FLOWS, "--study", "study.toml")
    Path(FLOWS).write_text(Path(FLOWS).read_text().replace("dns", "DNS", 1))
    assert "data/flows.csv has changed" in cli("info", FLOWS, "--study", "study.toml").err
    assert len(read()["steps"]) == 1


def test_steps_that_are_added_at_once_are_all_kept(home):
    def add(top):
        NewStep(Path("study.toml"), ["overlap", FLOWS, f"--top={top}"], {}, silent).add("", silent)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(1, 9)))
    assert sorted(step["top"] for step in read()["steps"]) == list(range(1, 9))


def test_text_that_looks_like_a_number_stays_as_it_was_typed():
    words = ["map", "a.csv", *(f"--normal={one}" for one in ("1", "1.0", "01", "1e3", "nan", ""))]
    assert Step.of_words(words).words == words


def test_json_names_every_input_without_this_machines_folders(home, cli, tmp_path, monkeypatch):
    shutil.copy(FLOWS, tmp_path / "known.csv")
    Path("bad.txt").write_text("10.9.9.9\n")
    words = ["detect", FLOWS, "--baseline", tmp_path / "known.csv", "--where", "dst!=@bad.txt"]
    first = cli(*words, "--format", "json").out
    assert first == cli(*words, "--format", "json").out
    named = {one["file"]: one["sha256"] for one in json.loads(first)["inputs"]}
    assert named == {FLOWS: sha256(FLOWS), "known.csv": sha256(FLOWS), "bad.txt": sha256("bad.txt")}
    monkeypatch.setattr(provenance, "_MOST_SUMMED_IN_PASSING", 1000)
    large = json.loads(cli("overlap", FLOWS, "--format", "json").out)["inputs"]
    assert large == [{"file": FLOWS, "bytes": Path(FLOWS).stat().st_size, "sha256": None}]


def test_a_step_is_set_apart_from_a_table_that_follows(home, cli):
    cli("overlap", FLOWS, "--study", "study.toml")
    Path("study.toml").write_text(Path("study.toml").read_text() + "\n[mine]\na = 1\n")
    cli("overlap", FLOWS, "--top=2", "--study", "study.toml", "--step-note", "Two.")
    text = Path("study.toml").read_text()
    assert 'note = "Two."\n\n[mine]' in text
    assert "\n\n\n" not in text
