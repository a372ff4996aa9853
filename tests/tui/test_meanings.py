import pytest

import hettui
from hettui.flows.columns import Role
from tests.tui.driving import workbench


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = (f"10.0.0.{n},10.0.1.1,{n}00,{'ab'[n % 2]},{n % 3},normal\n" for n in range(1, 9))
    (tmp_path / "log.csv").write_text("src_ip,dst_ip,took,x[/b],bytes,label\n" + "".join(rows))
    return "log.csv"


async def test_a_role_a_unit_and_the_label_are_changed_and_saved(log, looks_right, cli):
    async with workbench(log) as user:
        await user.press("m", "down", "down", "r", *"dur", "enter", "u", *"milli", "enter")
        await user.press("down", "l", "down", "enter", *"plain", "enter")
        looks_right(user, "changed")
        await user.press("p", "enter")
        await user.until(lambda: user.app.dataset.source.options.profile)
        for flows in (user.app.dataset.flows, hettui.load(log, profile="log.toml")):
            assert flows.with_role(Role.DURATION).seconds == 0.001
            assert flows.classes.names == ("normal", "a", "b")
            assert flows.with_role(Role.BYTES) is None
            assert flows.features == ("src_ip", "dst_ip", "took", "bytes")


async def test_the_profile_in_force_can_be_edited_again(log, tmp_path):
    (tmp_path / "mine.toml").write_text('roles = { duration = "took" }')
    async with workbench(log, profile=tmp_path / "mine.toml") as user:
        await user.press("tab", *["down"] * 5, "enter", "l", "p", "enter", "y")
        await user.until(lambda: not user.app.dataset.flows.labelled)
        assert user.app.dataset.flows.features == ("src_ip", "dst_ip", "took", "x[/b]", "bytes")
        assert user.app.dataset.flows.with_role(Role.DURATION).name == "took"


def test_info_says_why(log, cli):
    assert "its name, and it holds addresses" in cli("info", log).out
