import itertools
import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import hettui
from hettui.api.options import LoadOptions
from hettui.api.watch.watcher import Watcher
from hettui.engine.detect.analysis import NO_BASELINE
from hettui.engine.detect.settings import WatchSettings
from tests import real_data
from tests.engine.detect import traffic as t

TABLE = t.table(t.office(600), t.block_scan(500)[:400], t.guessing(900))
HEADER, *LINES = TABLE.to_csv(index=False).encode().splitlines(keepends=True)


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "flows.csv"
    path.write_bytes(HEADER + b"".join(LINES))
    return path


@pytest.fixture(scope="module")
def expected():
    return hettui.detect(TABLE, budget=4000)


def append(path, *pieces):
    with path.open("ab") as file:
        file.writelines(pieces)


class Following:
    """A watcher that reads only when told to."""

    def __init__(self, path):
        self.path, self.scores, self.incidents, self.notes = path, [], {}, []
        self.watcher = None
        self.restart()

    def restart(self):
        if self.watcher:
            self.watcher.close()
        self.watcher = Watcher(
            self.path, WatchSettings(), LoadOptions(), NO_BASELINE, self.notes.append
        )
        self.watcher.resume()

    def read(self, most=None):
        for arrival in itertools.islice(iter(self.watcher.read, None), most):
            for step in arrival.steps:
                self.scores += step.scored.scores.tolist()
            for change in arrival.changes:
                assert (change["event"] == "changed") == (change["id"] in self.incidents)
                self.incidents[change["id"]] = change
                for gone in change["absorbed"]:
                    del self.incidents[gone]

    def check(self, expected):
        self.read()
        self.watcher.close()
        assert self.scores == expected.scores["score"].tolist()
        keys = "source", "destination", "service", "flows", "score", "type", "reasons"
        wanted = {one.id: [getattr(one, key) for key in keys] for one in expected.shown}
        assert {n: [one[key] for key in keys] for n, one in self.incidents.items()} == wanted


def test_watch_scores_as_detect_does_through_half_written_and_bad_lines(log, expected):
    data = HEADER + b"".join(LINES[:300]) + b"not,a\0flow\n" + b"".join(LINES[300:])
    log.write_bytes(b"")
    following = Following(log)
    cuts = [0, 9, len(HEADER), len(HEADER) + 20, *range(200, len(data), 2999), len(data)]
    for start, stop in itertools.pairwise(cuts):
        append(log, data[start:stop])
        following.read()
    following.check(expected)
    assert "only counted" in following.notes[0]


@pytest.mark.parametrize("stopped", [False, True])
@pytest.mark.parametrize("how", ["rename", "copy and truncate", "truncate, no header"])
def test_no_flow_is_lost_in_rotation(log, expected, how, stopped):
    log.write_bytes(HEADER + b"".join(LINES[:300]))
    following = Following(log)
    following.read()
    following.watcher.save()
    rest = [HEADER, *LINES[400:]]
    if how == "truncate, no header":
        rest = LINES[300:]
    else:
        append(log, *LINES[300:400])
    if how == "rename":
        log.rename(log.with_name("old.csv"))
    elif how == "copy and truncate":
        log.with_name("flows.csv.1").write_bytes(log.read_bytes())
    log.write_bytes(b"".join(rest))
    if stopped:
        following.watcher.close()
        following.restart()
    following.check(expected)


def test_no_flow_is_lost_in_several_rotations_while_stopped(log, expected):
    log.with_name("flows.csv.4").write_bytes(HEADER + b"".join(LINES[:100]))
    os.utime(log.with_name("flows.csv.4"), (0, 0))
    log.write_bytes(HEADER + b"".join(LINES[:300]))
    following = Following(log)
    following.read()
    following.watcher.save()
    following.watcher.close()
    later = {
        "flows.csv.3": LINES[:400],
        "flows.csv.2": LINES[400:500],
        "flows.csv.1": LINES[500:600],
    }
    later |= {"flows.csv.bak": LINES[:50], "flows.csv": LINES[600:]}
    for moment, (name, lines) in enumerate(later.items(), 1):
        log.with_name(name).write_bytes(HEADER + b"".join(lines))
        os.utime(log.with_name(name), (moment, moment))
    following.restart()
    following.check(expected)


def test_a_truncated_zeek_log_keeps_its_header_over_a_guess(shared, tmp_path):
    lines = (shared / real_data.IOT23).read_bytes().splitlines(keepends=True)[:400]
    log = tmp_path / "conn.log"
    log.write_bytes(b"".join(lines))
    expected = hettui.detect(log, order="file", budget=4000)
    log.write_bytes(b"".join(lines[:200]))
    following = Following(log)
    following.read()
    log.write_bytes(b"".join(lines[200:]))
    following.check(expected)


