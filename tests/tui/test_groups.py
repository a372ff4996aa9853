import pandas as pd

from hettui.core.paths import sample_file
from tests.tui.driving import workbench
from tests.tui.test_flows import enter, rows_of

SAMPLE = pd.read_csv(sample_file())


async def test_from_a_column_to_its_groups_and_a_groups_flows(looks_right, cli):
    async with workbench() as user:
        await user.press("5")
        await enter(user, "f", "proto=tcp")
        await user.press("right", "right", "right", "b")
        looks_right(user, "sources")
        await enter(user, "f", "flows<100")
        await user.press("right", "right", ">")
        await user.check_command(cli)
        source = user.panel.listing.frame()["src_ip"][user.panel.table.cursor]
        await user.press("enter")
        await user.until(lambda: user.panel.title == source and not user.panel.covered)
        wanted = (SAMPLE["proto"] == "tcp") & (SAMPLE["src_ip"] == source)
        assert rows_of(user) == (SAMPLE.index[wanted] + 1).tolist()


async def test_a_bucket_of_time_and_one_more_key():
    async with workbench() as user:
        await user.press("5", "right", "right", "b", "enter")
        assert len(user.panel.listing) == 24
        await enter(user, "B", "proto")
        assert list(user.panel.listing.fields)[:3] == ["time:1h", "proto", "flows"]
        await enter(user, "B", "dprot")
        assert "Did you mean dport?" in user.text
