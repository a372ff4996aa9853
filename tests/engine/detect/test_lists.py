"""Safelists and indicators."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.api.options import LoadOptions
from hettui.api.watch.watcher import Watcher
from hettui.core.errors import InputError
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.lists.safelist import add_rule, read_safelist, remove_rule
from hettui.engine.detect.settings import WatchSettings
from hettui.engine.detect.triage.reach import reaches, rule_table
from tests.engine.detect import traffic as t

SCANNER = "10.0.0.67"


@pytest.fixture(scope="module")
def table():
    """With more scanners from outside than are listed, so that some are folded."""
    strangers = [
        t.flows_of(210 + at, 100 * at, 60, src_ip=f"198.51.100.{at}", dst_port=range(1, 211 + at))
        for at in range(7)
    ]
    scan = t.port_scan().assign(src_ip=SCANNER)
    rarity = t.flows_of(1, 3500, 1, src_ip="10.0.0.9", src_bytes=9e5, src_packets=1e7)
    return t.table(t.office(), scan, t.guessing(), t.beacon(60, 0.1, 60), rarity, *strangers)


@pytest.fixture(scope="module")
def plain(table):
    return hettui.detect(table, budget=100)


@pytest.fixture
def listed(tmp_path):
    def write(content, name="list.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def sizes(result):
    return {one.id: one.flows for one in result.shown}


def test_every_reach_hides_its_incident_and_changes_no_other_flow(table, plain, listed):
    flows = plain.flows
    for incident in {one.behaviour: one for one in reversed(plain.shown)}.values():
        for reach in reaches(incident, plain.table):
            result = hettui.detect(flows, budget=100, safelist=listed(reach.rule))
            assert incident.id not in sizes(result), reach
            is_hidden = result.incident_ids() != plain.incident_ids()
            assert not result.incident_ids()[is_hidden].any()
            assert not result.flagged[is_hidden].any()
            assert (result.flagged == plain.flagged)[~is_hidden].all()
            assert sizes(result) == {at: len(result.rows_of(at)) for at in sizes(result)}
            assert rule_table(result.table)["flows"].tolist() == [is_hidden.sum()]


def test_hiding_a_listed_scanner_brings_none_out_of_the_background(table, plain, listed):
    assert any("background" in one.summary for one in plain.shown)
    result = hettui.detect(table, budget=100, safelist=listed("src=198.51.100.6"))
    others = {one.id: one.flows for one in plain.shown if one.source != "198.51.100.6"}
    assert len(others) == len(plain.shown) - 1
    assert sizes(result) == others
    is_other = (table["src_ip"] != "198.51.100.6").to_numpy()
    assert result.scores[is_other].equals(plain.scores[is_other])


def test_a_line_for_sweeps_hides_no_guessing(listed):
    sweep = t.host_scan().assign(dst_port=22)
    safelist = listed("src=10.0.0.66 behaviour=sweep")
    (left,) = hettui.detect(t.table(t.office(), sweep, t.guessing()), safelist=safelist).shown
    assert left.flows == 60
    assert "password guessing" in f"{left.behaviour} {left.reasons}"


def test_part_of_a_conversation_can_be_safelisted(table, listed):
    result = hettui.detect(table, safelist=listed(f"dport=22 time<{t.START + 3010}"))
    guessing = next(one for one in result.shown if one.behaviour == "password guessing")
    assert guessing.flows == len(result.rows_of(guessing.id)) == 40
    assert "20 more that are safelisted" in guessing.reasons[-1]


@pytest.mark.parametrize(
    "content",
    [
        f"\ufeff# ours\r\n\r\n  src = {SCANNER}\t# Bob's scanner\r\n",
        f"src={SCANNER} # café".encode("utf_16"),
        f"src={SCANNER} # café".encode("cp1252"),
        f"; ours\rsrc=\u201c{SCANNER}\u201d\u00a0// ours\r",
        f"Behavior=Port Scan and src={SCANNER}, expires: 2999/1/1",
        f"src={SCANNER} or src=192.0.2.1 behaviour=port-scan,sweep until 2999-01-01",
        f"src={SCANNER} behaviour!=beacon\nsrc=192.0.2.0/24\nproto=gre\nlabel=unseen",
        "src=@hosts.txt",
    ],
)
def test_a_safelist_reads_as_it_is_typed(plain, listed, content):
    listed(SCANNER, "hosts.txt")
    result = hettui.detect(plain.flows, budget=100, safelist=listed(content))
    assert sizes(result) == {one.id: one.flows for one in plain.shown if one.source != SCANNER}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SCANNER, "src=, dst= or host="),
        ("scr=10.0.0.1", "Did you mean src"),
        ("src=10.0.0", "no address"),
        ("src=10.0.0.1 until=31/12/2030", "no date"),
        ("src=10.0.0.1  # until 2030-02-30", "no date"),
        ("src=10.0.0.1  # until 1 Jan 2020", "until=2030-12-31"),
        ("src=10.0.0.1  # expires on March 3rd, 2020", "until=2030-12-31"),
        ("src=10.0.0.1 behaviour=becon", "Did you mean beacon"),
        ("src=10.0.0.1 or behaviour=beacon", "whole line"),
        ("(src=10.0.0.1 behaviour=beacon) or dport=1", "whole line"),
        ("until=2999-01-01", "every flow"),
    ],
)
def test_a_bad_line_is_named(plain, listed, line, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        hettui.detect(plain.flows, safelist=listed(f"dport=1\n{line}\n"))


def test_a_bad_line_stops_a_report(plain, listed):
    with pytest.raises(InputError, match=r"line 1: .* Did you mean src\? Correct it"):
        hettui.report(plain.flows, safelist=listed("scr=10.0.0.1"))


def test_lines_that_have_expired_or_do_not_fit_are_reported(plain, listed):
    lines = f"src={SCANNER} until=2020-01-01\nsrc={SCANNER} # until 2020-01-02\ndomain=a.example\n"
    result = hettui.detect(plain.flows, budget=100, safelist=listed(f"{lines}dst=a.example"))
    assert sizes(result) == sizes(plain)
    first, second, *others = result.table.detector.lists.cautions
    assert "Line 1 of the safelist expired on 2020-01-01" in first
    assert "Line 2 of the safelist expired on 2020-01-02" in second
    assert ["have no domain" in caution for caution in others] == [True, True]


def test_a_piped_safelist_can_be_read_twice():
    out, into = os.pipe()
    os.write(into, b"dport=1")
    os.close(into)
    assert [len(read_safelist(Path(f"/dev/fd/{out}")).rules) for _ in range(2)] == [1, 1]
    os.close(out)


@pytest.mark.parametrize("encoding", ["utf_8", "utf_8_sig", "utf_16", "cp1252"])
def test_editing_leaves_the_other_lines_as_they_were(listed, encoding):
    path = listed("# café\r\ndport=1".encode(encoding))
    add_rule(path, "dport=2", "two\nlines")
    assert path.read_bytes() == "# café\r\ndport=1\r\ndport=2  # two lines\r\n".encode(encoding)
    rule = read_safelist(path).rules[1]
    path.write_bytes(f"dport=3\r\n{path.read_text(encoding)}".encode(encoding))
    remove_rule(path, rule)
    assert path.read_bytes() == "dport=3\r\n# café\ndport=1\n".encode(encoding)


def test_no_other_file_is_added_to_and_no_output_replaces_a_list(table, listed, cli):
    log = listed(table.to_csv(index=False), "log.csv")
    with pytest.raises(InputError):
        add_rule(log, "dport=1")
    assert log.read_text() == table.to_csv(index=False)
    path = listed("dport=1", "list.csv")
    assert "is an input" in cli("detect", log, "--safelist", path, "-o", path).err


def test_each_indicator_is_an_incident_with_its_flows_beside_the_others(table, plain, listed):
    domains = np.where(table["dst_ip"] == "203.0.113.9", "cdn.evil.example", "")
    named = table.assign(domain=domains)
    entries = ["203.0.113.9", "evil.example", "10.0.1.2/31", *(f"198.51.100.{n}" for n in range(9))]
    result = hettui.detect(named, budget=1, indicators=listed("\n".join(entries)))
    found = {one.indicator: result.rows_of(one.id).tolist() for one in result.shown}
    assert len(found.pop(None)) == 1000
    masks = {entry: table["src_ip"].eq(entry) | table["dst_ip"].eq(entry) for entry in entries}
    masks["evil.example"] = masks["203.0.113.9"]
    masks["10.0.1.2/31"] = table["dst_ip"].isin(["10.0.1.2", "10.0.1.3"])
    assert found == {at: np.flatnonzero(mask).tolist() for at, mask in masks.items() if mask.any()}
    assert result.incidents["flows"].tolist() == result.incidents["timeline"].map(sum).tolist()
    assert result.flagged[pd.concat(masks, axis=1).any(axis=1)].all()
    assert set(hettui.detect(named).table.lines.index) < set(result.table.lines.index)


def test_only_a_line_that_names_indicators_hides_one(plain, listed):
    def seen(rule):
        result = hettui.detect(plain.flows, indicators=indicators, safelist=listed(rule))
        return [one for one in result.shown if one.indicator], result.table

    indicators = listed("10.0.0.67-10.0.0.70", "indicators.txt")
    (incident,), found = seen(f"src={SCANNER}")
    for reach in reaches(incident, found):
        assert not seen(reach.rule)[0]


def test_a_watch_waits_for_a_key_that_its_safelist_needs(listed):
    late = t.guessing().assign(team=[None, *["red"] * 59])
    first, *rest = (f"{row.dropna().to_json()}\n" for _, row in late.iterrows())
    log = listed(first, "log.json")
    settings = WatchSettings(safelist=listed("team=red"))
    watcher = Watcher(log, settings, LoadOptions(), Baseline(), print)
    watcher.start()
    assert watcher.read().flows is None
    with log.open("a") as file:
        file.writelines(rest)
    assert [line["flows"] for line in watcher.read().changes] == [1]
    watcher.close()


def test_a_watch_keeps_both_lists_across_a_restart(table, listed, cli):
    table = table.assign(uid=[f"C{row}" for row in range(len(table))])
    log = listed(table[:3000].to_csv(index=False), "log.csv")
    safelist = listed(f"src={SCANNER}\ndport=1 until=2020-01-01")
    words = "--safelist", safelist, "--indicators", listed("203.0.113.9", "indicators.txt")
    first = cli("watch", log, "--once", *words)
    table[3000:].to_csv(log, mode="a", header=False, index=False)
    second = cli("watch", log, "--once", *words)
    assert "resuming" in second.err
    assert second.err.count("expired") == 1
    lines = [json.loads(line) for line in (first.out + second.out).splitlines()]
    assert SCANNER not in [line["source"] for line in lines]
    *_, last = (line for line in lines if line["indicator"])
    own = table[table["dst_ip"] == "203.0.113.9"]
    assert last["flows"] == len(own)
    assert last["connection_ids"] == own["uid"][:20].tolist()
    assert pd.Timestamp(last["start_time"]).timestamp() == pytest.approx(
        own["time"].min(), abs=1e-3
    )
