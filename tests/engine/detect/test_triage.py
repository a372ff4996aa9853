"""Verdicts, searching, and what incidents carry for other systems."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import hettui
from hettui.core.errors import InputError, SettingError
from tests.engine.detect import traffic as t

STORED = Path(__file__).parent / "verdicts_1.json"


def attacks():
    return t.table(t.office(), t.port_scan().assign(src_ip="10.0.0.67"), t.guessing())


def stranger(host, ports):
    return t.flows_of(ports, 100, 60, src_ip=f"198.51.100.{host}", dst_port=range(1, ports + 1))


def of_source(result, source):
    return next(one for one in result.shown if one.source == source)


@pytest.fixture
def log(tmp_path):
    attacks().to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


def test_the_first_format_opens_and_its_ids_are_still_the_incidents(tmp_path):
    result = hettui.detect(attacks(), verdicts=shutil.copy(STORED, tmp_path))
    assert [(one.behaviour, one.verdict, one.note) for one in result.shown] == [
        ("port scan", "harmless", "Zoë's scanner"),
        ("password guessing", "true", ""),
    ]
    assert "(judged" not in str(result.standing)


def test_a_verdict_outlasts_a_folder_that_grows_and_keeps_its_incident_unfolded(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    t.table(t.office(), stranger(1, 20)).to_csv(folder / "1.csv", index=False)
    before = hettui.detect(folder)
    before.judge(of_source(before, "198.51.100.1").id, "to check", "ask")
    t.table(*(stranger(host, 300) for host in range(2, 9))).to_csv(folder / "2.csv", index=False)
    after = of_source(hettui.detect(hettui.load(folder)), "198.51.100.1")
    assert (after.verdict, after.note) == ("to check", "ask")
    unjudged = hettui.detect(folder, verdicts=tmp_path / "none.json")
    assert "198.51.100.1" not in [one.source for one in unjudged.shown]


@pytest.mark.parametrize(("given", "later"), [("harmless", "to check"), ("true", "true")])
def test_a_verdict_follows_an_incident_that_changes_behaviour(tmp_path, given, later):
    file = tmp_path / "verdicts.json"
    beacon = t.beacon(60, 0.1, 30)
    before = hettui.detect(t.table(t.office(), beacon), verdicts=file, find="behaviour=beacon")
    before.judge(1, given, "updater")
    flood = t.flows_of(2000, 3000, 20, dst_ip="203.0.113.9", dst_port=443)
    after = hettui.detect(t.table(t.office(), beacon, flood), verdicts=file)
    assert (after.shown[0].behaviour, after.shown[0].verdict) == ("flood", later)
    assert after.shown[0].note.startswith(f"updater (judged {given} as beacon")
    assert [one.behaviour for one in after.judge(1, "true").verdicts.values()] == ["flood"]


def test_a_harmless_incident_that_grows_more_severe_is_to_be_checked(tmp_path):
    def scanning(ports):
        table = t.table(t.office(), stranger(1, ports))
        return hettui.detect(table, verdicts=tmp_path / "v.json", find="198.51.100.1 scan")

    scanning(20).judge(1, "harmless")
    assert [scanning(ports).shown[0].verdict for ports in (40, 300)] == ["harmless", "to check"]


def test_sessions_keep_each_others_verdicts(tmp_path):
    hosts = [t.guessing(100 * host, src_ip=f"10.0.2.{host}") for host in range(4)]
    result = hettui.detect(t.table(t.office(), *hosts), verdicts=tmp_path / "v.json")
    ids = [one.id for one in result.shown]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda at: result.judge(at, "true"), ids))
    assert sorted(result.listed(result.settings).verdicts) == sorted(ids)
    assert len(ids) >= 4
    assert [path.name for path in tmp_path.iterdir()] == ["v.json"]


@pytest.mark.parametrize(
    "content",
    [
        "time,src\n",
        "[]",
        "<<<<<<< HEAD",
        STORED.read_text("utf-8").replace('"version": 1', '"version": 2'),
        STORED.read_text("utf-8").replace('"harmless"', '"fine"'),
        STORED.read_text("utf-8").replace('"note": ""', '"note": 1'),
    ],
)
def test_any_other_file_is_refused_and_left_alone(tmp_path, content):
    file = tmp_path / "v.json"
    result = hettui.detect(attacks(), verdicts=file)
    file.write_text(content, "utf-8")
    with pytest.raises(InputError, match=r"v\.json"):
        result.judge(1, "true")
    assert file.read_text("utf-8") == content


def test_the_command_saves_verdicts_and_an_unlabelled_report_leads_with_them(tmp_path, cli):
    attacks().drop(columns="label").to_csv(log := tmp_path / "log.csv", index=False)
    assert cli("detect", log, "--verdict", "2=to-check", "--note", "<b>ask</b>").code == 0
    found = json.loads(cli("detect", log, "--budget", 1, "--format", "json").out)
    assert [(one["rank"], one["note"]) for one in found["verdicts"]] == [(None, "<b>ask</b>")]
    page = cli("report", log, "--format", "html").out
    assert page.index("&lt;b&gt;ask") < page.index('<section id="audit"')
    cli("detect", log, "--verdict", f"{found['verdicts'][0]['id']}=none")
    assert not hettui.detect(log).verdicts
    assert cli("detect", log, "--verdict", "9=true").code == 2


@pytest.mark.parametrize(
    ("find", "ranks"),
    [
        ("severity=high,medium", [1, 2]),
        ("severity!=high", []),
        ("behaviour=password guessing", [2]),
        ("verdict=none", [2]),
        ("verdict=to check and PENTEST", [1]),
        ('"1,000 ports"', [1]),
        ("10.0.0.66", [2]),
        ("10.0.0.6", []),
        ("dport = 22", [1, 2]),
        ("sessions (dport=22 or dport=23) not bytes<100", [2]),
    ],
)
def test_incidents_are_found(log, find, ranks):
    every = hettui.detect(log).judge(1, "to check", "a pentest")
    found = hettui.detect(log, find=find)
    assert [one.id for one in found.shown] == [every.incident(rank).id for rank in ranks]
    assert len(found.incidents) == len(ranks)


def test_a_search_that_cannot_match_is_a_fault(log):
    with pytest.raises(SettingError, match="Did you mean high"):
        hettui.detect(log, find="severity=hihg")


def test_incidents_carry_the_sensors_ids_and_alerts(shared):
    result = hettui.detect(shared / "data/flows/suricata_eve.json")
    assert any(one.alerts for one in result.shown)
    for one in result.shown:
        flows = result.flows.frame(result.rows_of(one.id))
        alerts = flows["alert"].dropna().astype(str).value_counts().drop("", errors="ignore")
        assert alerts[one.alerts].tolist() == alerts.head(5).tolist()
        assert all(alert in one.reasons[-1] for alert in one.alerts)
        assert one.connection_ids == flows["flow_id"][:20].astype(str).unique().tolist()
