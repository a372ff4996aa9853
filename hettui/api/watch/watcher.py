"""`Watcher`: a followed log, the monitor that scores it, and the state that a restart takes up."""

import hashlib
import json
import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hettui.api.options import LoadOptions
from hettui.api.watch.reading import Bookmark, LogBatch, LogReader
from hettui.api.watch.storage import ScoreFile, claim
from hettui.core import archive
from hettui.core.errors import InputError
from hettui.core.interrupts import uninterrupted
from hettui.core.paths import state_dir
from hettui.core.progress import Progress, silent
from hettui.core.saving import Inputs, check_targets, naming_write_errors, saving
from hettui.core.wording import counted
from hettui.engine.detect.analysis import score_table
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.incidents.changes import Change
from hettui.engine.detect.lists.checking import UserLists
from hettui.engine.detect.monitor import Monitor, Scored
from hettui.engine.detect.settings import AlertSettings, WatchSettings
from hettui.engine.detect.state import restored, stored
from hettui.flows.table import Flows
from hettui.readers.io.rotation import earlier_files
from hettui.readers.live.parser import ParserState

KIND = "watch"
POLL_SECONDS = 0.1
SAVE_SECONDS = 10.0
QUIET_SECONDS = 5.0
_FRESH = "Start again with --fresh"


class Arrival(NamedTuple):
    """The flows of one read of the log, and what scoring them did."""

    flows: Flows | None
    rows_before: int
    scored: list[Scored]
    """The rows whose connections are complete, which may include earlier reads' rows."""
    changes: list[Change]

    @property
    def scores(self) -> pd.DataFrame:
        """A line for each scored row, as `detect` writes them."""
        nothing = score_table(np.empty(0, int), np.empty((3, 0), np.float32), np.empty(0, bool))
        tables = [score_table(one.rows, *one.scores) for one in self.scored]
        return pd.concat(tables, ignore_index=True) if tables else nothing


