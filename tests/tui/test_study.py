import json
import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from hettui.engine.detect.settings import DetectSettings
from hettui.engine.models.registry import MODELS
from hettui.engine.models.settings import CompareSettings
from hettui.engine.overlap.settings import OverlapSettings
from tests.engine.models.made_up import QUICK, overlapping
from tests.tui.driving import workbench
from tests.views.rendering import render


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "author").mkdir()
    monkeypatch.chdir(tmp_path / "author")
    overlapping().to_csv("flows.csv", index=False)
    overlapping().iloc[::2].to_csv("test.csv", index=False)
    return tmp_path / "author"


def read():
    return tomllib.loads(Path("study.toml").read_text())


async def train(user):
    user.app.preferences.change(CompareSettings(model=("forest",), **QUICK))
    await user.press("9", "t")
    await user.type("test.csv")
    await user.press("enter", "enter")


async def test_one_key_adds_the_step_that_the_command_adds(home, cli):
    async with workbench("flows.csv", where="label!=scan") as user:
        user.app.preferences.change(OverlapSettings(top=3))
        await user.press("7", "A", "enter")
        await user.type("[b]A note")
        await user.press("enter")
        assert "overlap is now step 1" in user.text
        await user.press("A", "enter")
        assert "already step 1" in user.text
    words = ["overlap", "flows.csv", "--where=label!=scan", "--top=3", "--study=study.toml"]
    assert "already step 1" in cli(*words).err
    assert read()["steps"][0]["note"] == "[b]A note"


async def test_a_study_opens_where_it_was_left_without_training(home, tmp_path, monkeypatch):
    async with workbench("flows.csv", order="file") as user:
        await train(user)
        before = user.panel.result.runs["forest"]
        await user.press("A", "enter", "enter")
    monkeypatch.chdir(shutil.move(home, tmp_path / "co-author"))
    monkeypatch.setitem(MODELS, "forest", replace(MODELS["forest"], fit=None))
    async with workbench("study.toml") as user:
        assert "test.csv" in user.text
        assert user.app.dataset.source.options.order == "file"
        assert user.panel.result.runs["forest"].metrics == before.metrics
        await user.press("7")
        await user.app.run_action("quit")
    assert read()["workbench"]["panel"] == "Overlap"
    assert Path(read()["workbench"]["models"]["forest"]["file"]).is_file()


@pytest.mark.parametrize("chosen", [{"repeats": 3}, {"split": "all", "repeats": 2}])
async def test_repeats_and_splits_come_back_without_training(home, cli, monkeypatch, chosen):
    cli("sample", "-o", "log.csv")
    async with workbench("log.csv") as user:
        user.app.preferences.change(
            CompareSettings(model=("forest", "adaboost"), **QUICK, **chosen)
        )
        await user.press("9", "enter")
        before = render(user.panel.view(), "json")
        await user.press("A", "enter", "enter")
    for name in ("forest", "adaboost"):
        monkeypatch.setitem(MODELS, name, replace(MODELS[name], fit=None))
    async with workbench("study.toml") as user:
        assert render(user.panel.view(), "json") == before


async def test_a_model_is_not_used_with_settings_that_it_was_not_trained_with(home):
    async with workbench("flows.csv") as user:
        await train(user)
        await user.press("A", "enter", "enter")
    text = Path("study.toml").read_text()
    Path("study.toml").write_text(text.replace("compare = {", "compare = {seed = 5, "))
    async with workbench("study.toml") as user:
        assert "Press Enter to train" in user.text
        await user.press("enter", "A", "enter")
    assert len(list(Path("study-files").iterdir())) == 2


async def test_a_baseline_that_was_made_here_is_kept(home, cli):
    cli("sample", "-o", "log.csv")
    async with workbench("log.csv") as user:
        await user.press("6", "r", "A", "enter", "enter")
        digest = user.app.dataset.active_baseline.baseline.digest
    assert read()["steps"][0]["baseline"] == "study-files/1.baseline"
    async with workbench("study.toml") as user:
        assert user.app.navigator.tab_title == "Incidents"
        assert user.app.dataset.active_baseline.baseline.digest == digest


async def test_a_study_of_commands_opens_at_its_last_step_unless_its_data_changed(home, cli):
    cli("overlap", "flows.csv", "--top=2", "--study=study.toml")
    async with workbench("study.toml") as user:
        assert user.app.navigator.tab_title == "Overlap"
        assert user.app.preferences.settings(OverlapSettings).top == 2
    shutil.copy("test.csv", "flows.csv")
    async with workbench("study.toml", size=(160, 24)) as user:
        assert "flows.csv has changed" in user.text
        assert user.app.dataset is None


