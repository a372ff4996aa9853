import pytest

from hettui.engine.detect.baseline import Baseline
from tests.engine.detect import traffic as t
from tests.tui.driving import SIZES, workbench


@pytest.fixture
def log(tmp_path):
    later = t.office(1000, 3, start=4000)
    later["dst_bytes"] *= 8
    table = t.table(t.office(), t.port_scan(2500), t.guessing(3000), later)
    table.to_csv(tmp_path / "office.csv", index=False)
    return tmp_path / "office.csv"


@pytest.mark.parametrize("size", SIZES)
async def test_incidents_stand_beside_their_evidence(log, size, looks_right, cli):
    async with workbench(log, size=size) as user:
        await user.press("6")
        assert user.panel.incident.summary[:60] in user.text
        looks_right(user, "list")
        await user.check_command(cli)


async def test_keys_open_the_flows_the_host_and_the_evaluation(log):
    async with workbench(log) as user:
        await user.press("6", "down")
        flows = user.panel.incident.flows
        await user.press("enter")
        assert len(user.panel.flow_query.rows) == flows
        await user.press("escape", "h")
        assert "1,060 connections" in user.text
        await user.press("escape", "a")
        assert "flag everything" in user.text


async def test_rare_and_repeated_are_viewed_apart(log):
    async with workbench(log) as user:
        await user.press("6", "v")
        assert "tcp/22" not in user.text
        await user.press("v")
        assert [one.service for one in user.panel.findings.shown] == ["*", "tcp/22"]


async def test_a_mute_rescores_is_saved_and_can_be_undone(log, tmp_path, cli):
    async with workbench(log) as user:
        await user.press("6", "n")
        assert user.panel.incident.service == "tcp/22"
        await user.press("b", "down", "down", "down", "enter")
        await user.type(tmp_path / "saved")
        await user.press("enter")
        assert Baseline.load(tmp_path / "saved").mutes[0].name == "10.0.0.66 > 10.0.1.1 *"
        await user.check_command(cli)
        await user.press("w")
        await user.type(tmp_path / "report.md")
        await user.press("enter")
        report = (tmp_path / "report.md").read_text()
        assert "Muted" in report
        assert "baseline=saved" in report
        await user.press("m", "enter")
        assert user.panel.findings.shown[0].service == "*"


async def test_a_marked_stretch_shows_drift_until_it_is_relearnt(log):
    async with workbench(log) as user:
        await user.press("6", "b", "enter", "space", *["down"] * 5, "enter")
        assert "baseline of 1,015" in user.text
        assert "drifted from the baseline in dst_bytes" in user.text
        await user.press("d")
        assert "Largest shift" in user.text
        await user.press("escape", "r")
        assert "drifted" not in user.text


async def test_a_live_log_is_followed(log):
    async with workbench(log) as user:
        await user.press("6", "l", "enter")
        await user.until(lambda: "of 4,060 connections" in user.text)
        t.spoofed_flood(6000).to_csv(log, mode="a", header=False, index=False)
        await user.until(lambda: "of 6,060 connections" in user.text)
        assert user.panel.incident.service == "*"  # the cursor stays on its incident
        await user.press("g")
        top = user.panel.incident
        await user.press("enter")
        assert len(user.panel.tables[0].frame) == top.flows
        await user.press("escape", "n")
        await user.until(lambda: "1 mute" in user.text)
        assert top.name not in [one.name for one in user.panel.findings.shown]


async def test_muting_after_a_rotation_keeps_the_earlier_incidents(log):
    async with workbench(log) as user:
        await user.press("6", "l", "enter")
        await user.until(lambda: "of 4,060 connections" in user.text)
        log.unlink()
        t.spoofed_flood(6000).to_csv(log, index=False)
        await user.until(lambda: "of 6,060 connections" in user.text)
        top, *rest = [one.name for one in user.panel.findings.shown]
        await user.press("g", "n")
        await user.until(lambda: "1 mute" in user.text)
        assert [one.name for one in user.panel.findings.shown] == rest
        assert "10.0.0.66 > 10.0.1.1 tcp/22" in rest
        await user.press("m", "enter")
        await user.until(lambda: "1 mute" not in user.text)
        assert [one.name for one in user.panel.findings.shown] == [top, *rest]