def test_a_read_with_more_alerts_than_the_ledger_keeps_reports_as_it_goes(
    log, expected, monkeypatch
):
    monkeypatch.setattr("hettui.engine.detect.monitor.RECENT_ALERTS", 50)
    assert "changed" in {change["event"] for change in hettui.watch(log, once=True, fresh=True)}
    log.rename(again := log.with_name("again.csv"))
    Following(again).check(expected)


def test_state_saved_in_a_backlog_skips_nothing_that_was_read_ahead(log, expected, monkeypatch):
    for module in ("readers.io.following", "api.watch.reading"):
        monkeypatch.setattr(f"hettui.{module}.CHUNK_BYTES", log.stat().st_size // 9)
    following = Following(log)
    for _ in range(3):
        following.read(most=2)
        watcher = following.watcher
        watcher.close()  # which waits for the read ahead
        assert watcher.rows < watcher.log.parser.state.rows
        watcher.save()
        following.restart()
    following.check(expected)


def test_lines_written_while_a_backlog_is_scored_are_not_taken_for_its_end(log, monkeypatch):
    monkeypatch.setattr("hettui.api.watch.reading.CHUNK_BYTES", 1000)
    log.write_bytes(HEADER + b"".join(LINES[:500]))
    watcher = Following(log).watcher
    watcher.read()
    watcher.log._ahead.result()
    append(log, *LINES[500:600])
    assert len(watcher.read().flows) == 100
    watcher.close()


def test_watch_resumes_after_a_kill(cli, log, tmp_path):
    state, scores = tmp_path / "state", tmp_path / "scores.csv"
    words = ["watch", log, "--state", state, "--scores", scores]
    assert cli("watch", log, "--once", "--scores", tmp_path / "whole.csv").code == 0
    log.write_bytes(HEADER + b"".join(LINES[:500]) + LINES[500][:-3])
    assert cli(*words, "--once").code == 0
    append(log, LINES[500][-3:], *LINES[501:900])
    with subprocess.Popen(
        [sys.executable, "-m", "hettui", *words], stdout=subprocess.PIPE
    ) as watch:
        assert json.loads(watch.stdout.readline())["flows"]
        watch.kill()
    append(log, *LINES[900:])
    assert "resuming" in cli(*words, "--once").err
    assert scores.read_text() == (tmp_path / "whole.csv").read_text()
    assert "other settings" in cli(*words, "--once", "--gap", 5).err


def test_watch_reads_a_pipe_and_ends_quietly_when_its_own_closes(log, expected):
    command = [sys.executable, "-m", "hettui", "watch", "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as watch:
        watch.stdin.write(HEADER + b"".join(LINES[:700]))
        assert json.loads(watch.stdout.readline())["event"] == "opened"
        watch.stdout.close()
        watch.stdin.write(b"".join(LINES[700:]))
        assert watch.stderr.read() == b""


def test_zeek_logs_joined_end_to_end_each_keep_their_own_fields(cli, tmp_path):
    names = "ts id.orig_h id.resp_h id.resp_p proto orig_bytes resp_bytes orig_pkts resp_pkts"
    table = TABLE.drop(columns="label").set_axis(names.split(), axis=1).assign(conn_state="SF")
    parts = table[:500], table[500:][table.columns[::-1]]
    logs = ["#separator \\x09\n#fields\t" + part.to_csv(sep="\t", index=False) for part in parts]
    (tmp_path / "conn.log").write_text("".join(logs))
    assert cli("watch", tmp_path / "conn.log", "--once", "--scores", tmp_path / "s").code == 0
    expected = hettui.detect(table).scores["score"]
    assert pd.read_csv(tmp_path / "s")["score"].tolist() == pytest.approx(expected.tolist())


def test_the_python_call_yields_the_same_incidents(log, expected):
    changes = list(hettui.watch(log, once=True))
    assert min(changes, key=lambda change: change["rank"])["reasons"] == expected.shown[0].reasons


def test_watch_refuses_what_it_cannot_do(cli, log, tmp_path):
    assert cli("watch", tmp_path / "none.log").code == 1
    assert cli("watch", log, "--order", "time").code == 2
    (tmp_path / "notes").write_text("mine")
    assert cli("watch", log, "--state", tmp_path / "notes", "--fresh").code == 1
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    "name", ["iot23_conn.log.labeled", "zeek_conn.json.log", "suricata_eve.json", "ctu13_slice.csv"]
)
def test_real_logs_score_alike_from_their_first_line(shared, tmp_path, name):
    source, log = shared / "data/flows" / name, tmp_path / "log"
    lines = source.read_bytes().rstrip().splitlines(keepends=True)
    log.touch()
    following = Following(log)
    for piece in [*lines[:12], b"".join(lines[12:]) + b"\n"]:
        append(log, piece)
        following.read()
    following.check(hettui.detect(source, order="file", budget=4000))
