"""Whatever happens to a log and to its watch, each flow is scored once, or a loss is told."""

import gzip
import itertools
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from hettui.api.options import LoadOptions
from hettui.api.watch.watcher import Watcher
from hettui.engine.detect.analysis import NO_BASELINE
from hettui.engine.detect.settings import WatchSettings

FIELDS = ["ts", "id.orig_h", "id.resp_h", "id.resp_p", "proto", "conn_state", "orig_bytes"]
COUNTS = st.sampled_from([1, 3, 30])


class Sensor:
    """Writes flows whose `orig_bytes` count up from 1, so that each can be told from the rest."""

    def __init__(self, format, log):
        self.format = format
        self.log = log
        self.fields = list(FIELDS)
        self.written = 0
        self.rest = b""
        self.file = None
        self.reopen()

    def reopen(self):
        if self.file:
            self.file.close()
        self.file = self.log.open("ab", buffering=0)
        self.needs_header = not self.file.tell()

    def write(self, count, cut=0):
        """Write so many flows, all but the last `cut` bytes."""
        lines = [self.header()] if self.needs_header else []
        self.needs_header = False
        for self.written in range(self.written + 1, self.written + count + 1):  # noqa: B020
            cells = [1_700_000_000 + self.written, "10.0.0.1", "10.0.0.2", 80, "tcp", "SF"]
            lines.append(self.line([*cells, self.written, *[7] * (len(self.fields) - 7)]))
        data = self.rest + "".join(lines).encode()
        self.file.write(data[: len(data) - cut])
        self.rest = data[len(data) - cut :]

    def finish_line(self):
        self.file.write(self.rest)
        self.rest = b""

    def header(self):
        zeek = "#separator \\x09\n#path\tconn\n#fields\t" + "\t".join(self.fields) + "\n"
        return {"csv": ",".join(self.fields) + "\n", "zeek": zeek, "json": ""}[self.format]

    def line(self, cells):
        if self.format == "json":
            return pd.Series(cells, self.fields).to_json() + "\n"
        return {"csv": ",", "zeek": "\t"}[self.format].join(map(str, cells)) + "\n"