async def test_a_strangers_study_imports_nothing_and_reaches_no_scheduler(home):
    Path("theirs.py").write_text("open('imported', 'w')")
    lines = ["version = 1", "[workbench]", "panel = 'Evaluate'", "data = 'flows.csv'"]
    lines += ["scheduler = 'local'", "settings.evaluate.detector = 'theirs.py:Detector'"]
    Path("study.toml").write_text("\n".join([*lines, "settings.compare.model = 'theirs:Model'"]))
    async with workbench("study.toml", size=(120, 24)) as user:
        assert "theirs.py:Detector is code" in user.text
        assert user.app.dataset.source.options.scheduler is None
        assert user.app.preferences.settings(CompareSettings) == CompareSettings()
    assert not Path("imported").exists()


async def test_an_export_names_its_inputs(home):
    async with workbench("flows.csv") as user:
        await user.press("7", "e", "enter")
        await user.type("o.json")
        await user.press("enter")
    assert json.loads(Path("o.json").read_text())["inputs"][0]["file"] == "flows.csv"


async def test_verdicts_and_the_safelist_go_with_the_study(home, cli, tmp_path, monkeypatch):
    cli("sample", "-o", "log.csv")
    cli("detect", "log.csv", "--verdict=1=true", "--note=Seen by me")
    Path("safe.txt").write_text("dport=123\n")
    async with workbench("log.csv") as user:
        user.app.preferences.change(DetectSettings(safelist=home / "safe.txt"))
        await user.press("6", "A", "enter", "enter")
    moved = shutil.move(home, tmp_path / "co-author")
    monkeypatch.chdir(moved)
    Path("safe.txt").write_text("dport=123\ndport=5353\n")
    async with workbench("study.toml", size=(120, 40)) as user:
        assert "Seen by me" in user.text
        assert user.app.preferences.settings(DetectSettings).safelist == Path(moved, "safe.txt")


async def test_a_study_still_runs_after_a_key_adds_to_its_safelist(home, cli):
    cli("sample", "-o", "log.csv")
    Path("safe.txt").write_text("dport=123\n")
    async with workbench("log.csv") as user:
        user.app.preferences.change(DetectSettings(safelist=home / "safe.txt"))
        await user.press("6", "A", "enter", "enter")
        await user.press("n", "enter", "enter", "A", "enter")
    kept = [Path(step["safelist"]).read_text() for step in read()["steps"]]
    assert kept == ["dport=123\n", Path("safe.txt").read_text()]
    assert cli("run", "study.toml", "-o", "results").code == 0


async def test_a_safelist_that_names_a_list_stays_beside_it(home, cli):
    cli("sample", "-o", "log.csv")
    Path("hosts.txt").write_text("10.0.1.17\n")
    Path("safe.txt").write_text("src=@hosts.txt\n")
    async with workbench("log.csv") as user:
        user.app.preferences.change(DetectSettings(safelist=home / "safe.txt"))
        await user.press("6", "A", "enter", "enter")
    assert cli("run", "study.toml", "-o", "results").code == 0


async def test_a_host_is_a_step_even_from_a_narrowed_list(home, cli):
    cli("sample", "-o", "log.csv")
    async with workbench("log.csv") as user:
        user.app.preferences.change(DetectSettings(find="severity=high,medium", budget=3))
        await user.press("6", "h", "A", "enter", "enter")
    assert [step["command"] for step in read()["steps"]] == ["host"]


async def test_a_study_cannot_aim_a_key_at_a_new_file(home):
    lines = ["version = 1", "[workbench]", "data = 'flows.csv'"]
    Path("study.toml").write_text("\n".join([*lines, "settings.detect.safelist = '../.profile'"]))
    async with workbench("study.toml") as user:
        assert user.app.preferences.settings(DetectSettings).safelist is None


@pytest.mark.parametrize("name", ["../mine.txt", "link.txt"])
async def test_a_key_asks_before_it_writes_outside_the_studys_folder(home, cli, name):
    Path("theirs").mkdir()
    cli("sample", "-o", "theirs/log.csv")
    Path("mine.txt").write_text("# mine\n")
    Path("theirs/link.txt").symlink_to("../mine.txt")
    cli("detect", "theirs/log.csv", "--verdicts=mine.json", "--verdict=1=true")
    verdicts = Path("mine.json").read_text()
    lines = ["version = 1", "[workbench]", "data = 'log.csv'", "panel = 'Incidents'"]
    lines += [f"settings.detect = {{safelist = '{name}', verdicts = '../mine.json'}}"]
    Path("theirs/study.toml").write_text("\n".join(lines))
    async with workbench("theirs/study.toml") as user:
        for keys in (["t"], ["n", "enter", "enter"]):
            await user.press(*keys)
            assert "Outside the study" in user.text
            await user.press("n")
        assert Path("mine.json").read_text() == verdicts
        assert Path("mine.txt").read_text() == "# mine\n"
        await user.press("n", "enter", "enter", "y")
        assert "src=" in Path("mine.txt").read_text()
        await user.press("n", "enter", "enter")
        assert "Outside the study" not in user.text
