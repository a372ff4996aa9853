import re
from pathlib import Path

import pytest

import hettui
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


async def test_long_evidence_scrolls_and_a_domain_stands_for_its_addresses(tmp_path):
    addresses = [f"2001:db8:aaaa:bbbb:cccc:dddd:eeee:{at}" for at in range(4)]
    calls = t.beacon(60, 0.2, 120).assign(dst_ip=addresses * 30, domain="c2.example")
    zeek = {"src_ip": "id.orig_h", "src_port": "id.orig_p", "dst_ip": "id.resp_h"}
    zeek |= {"dst_port": "id.resp_p", "src_bytes": "orig_bytes", "dst_bytes": "resp_bytes"}
    calls.rename(columns=zeek | {"state": "conn_state"}).to_csv(tmp_path / "calls.csv", index=False)
    async with workbench(tmp_path / "calls.csv", size=(80, 24)) as user:
        await user.press("6")
        assert re.search(r"beacon +\S+ +c2\.example", user.text)
        assert "From 20" not in user.text
        await user.press("tab", "end")
        await user.until(lambda: "From 20" in user.text)


async def test_a_search_starts_at_its_first_incident(tmp_path):
    scans = [t.port_scan().assign(src_ip=source) for source in ("10.0.0.61", "10.0.0.62")]
    t.table(t.office(), *scans, t.beacon(60, 0.1, 120)).to_csv(tmp_path / "a.csv", index=False)
    async with workbench(tmp_path / "a.csv") as user:
        await user.press("6", "down", "down")
        assert user.panel.incident.behaviour == "beacon"
        await user.press("slash")
        await user.type("severity=high")
        await user.press("enter")
        first, _ = user.panel.findings.shown
        assert user.panel.incident == first


async def test_rare_and_repeated_are_viewed_apart(log):
    async with workbench(log) as user:
        await user.press("6", "v")
        assert "tcp/22" not in user.text
        await user.press("v")
        assert [one.service for one in user.panel.findings.shown] == ["*", "tcp/22"]


async def safelist(user, path, *keys):
    """With the narrowest reach, unless `keys` move down the list."""
    await user.press("n", *keys, "enter")
    await user.type("ours")
    await user.press("enter")
    await user.type(path)
    await user.press("enter")


async def test_a_safelist_is_written_reported_remembered_and_undone(log, tmp_path, cli):
    path = tmp_path / "safelist.txt"
    async with workbench(log) as user:
        await user.press("6")
        await safelist(user, path, "down", "down")
        assert path.read_text().endswith('\nsrc=10.0.0.66 behaviour="port scan"  # ours\n')
        assert user.panel.incident.service == "tcp/22"
        await user.check_command(cli, ignoring=["safelist"])  # the command shortens its path
        await user.press("w")
        await user.type(tmp_path / "report.md")
        await user.press("enter")
        assert "999 flows safelisted" in (tmp_path / "report.md").read_text()
    async with workbench(log) as user:
        await user.press("6", "m")
        assert "hides 999 flows of 1 incident (port scan)" in user.text
        await user.press("enter", "y")
        assert user.panel.findings.shown[0].behaviour == "port scan"
        assert "10.0.0.66" not in path.read_text()


async def test_a_safelist_that_is_edited_elsewhere_is_read_again(log, tmp_path):
    path = tmp_path / "safelist.txt"
    async with workbench(log) as user:
        await user.press("6")
        await safelist(user, path)
        path.write_text("src=10.0.0.66\ndport=")
        await user.press("R")
        assert "line 2" in user.text
        path.write_text("src=10.0.0.66")
        await user.press("R")
        assert "No incident" in user.text
        await user.press("t", "n", "S")
        assert re.search(r"│  safelist +\S*/\w", user.text)


async def test_a_released_mute_is_listed_and_undone(tmp_path):
    stored = Path(t.__file__).parent / "format_1" / "muted.baseline"
    t.office().to_csv(tmp_path / "office.csv", index=False)
    first, second = Baseline.load(stored).mutes
    async with workbench(tmp_path / "office.csv") as user:
        await user.press("6", "b", "down", "enter")
        await user.type(stored)
        await user.press("enter", "m")
        assert first.name in user.text
        await user.press("enter")
        assert user.panel.result.baseline.mutes == (second,)


async def test_a_verdict_is_saved_before_its_note_and_can_be_searched_for(log, cli):
    async with workbench(log) as user:
        await user.press("6", "down", "t", "down", "enter")
        assert hettui.detect(log).shown[1].verdict == "harmless"
        await user.type("x[/bold] pentest")
        await user.press("enter")
        assert "harmless: x[/bold] pentest" in user.text
        await user.press("slash")
        await user.type("prot=tcp")
        await user.press("enter")
        assert "there is no column 'prot'" in user.text
        await user.type("verdict=harmless dport=22")
        await user.press("enter")
        assert [one.behaviour for one in user.panel.findings.shown] == ["password guessing"]
        await user.check_command(cli)


async def test_long_addresses_keep_their_ends(tmp_path):
    scan = t.port_scan().assign(src_ip="2001:db8:aaaa:bbbb:cccc:dddd:eeee:1234")
    scan["dst_ip"] = "2001:db8:aaaa:bbbb:cccc:dddd:eeee:5678"
    t.table(t.office(), scan, t.guessing()).to_csv(tmp_path / "six.csv", index=False)
    async with workbench(tmp_path / "six.csv") as user:
        await user.press("6")
        assert re.search(r"port scan +2001\S*…\S*1234 +2001\S*…\S*5678 +Nov 14 22:46", user.text)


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
        await user.press("escape")
        await safelist(user, log.with_name("safelist.txt"))
        await user.until(lambda: "flows safelisted" in user.text)
        assert top.name not in [one.name for one in user.panel.findings.shown]


async def test_safelisting_after_a_rotation_keeps_the_earlier_incidents(log):
    async with workbench(log) as user:
        await user.press("6", "l", "enter")
        await user.until(lambda: "of 4,060 connections" in user.text)
        log.unlink()
        t.spoofed_flood(6000).to_csv(log, index=False)
        await user.until(lambda: "of 6,060 connections" in user.text)
        before = [(one.name, one.flows) for one in user.panel.findings.shown]
        await user.press("g")
        await safelist(user, log.with_name("safelist.txt"))
        await user.until(lambda: "0 flows safelisted" in user.text)
        t.port_scan(6010)[100:].to_csv(log, mode="a", header=False, index=False)
        await user.until(lambda: "of 6,960 connections" in user.text)
        assert "900 flows safelisted" in user.text
        assert sorted((one.name, one.flows) for one in user.panel.findings.shown) == sorted(before)