class WatchedLog(RuleBasedStateMachine):
    """The oracle is a count: the flows are numbered, and every number must come once."""

    folder = None

    @initialize(
        format=st.sampled_from(["csv", "zeek", "json"]),
        scheme=st.sampled_from(["numbered", "dateext", "zeek", "zeekctl"]),
    )
    def begin(self, format, scheme):
        self.folder = Path(tempfile.mkdtemp())
        (self.folder / "spool/zeek").mkdir(parents=True)
        (self.folder / "logs").mkdir()
        (self.folder / "logs/current").symlink_to(self.folder / "spool/zeek")
        self.log = self.folder / "logs/current/conn.log"
        self.scheme = scheme
        self.sensor = Sensor(format, self.log)
        self.hours = itertools.count()
        self.rotated = []
        self.lagging = False
        self.seen = []
        self.destroyed = set()
        self.first_in_log = 1
        self.notes = []
        self.watcher = None
        self.restart()
        self.sensor.write(1)
        self.read(save=True)

    def restart(self):
        chosen = WatchSettings(state=self.folder / "state")
        self.watcher = Watcher(self.log, chosen, LoadOptions(), NO_BASELINE, self.notes.append)
        self.watcher.resume(self.folder / "scores.csv")
        del self.seen[self.watcher.rows :]

    def next_name(self):
        hour = next(self.hours)
        if self.scheme == "numbered":
            for place, path in enumerate(self.rotated):
                number = len(self.rotated) - place + 1
                ending = ".gz" if path.suffix == ".gz" else ""
                self.rotated[place] = path.rename(path.with_name(f"conn.log.{number}{ending}"))
            return self.log.with_name("conn.log.1")
        if self.scheme == "dateext":
            return self.log.with_name(f"conn.log-20240304{hour:02}")
        return self.log.with_name(f"conn.2024-03-04-{hour:02}-00-00.log")

    @rule(count=COUNTS, cut=st.sampled_from([0, 0, 1, 9]))
    def write(self, count, cut):
        self.sensor.write(count, cut)

    @precondition(lambda self: not self.lagging)
    @rule(create=st.booleans())
    def rename(self, create):
        """The writer stays on the old file until it reopens."""
        name = self.next_name()
        self.rotated.append(self.log.rename(name))
        self.lagging = True
        if create:
            self.log.touch()

    @precondition(lambda self: self.lagging)
    @rule(count=COUNTS)
    def reopen(self, count):
        self.sensor.finish_line()
        self.sensor.reopen()
        self.lagging = False
        self.first_in_log = self.sensor.written + 1
        self.sensor.write(count)

    @precondition(lambda self: not self.lagging)
    @rule(header=st.booleans())
    def copy_and_truncate(self, header):
        self.sensor.finish_line()
        name = self.next_name()
        self.rotated.append(Path(shutil.copy(self.log, name)))
        self.empty_the_log(header)

    @precondition(lambda self: not self.lagging and self.last_saved >= self.first_in_log)
    @rule()
    def truncate_without_a_copy(self):
        """Of a file that the state knows. One that it never knew leaves no trace."""
        self.sensor.finish_line()
        self.destroyed |= set(range(self.first_in_log, self.sensor.written + 1))
        self.empty_the_log(header=True)

    def empty_the_log(self, header):
        os.truncate(self.log, 0)
        # Rows with no header can only be read as the watch last knew them.
        self.sensor.needs_header |= header or len(self.sensor.fields) > len(FIELDS)
        self.first_in_log = self.sensor.written + 1

    @precondition(lambda self: len(self.rotated) > self.lagging)
    @rule()
    def compress(self):
        for place, path in enumerate(self.rotated[: len(self.rotated) - self.lagging]):
            if path.suffix == ".gz":
                continue
            packed = path.with_name(path.name + ".gz")
            if self.scheme == "zeekctl":
                packed = self.folder / f"logs/2024-03-04/conn.{place:02}:00:00-23:00:00.log.gz"
                packed.parent.mkdir(exist_ok=True)
            packed.write_bytes(gzip.compress(path.read_bytes()))
            if self.scheme != "zeekctl":
                shutil.copystat(path, packed)
            path.unlink()
            self.rotated[place] = packed

    @precondition(lambda self: not self.lagging)
    @rule(count=COUNTS)
    def replace_as_rsync_does(self, count):
        Path(shutil.copy(self.log, self.log.with_name(".conn.log.tmp"))).replace(self.log)
        needs_header = self.sensor.needs_header
        self.sensor.reopen()
        self.sensor.needs_header = needs_header
        self.sensor.write(count)

    @precondition(lambda self: not self.lagging and self.watcher)
    @rule()
    def copy_over_in_place(self):
        content = self.log.read_bytes()
        os.truncate(self.log, len(content) // 2)
        self.read(save=False)
        self.log.write_bytes(content)

    @rule()
    def add_a_column(self):
        self.sensor.finish_line()
        self.sensor.fields.append(f"extra{len(self.sensor.fields)}")
        self.sensor.needs_header = True

    @rule(save=st.booleans())
    def read(self, save):
        if not self.watcher:
            self.restart()
        while arrival := self.watcher.read():
            if arrival.flows:
                self.seen += arrival.flows.frame()["orig_bytes"].astype(int).tolist()
        if save:
            self.watcher.save()
            self.last_saved = self.seen[-1]

    @precondition(lambda self: self.watcher)
    @rule(killed=st.booleans())
    def stop(self, killed):
        if not killed:
            self.watcher.save()
        self.watcher.close()
        self.watcher = None

    def teardown(self):
        if not self.folder:
            return
        try:
            if self.lagging:
                self.reopen(1)
            self.sensor.write(1)
            self.read(save=False)
            self.check()
        finally:
            self.sensor.file.close()
            if self.watcher:
                self.watcher.close()
            shutil.rmtree(self.folder)

    def check(self):
        assert len(self.seen) == len(set(self.seen))
        lost = set(range(1, self.sensor.written + 1)) - set(self.seen)
        assert lost <= self.destroyed
        said = any("lost" in note for note in self.notes)
        assert said or not lost
        assert self.destroyed or not said
        rows = pd.read_csv(self.folder / "scores.csv")["row"].tolist()
        assert rows == list(range(1, len(self.seen) + 1))


TestWatchedLog = WatchedLog.TestCase
TestWatchedLog.settings = settings(
    max_examples=60, stateful_step_count=25, phases=[Phase.generate], report_multiple_bugs=False
)  # shrinking takes minutes
