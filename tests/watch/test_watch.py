import gzip
import itertools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.api.options import LoadOptions
from hettui.api.watch.watcher import Watcher
from hettui.engine.detect.analysis import NO_BASELINE
from hettui.engine.detect.settings import WatchSettings
from hettui.readers.io.following import FileFollower
from hettui.readers.io.rotation import earlier_files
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
        self.watcher = self.last = None
        self.events = []
        self.restart()

    def restart(self):
        if self.watcher:
            self.watcher.close()
        self.watcher = Watcher(
            self.path, WatchSettings(), LoadOptions(), NO_BASELINE, self.notes.append
        )
        self.watcher.resume()

    def next_arrival(self):
        return self.watcher.read() or self.watcher.flush()

    def read(self, most=None):
        for arrival in itertools.islice(iter(self.next_arrival, None), most):
            self.last = arrival.scores if arrival.scored else self.last
            self.scores += arrival.scores["row"].tolist()
            for change in arrival.changes:
                assert (change["event"] != "opened") == (change["id"] in self.incidents)
                self.incidents[change["id"]] = change
                self.events.append(change["event"])
                for gone in change["absorbed"]:
                    del self.incidents[gone]

    def check(self, expected):
        """Each row is scored once, and the behaviours are those that `detect` finds."""
        self.read()
        self.watcher.close()
        assert sorted(self.scores) == expected.scores["row"].tolist()
        assert stories(self.incidents.values()) == stories(one.facts for one in expected.shown)

    def check_last(self, expected):
        """The last read has the whole log in view, so its outlier scores are `detect`'s too."""
        self.check(expected)
        last = expected.scores["point"][-100:].tolist()
        assert self.last["point"][-100:].tolist() == pytest.approx(last, abs=1e-4)


def stories(incidents):
    keys = "behaviour", "severity", "source", "destination", "service", "flows", "start", "summary"
    named = [one for one in incidents if one["behaviour"] != "outlier"]
    return {one["id"]: [one[key] for key in keys] for one in named}


def test_watch_finds_what_detect_does_through_half_written_and_bad_lines(log, expected):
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


def test_memory_is_bounded_and_an_incident_keeps_the_flows_that_are_forgotten(log, monkeypatch):
    monkeypatch.setattr("hettui.engine.detect.monitor.MOST_CONVERSATIONS", 900)
    scan = t.flows_of(4000, 0, 4000, dst_port=range(1, 4001))
    table = t.table(t.office(), scan, t.beacon(40, 0.2, 100))
    following = in_pieces(log, table.to_csv(index=False), range(400, len(table), 400))
    assert len(following.watcher.monitor.detector.conversations) < 1400
    following.watcher.close()
    found = {one["behaviour"]: (one["flows"], one["start"]) for one in following.incidents.values()}
    assert found["port scan"] == (4000, t.START)
    assert found["beacon"][0] == 100


def test_an_incident_that_the_evidence_leaves_is_withdrawn(log):
    regular = t.beacon(10, 0, 20)
    later = regular.assign(time=t.START + 300 + np.cumsum([25, 200] * 10))
    following = in_pieces(log, t.table(regular, later).to_csv(index=False), [21])
    following.watcher.close()
    assert following.events == ["opened", "withdrawn"]
    assert not following.incidents


def test_one_way_rows_are_watched_as_connections(shared, log):
    source = shared / "cases/nfdump_scan.csv"
    following = in_pieces(log, source.read_text(), [700, 1400])
    following.watcher.close()
    (found,) = following.incidents.values()
    top = hettui.detect(source).shown[0]
    assert (found["id"], found["flows"]) == (top.id, pytest.approx(top.flows, abs=3))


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
    resumed, whole = pd.read_csv(scores), pd.read_csv(tmp_path / "whole.csv")
    assert resumed["row"].equals(whole["row"])
    assert resumed["flagged"].sum() == pytest.approx(whole["flagged"].sum(), rel=0.05)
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
    assert pd.read_csv(tmp_path / "s")["score"][500:].tolist() == pytest.approx(
        expected[500:].tolist()
    )


