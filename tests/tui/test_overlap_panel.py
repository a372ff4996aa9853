import re

import pytest

from tests.tui.driving import SIZES, workbench

TABLE = """size,kind,label
1,x,scan
2,x,normal
1,x,dos
100,y,dos
1,x,dos
99,y,worm
"""


@pytest.fixture
def small(tmp_path):
    path = tmp_path / "small.csv"
    path.write_text(TABLE)
    return path


@pytest.fixture
def opened(monkeypatch):
    calls = []

    def show_flows(panel, rows, title, marked=None):
        calls.append((rows.tolist(), marked.tolist()))

    monkeypatch.setattr("hettui.tui.panels.base.Panel.show_flows", show_flows)
    return calls


@pytest.mark.parametrize("size", SIZES)
async def test_it_looks_right(size, small, looks_right):
    async with workbench(small, size=size) as user:
        await user.press("7")
        looks_right(user)


async def test_enter_opens_the_identical_rows_with_their_labels(small):
    async with workbench(small) as user:
        await user.press("7", "enter")
        assert "Like row 1" in user.text
        assert re.findall(r"x +(\w+)", user.text) == ["scan", "dos", "dos"]
        assert "worm" not in user.text


async def test_label_sets_and_cells_open_their_rows(small, opened):
    async with workbench(small) as user:
        await user.press("7", "tab", "down", "enter", "tab", "enter", "right", "enter")
    assert opened == [([1], []), ([0, 2, 4, 3], [0]), ([0, 2, 4], [0])]


async def test_data_without_overlap_says_so(small):
    small.write_text("size,label\n1,normal\n2,dos\n")
    async with workbench(small) as user:
        await user.press("7")
        assert "No identical rows differ in label" in user.text
        assert "100.00% accuracy" in user.text


@pytest.mark.parametrize("size", SIZES)
async def test_the_sample_looks_right(size, looks_right):
    async with workbench(size=size) as user:
        await user.press("7")
        looks_right(user)


async def test_without_overlap_a_wider_tolerance_opens_and_escape_comes_back(small, cli):
    small.write_text("size,label\n0,normal\n4,dos\n100,worm\n")
    async with workbench(small) as user:
        await user.press("7")
        assert re.search(r" 5% +3 +0 +100.00% *\n +10% +2 +1 +66.67% +normal\+dos", user.text)
        await user.press("enter")
        assert "2 distinct in all features, 1 multi-label" in user.text
        await user.check_command(cli)
        await user.press("escape")
        assert "3 distinct in all features, 0 multi-label" in user.text


async def test_a_plus_in_a_class_name_is_pointed_out(small):
    small.write_text("size,label\n1,a+b\n2,a\n2,b\n")
    async with workbench(small) as user:
        await user.press("7")
        assert "a+b is one class" in user.text


async def test_a_tolerance_reaches_the_screen_the_command_and_the_dataset(small, cli):
    async with workbench(small) as user:
        await user.press("7", "s")
        await user.type("0.1")
        await user.press("enter")
        assert "2 distinct in all features, 2 multi-label" in user.text
        await user.check_command(cli)
        await user.press("d", "ctrl+u")
        await user.type(small.with_name("out.csv"))
        await user.press("enter")
    assert small.with_name("out.csv").read_text().splitlines()[2] == "100,y,dos+worm"
