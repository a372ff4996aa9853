import re

import hettui
from hettui.engine.models.settings import CompareSettings
from hettui.engine.transfer.settings import TransferSettings
from tests.engine.transfer.networks import network
from tests.tui.driving import workbench


async def visit(user):
    user.app.preferences.change(CompareSettings(model=("forest",), trees=1))
    await user.press("9", "x")


async def test_networks_periods_and_attacks(cli, tmp_path):
    lab, field = tmp_path / "lab.csv", tmp_path / "field[b].csv"
    network(0, 200, scan=10, flood=-10).to_csv(lab, index=False)
    network(1, 200, normal=20, worm=30).to_csv(field, index=False)
    async with workbench(lab) as user:
        await visit(user)
        user.panel.change_settings(TransferSettings(model="lm-network", lm_epochs=5, local=(50,)))
        await user.wait()
        assert "add another network" in user.text
        await user.press("m", "enter", "m", "a")
        await user.type(field)
        await user.press("enter")
        assert "Remedies on field[b].csv" in user.text
        assert str(field) in user.panel.inputs
        await user.check_command(cli)
        await user.press("m")
        assert re.search(r"ROC-AUC \S+ \[\S+\]: trained", user.text)
        await user.press("p", "right", "enter")
        assert "period 2" in user.text
        assert user.panel.title == "period 2"
        await user.press("escape", "x")
        assert "Anomaly types" in user.text
        await user.check_command(cli)
        await user.press("x", "d")
        assert "add another network" in user.text
        await user.press("a")
        await user.type(tmp_path / "absent.csv")
        await user.press("enter")
        assert "absent.csv" in "".join(user.text.split())
        await user.press("d")
        assert "add another network" in user.text


async def test_the_command_keeps_both_meanings_of_local(cli, tmp_path):
    lab = tmp_path / "lab.csv"
    hosts = ["8.8.8.8", "8.8.8.8", "9.9.9.9"] * 200
    network(0, 600, scan=10).assign(src_ip=hosts, dst_ip="10.0.0.1").to_csv(lab, index=False)
    inside = {"local": "8.8.0.0/16", "where": "src=internal"}
    quick = {"model": "forest", "trees": 2, "periods": 2}
    async with workbench(lab, **inside) as user:
        await visit(user)
        for amounts in ({"local": (50,)}, {}):
            user.panel.change_settings(TransferSettings(**quick, **amounts))
            await user.wait()
            await user.check_command(cli)
        called = hettui.transfer(lab, **quick, **inside)
        assert called.remedies.equals(user.panel.result.remedies)
    both = hettui.transfer(lab, **quick, **inside | {"local": [50, "8.8.0.0/16"]})
    assert both.settings.local == (50,)
    assert both.cells.equals(called.cells)


async def test_how_networks_and_attacks_look(tmp_path, looks_right, frozen_clock):
    lab, field = tmp_path / "lab.csv", tmp_path / "field.csv"
    network(0, 600, scan=4, flood=6, worm=-4).to_csv(lab, index=False)
    network(1, 600, normal=3, scan=8).to_csv(field, index=False)
    async with workbench(lab) as user:
        await visit(user)
        user.panel.change_settings(TransferSettings(model="forest", trees=10, local=(10, 100)))
        await user.press("a")
        await user.type(field)
        await user.press("enter")
        looks_right(user, "networks")
        await user.resize(160, 44)
        looks_right(user, "curve")
        await user.resize(80, 24)
        await user.press("x")
        looks_right(user, "attacks")