def test_the_python_call_yields_the_same_incidents(log, expected):
    changes = list(hettui.watch(log, once=True))
    assert min(changes, key=lambda change: change["rank"])["reasons"] == expected.shown[0].reasons


def test_watch_takes_local_networks(log):
    TABLE.replace("10.0.0.66", "198.51.100.7").to_csv(log, index=False)
    for local, direction in ((), "inbound"), ("198.51.100.0/24", "internal"):
        assert next(hettui.watch(log, once=True, local=local))["direction"] == direction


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
    flows = hettui.load(source, order="file")
    nameless = flows.exclude(c.name for c in flows.columns if c.name == "domain")  # as in a watch
    following.check(hettui.detect(nameless, budget=4000))


def scores_in(path):
    return pd.read_csv(path)["score"].tolist()


def in_pieces(log, text, cuts):
    """A `Following` that has read `text` as it was written, up to each of these lines."""
    lines = text.encode().splitlines(keepends=True)
    log.write_bytes(b"")
    following = Following(log)
    for start, stop in itertools.pairwise([0, *cuts, len(lines)]):
        append(log, *lines[start:stop])
        following.read()
        following.watcher.save()
        following.restart()
    return following


def json_lines(table):
    rows = table.to_dict("records")
    return "".join(json.dumps({k: v for k, v in row.items() if pd.notna(v)}) + "\n" for row in rows)


@pytest.mark.parametrize("key", ["src_bytes", "dst_port", "dst_packets", "src_ip", "time"])
def test_a_key_that_the_first_record_lacks_is_scored_as_detect_scores_it(log, key):
    table = TABLE.assign(**{key: TABLE[key].where(TABLE.index > 0)})
    following = in_pieces(log, json_lines(table), [1, 2, 50])
    following.check_last(hettui.detect(log, order="file"))


def test_a_key_that_comes_late_is_scored_as_detect_scores_it(log, monkeypatch):
    monkeypatch.setattr("hettui.readers.live.parser._OPENING_BYTES", 0)
    table = TABLE.assign(vlan=(TABLE["src_bytes"] % 7).where(TABLE.index >= 300))
    following = in_pieces(log, json_lines(table), [40, 300, 500])
    following.check_last(hettui.detect(log, order="file"))


@pytest.mark.parametrize("first", ["", "7"])
def test_the_first_rows_do_not_fix_a_type(log, first):
    table = TABLE.assign(app=TABLE["proto"].where(TABLE.index >= 5, first))
    following = in_pieces(log, table.to_csv(index=False), [6, 100])
    following.check_last(hettui.detect(log, order="file"))


def test_the_first_rows_do_not_fix_the_order_of_day_and_month(log):
    moments = pd.Timestamp("2024-03-12 23:55") + pd.to_timedelta(TABLE["time"] - t.START, "s")
    table = TABLE.assign(time=moments.dt.strftime("%m/%d/%Y %H:%M:%S"))
    following = in_pieces(log, table.to_csv(index=False), [50, 400])
    expected = hettui.detect(log, order="file")
    following.check_last(expected)
    assert any("either order" in note for note in following.notes)


@pytest.mark.parametrize("where", ["dst_port=22", "label=guessing"])
def test_a_read_with_no_match_does_not_end_the_watch(cli, log, tmp_path, where):
    words = ["watch", log, "--once", "--where", where, "--scores", tmp_path / "s.csv"]
    log.write_bytes(HEADER + b"".join(LINES[:100]))
    first = cli(*words)
    assert (first.code, "none of 100 flows" in first.err) == (0, True)
    append(log, *LINES[100:])
    assert cli(*words).code == 0
    expected = hettui.detect(log, where=where).scores
    assert pd.read_csv(tmp_path / "s.csv")["row"].tolist() == expected["row"].tolist()
    assert scores_in(tmp_path / "s.csv") == pytest.approx(expected["score"].tolist())


def test_a_baseline_or_a_filter_waits_for_a_key_that_the_first_record_lacks(log):
    text = json_lines(TABLE.assign(src_bytes=TABLE["src_bytes"].where(TABLE.index > 0)))
    first, _, rest = text.partition("\n")
    log.write_text(first + "\n")
    baseline = hettui.detect(TABLE, baseline=t.office(seed=1)).baseline
    watcher = Watcher(log, WatchSettings(), LoadOptions(where="src_bytes>0"), baseline, print)
    watcher.start()
    assert watcher.read().flows is None
    append(log, rest.encode())
    expected = hettui.detect(log, baseline=baseline, where="src_bytes>0").scores["score"]
    assert watcher.read().scores["score"].tolist() == expected.tolist()
    watcher.close()


