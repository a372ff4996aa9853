"""`Watcher`: a followed log, the monitor that scores it, and the state that a restart takes up."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hettui.api.options import LoadOptions
from hettui.api.watch.log_reads import Bookmark, LogReads
from hettui.core.errors import InputError
from hettui.core.paths import state_dir
from hettui.core.progress import Progress, silent
from hettui.core.saving import check_target
from hettui.engine.detect import archive
from hettui.engine.detect.analysis import lenses_of, score_table
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.monitor import Change, Monitor, Step
from hettui.engine.detect.settings import AlertSettings, WatchSettings
from hettui.flows.table import Flows
from hettui.readers.reading import naming_os_errors

KIND = "watch"
POLL_SECONDS = 0.1
SAVE_SECONDS = 10.0
_FRESH = "Start again with --fresh"


class Arrival(NamedTuple):
    """The flows of one read, and what they did."""

    flows: Flows | None
    rows_before: int
    steps: list[Step]
    changes: list[Change]

    @property
    def scores(self) -> pd.DataFrame:
        """A line for each flow, as `detect` writes them."""
        assert self.flows
        lenses = np.concatenate([lenses_of(step.scored) for step in self.steps])
        flagged = np.concatenate([step.scored.is_flagged for step in self.steps])
        return score_table(self.rows_before + self.flows.input_rows(), lenses, flagged)


class Watcher:
    def __init__(
        self,
        path: Path,
        settings: WatchSettings,
        options: LoadOptions,
        baseline: Baseline,
        note: Callable[[str], None],
    ) -> None:
        self.path = path
        self.settings = settings
        self.baseline = baseline
        self.note = note
        alerts = AlertSettings.of(settings)
        self.terms = [*alerts.arguments(), *options.arguments(), baseline.digest]
        """What saved state must have in common with this watch."""
        self.log = LogReads(path, options, note)
        self.monitor: Monitor | None = None
        self.kept: dict[str, Any] = {}
        """Whatever the caller wants saved with the state."""
        self.state: Path | None = None

    @property
    def rows(self) -> int:
        return self.log.latest.rows

    def resume(self) -> None:
        """Keep state from now on, and take up any that is saved."""
        self.state = self.settings.state or self._default_state()
        if not self.state:
            return
        check_target(self.state, [self.path])
        if self.state.exists() and self.settings.state and not archive.holds(self.state, KIND):
            cause = "holds no watch's state, and will not be overwritten"
            raise InputError(cause, "Choose a new name", str(self.state))
        if self.state.exists() and not self.settings.fresh:
            self._restore(self.state)
            self.note(f"resuming after {self.rows:,} flows; --fresh starts again")

    def read(self) -> Arrival | None:
        """Score what has been written since the last call, or a few megabytes of it."""
        before = self.rows
        (size, flows, *_) = self.log.next()
        if not size:
            return None
        if not flows:
            return Arrival(None, before, [], [])
        self.monitor = self.monitor or Monitor.suited_to(flows, self.settings, self.baseline)
        return Arrival(flows, before, *self.monitor.feed(flows))

    def arrivals(self, progress: Progress = silent) -> Iterator[Arrival]:
        """Until the log ends. State is saved only after the caller has dealt with an arrival."""
        saved_rows = self.rows
        saved_at = -math.inf
        with closing(self.log):
            while True:
                progress("Watching", self.rows, 0)
                if arrival := self.read():
                    yield arrival
                ends = not arrival and self.log.follower.ended
                ends |= not arrival and self.settings.once and not self.log.is_stream
                due = ends or time.monotonic() - saved_at > SAVE_SECONDS
                if due and self.rows != saved_rows:
                    self.save()
                    saved_rows = self.rows
                    saved_at = time.monotonic()
                if ends:
                    break
                if not arrival:
                    time.sleep(POLL_SECONDS)
            # A last line with no break may be half-written, so the saved state stops short of it.
            self.log.follower.ended = True
            if arrival := self.read():
                yield arrival
        self._finish()

    def save(self) -> None:
        if self.state and self.monitor and (bookmark := self.log.latest.bookmark):
            note = {
                "terms": self.terms,
                "place": bookmark.place,
                "head": bookmark.head.decode("latin-1"),
                "rows": bookmark.rows,
                "kept": self.kept,
            }
            archive.write(self.state, KIND, note | self.monitor.note, self.monitor.arrays)

    def _restore(self, state: Path) -> None:
        with archive.opened(state, KIND, _FRESH) as saved:
            if saved.note["terms"] != self.terms:
                raise InputError("was saved with other settings or baseline", _FRESH, str(state))
            self.monitor = Monitor.restored(saved, self.settings, self.baseline)
            note = saved.note
            self.kept = dict(saved.note["kept"])
            bookmark = Bookmark(note["place"], note["head"].encode("latin-1"), int(note["rows"]))
            self.log.go_to(bookmark, set(self.monitor.detector.columns))

    def _default_state(self) -> Path | None:
        if self.log.is_stream:
            return None
        name = hashlib.sha256(json.dumps([str(self.path.absolute()), self.terms]).encode())
        with naming_os_errors():
            (state_dir() / KIND).mkdir(mode=0o700, parents=True, exist_ok=True)
        return state_dir() / KIND / f"{name.hexdigest()[:24]}.state"

    def _finish(self) -> None:
        parser = self.log.parser
        if parser.doubt:
            raise parser.doubt
        if not self.rows:
            self.note(f"{parser.name} held no flows")
        for kind, count in parser.repairs.items():
            self.note(f"{kind}: {count:,}")
