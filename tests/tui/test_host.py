import pandas as pd

from hettui.core.paths import sample_file
from hettui.tui.panels.host import HostPanel
from tests.tui.driving import workbench
from tests.tui.test_flows import enter, rows_of

SAMPLE = pd.read_csv(sample_file())


async def reaches(user, title):
    await user.until(lambda: user.panel.title == title and not user.panel.covered)
    await user.wait()


async def test_the_trail_from_a_flow_to_a_peers_flows_and_back(looks_right, cli):
    async with workbench() as user:
        await user.press("5")
        await enter(user, "f", "src=10.0.1.14")
        await user.press("right", "right", "right", "at")
        await reaches(user, "10.0.1.14")
        looks_right(user, "page")
        await user.check_command(cli)
        peer = user.app.screen.focused.row["peer"]
        await user.press("enter")
        await reaches(user, peer)
        other = user.app.screen.focused.row["peer"]
        await user.press("f")
        await reaches(user, f"inbound {other}")
        wanted = (SAMPLE["src_ip"] == other) & (SAMPLE["dst_ip"] == peer)
        assert rows_of(user) == (SAMPLE.index[wanted] + 1).tolist()
        await user.press("escape", "escape")
        assert isinstance(user.panel, HostPanel)
        assert user.panel.title == "10.0.1.14"


async def test_any_table_or_a_typed_address_leads_to_a_page():
    async with workbench() as user:
        await enter(user, "at", "10.0.0.3")
        await reaches(user, "10.0.0.3")
        peer = user.app.screen.focused.row["peer"]
        await user.press("at")
        await reaches(user, peer)