def test_two_watches_cannot_share_a_state_or_a_scores_file(cli, log, tmp_path):
    first = Watcher(log, WatchSettings(), LoadOptions(), NO_BASELINE, print)
    first.resume(tmp_path / "s.csv")
    assert "in use by another watch" in cli("watch", log, "--once").err
    other = ["--once", "--state", tmp_path / "state", "--scores", tmp_path / "s.csv"]
    assert "own --scores" in cli("watch", log, *other).err
    first.close()
    assert cli("watch", log, *other).code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["flows.csv", "s.csv", "state"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_saves_the_state(cli, log, stop):
    log.write_bytes(HEADER + b"".join(LINES[:500]))
    command = [sys.executable, "-m", "hettui", "watch", log, "--scores", "/dev/stderr"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}

    def hear_signals():
        signal.signal(stop, signal.SIG_DFL)

    with subprocess.Popen(command, preexec_fn=hear_signals, **pipes) as watch:
        next(line for line in watch.stderr if line.startswith(b"500,"))
        append(log, *LINES[500:600])
        next(line for line in watch.stderr if line.startswith(b"600,"))
        watch.send_signal(stop)
    assert watch.returncode == 128 + stop
    assert "resuming after 600 flows" in cli("watch", log, "--once").err


def test_changes_that_were_not_taken_come_from_the_next_call(log):
    whole = list(hettui.watch(log, once=True))
    first = hettui.watch(log, once=True, fresh=True)
    taken = [next(first)]
    first.close()
    assert len(whole) > 1
    assert [*taken, *hettui.watch(log, once=True)] == whole
    assert not list(hettui.watch(log, once=True))


def test_a_loss_is_a_warning_in_python(log, caplog):
    list(hettui.watch(log, once=True))
    log.write_bytes(HEADER + b"".join(LINES[5:9]))
    list(hettui.watch(log, once=True))
    assert "may be lost" in caplog.text


@pytest.mark.parametrize(("ending", "cause"), [("gz", "cut short"), ("lz4", "cannot read")])
def test_a_rotated_file_that_cannot_be_read_is_named(cli, log, ending, cause):
    log.write_bytes(HEADER + b"".join(LINES[:100]))
    cli("watch", log, "--once")
    log.rename(log.with_name("flows.csv.2"))
    packed = gzip.compress(HEADER + b"".join(LINES[100:900]))
    broken = packed[:-500] if ending == "gz" else b"\x04\x22\x4d\x18" + packed
    log.with_name(f"flows.csv.1.{ending}").write_bytes(broken)
    log.write_bytes(HEADER + b"".join(LINES[900:]))
    (said,) = [line for line in cli("watch", log, "--once").err.splitlines() if ending in line]
    assert cause in said


def test_a_watch_that_fails_leaves_its_scores_file(cli, log, tmp_path):
    scores = tmp_path / "s.csv"
    scores.write_text("mine")
    for wrong in (["--where", "nothing=1"], ["--false-alarms", "0.1"], ["--exclude", "nothing"]):
        assert cli("watch", log, "--once", "--scores", scores, *wrong).code
    cli("watch", log, "--once")
    assert "does not hold the scores" in cli("watch", log, "--once", "--scores", scores).err
    assert scores.read_text() == "mine"


@pytest.mark.parametrize("name", ["conn.log", "current/conn.log", "eve.json", "today.csv"])
def test_a_folder_stands_for_its_connection_log(tmp_path, log, name):
    folder = tmp_path / "logs"
    (folder / name).parent.mkdir(parents=True)
    expected = list(hettui.watch(log, once=True))
    (folder / "notes.txt").write_text("Nothing to see.\n")
    (folder / f"{name}.1").write_bytes(HEADER + LINES[0])
    log.rename(folder / name)
    assert list(hettui.watch(folder, once=True)) == expected


def test_a_folder_of_several_logs_is_refused_with_their_names(cli, log):
    log.with_name("other.csv").write_bytes(log.read_bytes())
    assert "flows.csv, other.csv" in cli("watch", log.parent, "--once").err


def test_a_place_of_the_first_release_is_found_after_rotation(tmp_path):
    read = HEADER + b"".join(LINES[:100])
    (tmp_path / "log.2").write_bytes(HEADER + b"".join(LINES[900:]))
    os.utime(tmp_path / "log.2", (0, 0))
    (tmp_path / "log.1.gz").write_bytes(gzip.compress(read + b"".join(LINES[100:200])))
    (tmp_path / "log").write_bytes(HEADER + LINES[200])
    follower = FileFollower(tmp_path / "log", pytest.fail)
    follower.resume([len(read), read[-1024:].hex(), 1])
    chunks = [chunk.data for chunk in iter(follower.poll, None)]
    follower.close()
    assert chunks == [b"".join(LINES[100:200]), HEADER + LINES[200]]


@pytest.mark.parametrize(("option", "name"), [("--baseline", "baseline"), ("--state", "state")])
def test_a_damaged_baseline_or_state_gives_one_line(cli, log, tmp_path, option, name):
    whole = (Path(t.__file__).parent / f"format_1/night.{name}").read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in (0, 2, 33, 70)]
    for content in [*flipped, whole[:2], whole[:20], whole[:40], whole[:-30]]:
        (tmp_path / f"night.{name}").write_bytes(content)
        finished = cli("watch", log, "--once", option, tmp_path / f"night.{name}")
        assert finished.code == 1
        (line,) = finished.err.splitlines()
        assert "damaged" in line


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["conn.log.2.gz", "conn.log-20240304", "conn.log.1"], [1, 2, 3]),
        (["conn.log.10", "conn.log.9.gz", "conn.log.1"], [1, 1, 1]),
        (["conn.2024-03-04-11-00-00.log.gz", "conn.2024-03-04-12-00-00.log"], [2, 1]),
    ],
)
def test_rotated_files_are_read_oldest_first(tmp_path, names, times):
    for name, time in [*zip(names, times, strict=True), ("conn-summary.11:00:00.log", 1)]:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    assert [file.path.name for file in earlier_files(tmp_path / "conn.log", 0)] == names


