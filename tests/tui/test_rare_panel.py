import pytest

from tests.tui.driving import SIZES, workbench


@pytest.fixture
def small(tmp_path):
    lines = [f"http,{size},{size % 3},normal" for size in range(10)]
    lines += ["[/b]ftp,5,1,guess", "[/b]ftp,500,1,guess", "[/b]ftp,7,0,normal"]
    path = tmp_path / "small.csv"
    path.write_text("\n".join(["kind,size,tries,label", *lines, ""]))
    return path


@pytest.mark.parametrize("size", SIZES)
async def test_it_looks_right(size, small, looks_right):
    async with workbench(small, size=size) as user:
        await user.press("8")
        looks_right(user)


async def test_the_numbers_follow_the_cursor_and_the_command_agrees(small, cli):
    async with workbench(small) as user:
        await user.press("8")
        assert "kind=[/b]ftp" in user.text
        assert "Numbers of row 13" in user.text
        await user.press("down")
        assert "Numbers of row 12" in user.text
        await user.press("end")
        assert "Row 10 has no infrequent itemset" in user.text
        await user.check_command(cli)
        await user.press("b")
        assert "AUC guess" in user.text


async def test_records_classes_and_itemsets_open_their_rows(small, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "hettui.tui.panels.base.Panel.show_flows",
        lambda _, rows, title: opened.append(rows.tolist()),
    )
    async with workbench(small) as user:
        await user.press("8", "enter", "tab", "tab", "down", "enter", "i", "enter")
    assert opened == [[12], [11, 10], [10, 11, 12]]


async def test_unlabelled_flows_are_ranked_without_classes(tmp_path):
    path = tmp_path / "plain.csv"
    path.write_text("kind,size\na,1\na,2\na,3\nb,4\n")
    async with workbench(path) as user:
        await user.press("8")
        assert "kind=b" in user.text
        assert "By class" not in user.text


async def test_chosen_columns_are_not_carried_to_the_next_dataset(small, cli):
    async with workbench(small) as user:
        await user.press("8", "s")
        await user.type("0.45")
        await user.press("shift+tab")
        await user.type("tries")
        await user.press("enter")
        assert "tries=2" in user.text
        await user.check_command(cli)
    async with workbench(small) as user:
        await user.press("8")
        assert (user.panel.result.settings.support, user.panel.result.settings.categorical) == (
            0.45,
            (),
        )
