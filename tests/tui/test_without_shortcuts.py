import pytest

from tests.tui.driving import workbench


@pytest.mark.parametrize("tab", ["3", "4"])
async def test_one_key_reruns_a_result_without_its_shortcuts(tab, cli, looks_right):
    async with workbench() as user:
        await user.press(tab)
        assert "10 shortcuts (X" in user.text
        await user.press("X")
        looks_right(user, tab)
        await user.check_command(cli)
        await user.press("tab")
        assert "(2 of " in user.text


async def test_a_result_without_shortcuts_has_no_such_key(tmp_path):
    rows = [f"{n * 37 % 101},{n % 13},{'normal' if n % 3 else 'scan'}" for n in range(90)]
    (path := tmp_path / "flows.csv").write_text("a,b,label\n" + "\n".join(rows) + "\n")
    async with workbench(path) as user:
        await user.press("3", "X")
        assert "shortcut" not in user.text


async def test_the_notice_leaves_a_changed_setting_in_sight_at_80_columns():
    async with workbench() as user:
        await user.press("4", "s", "ctrl+u", "2", "enter")
        assert "10 shortcuts (X)  --eps=2" in user.text