def test_a_last_line_with_no_break_counts_once_the_next_file_begins(log, expected):
    log.write_bytes(HEADER + b"".join(LINES[:300]).rstrip())
    following = Following(log)
    following.read()
    log.with_name("flows.csv.1").write_bytes(log.read_bytes())
    log.write_bytes(HEADER + b"".join(LINES[300:]))
    following.check(expected)
    assert not following.notes


def test_half_a_line_of_a_lost_file_is_no_flow(log):
    log.write_bytes(HEADER + b"".join(LINES[:300])[:-3])
    following = Following(log)
    following.read()
    log.write_bytes(HEADER + b"".join(LINES[300:]))
    following.read()
    following.watcher.close()
    assert len(following.scores) == len(LINES) - 1
    assert "may be lost" in following.notes[0]


def test_a_narrow_header_is_not_taken_for_a_preamble_to_a_wide_one(log):
    wide = TABLE[3:].assign(**{f"extra{number}": 1 for number in range(20)})
    log.write_text(TABLE[:3].to_csv(index=False) + wide.to_csv(index=False))
    following = Following(log)
    following.read()
    following.watcher.close()
    assert (len(following.scores), following.notes) == (len(TABLE), [])


def test_a_compressed_backlog_is_read_in_batches_across_restarts(log, expected, monkeypatch):
    monkeypatch.setattr("hettui.readers.io.following.CHUNK_BYTES", 20_000)
    log.write_bytes(HEADER + b"".join(LINES[:50]))
    following = Following(log)
    following.read()
    log.with_name("flows.csv.1.gz").write_bytes(gzip.compress(HEADER + b"".join(LINES[:1000])))
    log.write_bytes(HEADER + b"".join(LINES[1000:]))
    following.read(most=2)
    assert 50 < following.watcher.rows < 1000
    following.watcher.save()
    following.restart()
    following.check(expected)
