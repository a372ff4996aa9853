"""The manual's commands and Python examples run, and its links lead somewhere.

`console` blocks are run, in order, in a folder that holds the sample, and must print the lines that
they show. `pycon` blocks are doctests. `sh` blocks need what a test does not have: an install, a
live log or other machines.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import hettui
from hettui.cli.registry import COMMANDS
from tests import option_tables

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUNNABLE = re.compile(r"^```(console|python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ hettui (.*)\n((?:[^$\n].*\n|\n)*)", re.MULTILINE)
SAVED_FILE = re.compile(r"# (\w+\.py)\n")
REFERENCE = (ROOT / "docs/api.md").read_text()
SECTIONS = dict(re.findall(r"^### (\w+)\n(.*?)(?=^##)", REFERENCE, re.MULTILINE | re.DOTALL))


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if RUNNABLE.search(page.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in RUNNABLE.findall(page.read_text()):
        if saved := SAVED_FILE.match(text):
            Path(saved[1]).write_text(text)
        elif language == "python":
            exec(text, names)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            runner = doctest.DebugRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
            runner.run(example, clear_globs=False)
        for line, shown in COMMAND.findall(text):
            done = cli(*shlex.split(line, comments=True))
            assert done.code == 0, f"{line}: {done.err}"
            for expected in shown.splitlines():
                assert squeezed(expected.removesuffix("...")) in squeezed(done.out), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


def test_every_command_is_listed():
    listed = (ROOT / "docs/commands.md").read_text()
    assert [name for name in COMMANDS if name != "open" and f"`{name}`" not in listed] == []


def test_the_packages_own_example():
    assert doctest.testmod(hettui) == (0, 3)


def test_every_public_name_is_in_the_reference():
    functions = [name for name in hettui.__all__ if name.islower() and name[0] != "_"]
    assert set(SECTIONS) >= set(functions) - {"sample_file"}
    assert [name for name in hettui.__all__ if name[0] != "_" and name not in REFERENCE] == []


@pytest.mark.parametrize("name", [name for name, text in SECTIONS.items() if "| Attribute" in text])
def test_a_result_has_the_attributes_and_columns_that_are_listed(name):
    result = small_result(name)
    for attributes, holds in re.findall(r"^\| (`.*?) \| (.*)", SECTIONS[name], re.MULTILINE):
        columns = re.findall(r"(?<!\[)`(\w+)`", holds)
        for attribute in re.findall(r"`(\w+)", attributes):
            value = getattr(result, attribute)
            if isinstance(value, pd.DataFrame):
                assert set(columns) <= set(value.columns), attribute


def small_result(name):
    sample = hettui.sample_file()
    forest = {"model": "forest", "trees": 2}
    if name == "without_shortcuts":
        return hettui.without_shortcuts(hettui.map(sample))
    if name == "predict":
        return hettui.predict(sample, hettui.train(sample, **forest).model)
    options = {
        "group": {"group_by": "src"},
        "host": {"address": "10.0.0.2"},
        "explain": {"attack": "Worm"},
        "evaluate": {"detector": "pca"},
        "train": forest,
        "compare": forest,
        "transfer": {**forest, "periods": 2, "local": 100},
    }
    data = {"a": sample, "b": sample} if name == "compare_mappings" else sample
    return getattr(hettui, name)(data, **options.get(name, {}))


def test_the_options_are_listed_as_help_gives_them():
    assert option_tables.PAGE.read_text() == option_tables.page(), "python -m tests.option_tables"
    documented = {name for name in SECTIONS if option_tables.options_of(name)}
    assert documented == set(re.findall(r"^## (\w+)", option_tables.page(), re.MULTILINE))


def test_the_readme_links_every_page():
    index = (ROOT / "README.md").read_text().partition("## The manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in index] == []