class Watcher:
    """Scores a log's flows as they arrive. `note` is told of whatever is lost or repaired.

    Call `start` to keep nothing, or `resume` to keep state. Then call `read` or `follow`.
    """

    def __init__(
        self,
        path: Path,
        settings: WatchSettings,
        options: LoadOptions,
        baseline: Baseline,
        note: Callable[[str], None],
    ) -> None:
        self.settings = settings
        self.baseline = baseline
        self.lists = UserLists.of(settings)
        self._cautions: set[str] = set()
        self.log = LogReader(path, options, note, self._check)
        self.monitor: Monitor | None = None
        self.changes: deque[Change] = deque()
        """Those not yet delivered. Whoever delivers one removes it."""
        self._note = note
        self._profile = options.profile
        self._local = options.local
        alerts = AlertSettings.of(settings, safelist=None, indicators=None)  # they may change
        self._terms = [*alerts.arguments(), *options.arguments(), baseline.digest]
        """What a saved state must have in common with this watch."""
        self._bookmark = Bookmark(None, ParserState())
        self._state: Path | None = None
        self._scores: ScoreFile | None = None
        self._score_marks: dict[str, dict[str, Any]] = {}
        self._is_unsaved = False
        self._has_scored = False
        self._read_at = time.monotonic()
        self._resources = ExitStack()
        self._resources.callback(self.log.close)

    @property
    def rows(self) -> int:
        """How many rows of the log have been read, whether or not they passed the filter."""
        return self._bookmark.parser.rows

    def start(self) -> None:
        """Begin at the top of the log."""
        self._bookmark = self.log.start()

    def resume(self, scores: Path | None = None, inputs: Inputs = ()) -> None:
        """Take up any saved state, and keep it and `scores` from now on, never over `inputs`."""
        try:
            self._claim_files(scores, inputs)
            if self._state and self._state.exists() and not self.settings.fresh:
                self._restore(self._state)
            else:
                self.start()
        except BaseException:
            self.close()
            raise

    def read(self) -> Arrival | None:
        """Score what has been written since the last call, or a few megabytes of it."""
        batch = self.log.read()
        if not batch:
            return self.flush() if time.monotonic() - self._read_at > QUIET_SECONDS else None
        self._read_at = time.monotonic()
        return self._take(batch)

    def flush(self) -> Arrival | None:
        """Score the rows that are waiting for the rest of their connections, if any are."""
        self._read_at = math.inf
        arrival = self._take(None) if self.monitor else None
        return arrival if arrival and arrival.scored else None

    def _check(self, flows: Flows) -> None:
        self.baseline.check_columns(flows)
        self.lists.check(flows)

    def _take(self, batch: LogBatch | None) -> Arrival:
        bookmark = batch.bookmark if batch else None
        with ExitStack() as stack:
            # Before the first flows a signal costs nothing, and need not wait for the compiler.
            if self._has_scored or self._is_unsaved:
                stack.enter_context(uninterrupted())
            was_unsaved = self._is_unsaved
            self._is_unsaved = False  # a batch that is half scored must never be saved
            arrival = self._score(batch)
            stack.enter_context(uninterrupted())
            if self._scores and arrival.scored:
                self._scores.append(arrival.scores)
            self.changes += arrival.changes
            self._bookmark = bookmark or self._bookmark
            self._has_scored |= bool(arrival.scored)
            self._is_unsaved = was_unsaved or bookmark is not None or bool(arrival.scored)
        for caution in self.monitor.detector.lists.cautions if self.monitor else ():
            if caution not in self._cautions:
                self._cautions.add(caution)
                self._note(caution)
        return arrival

    def rescore_with(self, settings: WatchSettings, baseline: Baseline) -> None:
        """Score later flows with these, in a watch that keeps no state."""
        if self.monitor:
            self.monitor.rescore_with(settings, baseline)
        self.lists = UserLists.of(settings)
        self.settings = settings
        self.baseline = baseline

    def follow(self, progress: Progress = silent) -> Generator[deque[Change], None, None]:
        """Read until the log ends, and give `changes` after each read.

        However it ends, state is saved with whatever changes are left, for the next watch to give.
        """
        try:
            yield from self._follow(progress)
        finally:
            try:
                with uninterrupted():
                    self.save()
            finally:
                self.close()
                for kind, count in self.log.repairs.items():
                    self._note(f"{kind}: {count:,}")

    def save(self) -> None:
        """Write the state, if it has changed."""
        if not (self._state and self._is_unsaved):
            return
        if self._scores:
            self._score_marks[self._scores.key] = self._scores.mark(self.rows)
        monitor, arrays = stored(self.monitor) if self.monitor else (None, {})
        document = {
            "terms": self._terms,
            "place": self._bookmark.checkpoint,
            **self._bookmark.parser.to_json(),
            "scores": self._score_marks,
            "undelivered": list(self.changes),
            "monitor": monitor,
        }
        archive.write(self._state, KIND, document, arrays)
        self._is_unsaved = False

    def close(self) -> None:
        """Let go of the log and the locks, without saving."""
        self._resources.close()

    def _follow(self, progress: Progress) -> Iterator[deque[Change]]:
        saved_at = -math.inf
        saved_file = 0
        doubt = None
        stops_at_end = self.settings.once and not self.log.is_stream
        while True:
            progress("Watching", self.rows, 0)
            arrival = self.read()
            if arrival or self.changes:
                self._is_unsaved |= bool(self.changes)  # delivering them changes the state
                yield self.changes
            if not arrival and (stops_at_end or self.log.follower.ended):
                break
            if not arrival and self.log.parser.doubt and not doubt:
                doubt = self.log.parser.doubt
                self._note(f"waiting for more lines, since so far {doubt}")
            self._is_unsaved |= not arrival and saved_at < 0  # an empty log has a start too
            # A state that knew nothing of the newest file could not tell of its loss.
            file = self._bookmark.parser.place.file
            is_due = file > saved_file or time.monotonic() - saved_at > SAVE_SECONDS
            if self._is_unsaved and is_due:
                saved_file = max(file, saved_file)
                self.save()
                saved_at = time.monotonic()
            if not arrival:
                time.sleep(POLL_SECONDS)
        if self.flush():
            yield self.changes
        # A last line with no break may be half written, so the saved state stops short of it.
        self._is_unsaved |= not self.log.parser.doubt
        self.save()
        self._state = None
        self.log.follower.ended = True
        while self.read() or self.flush():
            yield self.changes
        if self.log.parser.doubt:
            raise self.log.parser.doubt
        if self._scores:
            self._scores.append(Arrival(None, 0, [], []).scores)
        if not self.rows:
            self._note(f"{self.log.name} held no flows")
        elif not self.monitor:
            self._note(f"the filter matched none of {counted(self.rows, 'flow')}")

    def _score(self, batch: LogBatch | None) -> Arrival:
        if self.monitor and not batch:
            return Arrival(None, self.rows, *self.monitor.flush(self._local))
        if self.monitor and batch and batch.history:
            self.monitor = self.monitor.relearned_from(batch.history)
        if not (batch and batch.flows):
            return Arrival(None, self.rows, [], [])
        self.monitor = self.monitor or Monitor.started(self.settings, self.baseline)
        return Arrival(batch.flows, self.rows, *self.monitor.feed(batch.flows, self.rows))

    def _claim_files(self, scores: Path | None, inputs: Inputs) -> None:
        self._scores = ScoreFile(scores) if scores else None
        self._state = self.settings.state or self._default_state()
        rotated = [file.path for file in earlier_files(self.log.path, 0) if file.is_rotated]
        check_targets([self._state, scores], [self.log.path, *rotated, self._profile, *inputs])
        if self._state:
            claim(self._state, "--state", self._resources)
        if self._scores and not self._scores.is_stream:
            claim(self._scores.path, "--scores", self._resources)
        given = self.settings.state
        if given and given.is_file() and given.stat().st_size and not archive.holds(given, KIND):
            cause = "is damaged or holds no watch's state, and will not be overwritten"
            raise InputError(cause, "Remove it, or choose a new name", str(given))

    def _restore(self, state: Path) -> None:
        with archive.opened(state, KIND, _FRESH) as saved:
            document = saved.document
            if not self._shares_terms(saved):
                raise InputError("was saved with other settings or baseline", _FRESH, str(state))
            if document["monitor"]:
                self.monitor = restored(saved, self.settings, self.baseline)
            self._bookmark = Bookmark(document["place"], ParserState.from_json(document))
            self.changes += document.get("undelivered", [])
            sizes = document.get("kept", {})  # all that the first release knew of a score file
            self._score_marks = {path: {"size": int(size)} for path, size in sizes.items()}
            self._score_marks |= document.get("scores", {})
        self._note(f"resuming after {counted(self.rows, 'flow')}; --fresh starts again")
        self.log.resume(self._bookmark)
        if self._scores:
            self._scores.resume(self._score_marks.get(self._scores.key), self.rows, self._note)
            if self.log.is_stream:
                self._scores.keep_all()
            self._is_unsaved = True
            self.save()  # so that the state knows the file before anything is written to it

    def _default_state(self) -> Path | None:
        if self.log.is_stream:
            return None
        folder = state_dir() / KIND
        with naming_write_errors(folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            state = folder / self._state_name(self._terms)
            if not state.exists() and (old := self._first_release_state(folder)):
                with saving(state) as file:
                    file.write(old.read_bytes())
        return state

    def _state_name(self, terms: list[str]) -> str:
        name = hashlib.sha256(json.dumps([str(self.log.path.absolute()), terms]).encode())
        return f"{name.hexdigest()[:24]}.state"

    def _first_release_state(self, folder: Path) -> Path | None:
        """Its state for this watch, which is named by another digest of the baseline."""
        for path in folder.glob("*.state") if self.baseline.fitted else ():
            with suppress(InputError), archive.opened(path, KIND, _FRESH) as saved:
                is_this_log = path.name == self._state_name(saved.document["terms"])
                if saved.is_first_release and is_this_log and self._shares_terms(saved):
                    return path
        return None

    def _shares_terms(self, saved: archive.Archive) -> bool:
        *words, digest = saved.document["terms"]
        if saved.is_first_release and self.baseline.fitted and digest != Baseline().digest:
            digest = self.baseline.digest
        return [*words, digest] == self._terms
