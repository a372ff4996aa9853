import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from hettui.api.options import LoadOptions
from hettui.core.paths import sample_file
from hettui.tui.shell.sharing import command_line
from hettui.tui.state.dataset import DataSource
from tests.tui.driving import workbench


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(sample_file(), "my log.csv"))


async def export_classes(user, name):
    await user.press("e", "down", "enter")
    await user.type(name)
    await user.press("enter")


async def test_a_table_is_exported_in_the_format_of_its_name(log):
    async with workbench(log) as user:
        for name in ("t.csv", "t.json", "t.md", "t.tex"):
            await export_classes(user, name)
            assert f"Wrote {name}" in user.text
    assert Path("t.csv").read_text().startswith("class,rows,share,distinct,different\nnormal,")
    assert json.loads(Path("t.json").read_text())["rows"][0]["class"] == "normal"
    assert "| class" in Path("t.md").read_text()
    assert r"\begin{" in Path("t.tex").read_text()


async def test_it_asks_before_overwriting_and_never_overwrites_an_input(log, looks_right):
    Path("old.csv").write_text("mine")
    async with workbench(log) as user:
        await export_classes(user, "old.csv")
        looks_right(user, "overwrite")
        await user.press("enter", "n")
        assert Path("old.csv").read_text() == "mine"
        await export_classes(user, "old.csv")
        await user.press("y")
        assert Path("old.csv").read_text().startswith("class,")
        await export_classes(user, log)
        assert "is an input" in user.text
    assert log.read_bytes() == sample_file().read_bytes()


async def test_a_table_and_the_command_are_copied_or_saved(log, looks_right):
    async with workbench(log, where="proto=tcp dport<1024") as user:
        await user.press("y", "down", "enter", *"csv", "enter")
        assert user.app.clipboard.startswith("class,rows,share,distinct,different\n")
        await user.press("c")
        looks_right(user, "command")
        await user.press("y", "c", "e", "enter")
        words = ["hettui", "info", "my log.csv", "--where=proto=tcp dport<1024"]
        assert shlex.split(user.app.clipboard) == words
        assert shlex.split(Path("command.sh").read_text()) == words


async def test_from_opening_a_file_to_a_report_by_keyboard_alone():
    async with workbench(empty=True) as user:
        await user.press("o", "m", "tab", "enter", "w", "enter")
        assert "Wrote report.html" in user.text
    page = Path("report.html").read_text()
    assert page.lower().startswith("<!doctype html>")
    assert "SYN flood" in page


async def test_an_ending_is_written_or_refused_in_the_prompt(log):
    async with workbench(log.absolute()) as user:
        await export_classes(user, "t.parquet")
        await export_classes(user, "t.xlsx")
        assert "cannot be written as .xlsx" in user.text
        await user.press("escape", "w", "enter")
    assert pd.read_parquet("t.parquet")["class"][0] == "normal"
    assert not Path("t.xlsx").exists()
    assert Path.cwd().name not in Path("report.html").read_text()


def test_the_command_shows_paths_in_their_shortest_spelling(log, tmp_path, monkeypatch):
    words = ["detect", str(log.absolute()), f"--baseline={log.absolute()}", "--where=a=/"]
    assert command_line(words) == "hettui detect 'my log.csv' --baseline 'my log.csv' --where=a=/"
    assert command_line(["map", str(sample_file())]) == "hettui sample | hettui map -"
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir("/")
    assert command_line(words[:2]) == "hettui detect ~/'my log.csv'"


def test_a_file_named_like_an_option_is_written_as_a_path():
    source = DataSource((Path("-x.csv"), Path("-")), LoadOptions(label="-y"))
    assert source.command("map") == ["map", "./-x.csv", "-", "--label=-y"]


async def test_a_chart_and_the_tick_table_are_exported_as_the_command_gives_them(log, cli):
    async with workbench(log) as user:
        await user.press("3")
        for part, name in (("figure attacks", "own.svg"), ("association and", "ticks.tex")):
            await user.press("e")
            await user.type(part)
            await user.press("enter")
            await user.type(name)
            await user.press("enter")
            assert f"Wrote {name}" in user.text
    cli("map", log, "--figure=types", "-o", "command.svg")
    assert Path("own.svg").read_bytes() == Path("command.svg").read_bytes()
    assert Path("ticks.tex").read_text() == cli("map", log, "--table=ticks", "--format=latex").out
