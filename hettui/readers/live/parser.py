"""A followed log's chunks to flows, across rotated files, new headers and restarts."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from hettui.core.errors import HettuiError, InputError
from hettui.flows.table import Flows
from hettui.readers.formats.reader import HEAD_BYTES
from hettui.readers.io.following import Chunk
from hettui.readers.live.log import NOTHING_SEEN, LiveLog, Observations
from hettui.readers.options import ReadOptions
from hettui.readers.values.cells import ColumnEvidence
from hettui.readers.values.notation import Spelling

_RECORD = re.compile(rb"^[^#\r\n]", re.MULTILINE)
_PATIENCE = 1000
"""A log that shows no format in this many lines has none."""
_MOST_PLACES = 4
_OPENING_BYTES = 4 << 20
"""This much of a log's start is kept, to be read again if later rows correct its schema."""


class ParsedLines(NamedTuple):
    """The flows on some lines of a log."""

    flows: Flows
    history: Flows | None
    """All earlier flows, read again because these rows have corrected the schema."""


class FilePlace(NamedTuple):
    """Where parsing stands in one file of a log."""

    file: int = 0
    head: bytes = b""
    """The first lines under the header in force."""
    unparsed: bytes = b""
    at_top: bool = False
    """Whether `unparsed` may start with a header."""


@dataclass(frozen=True)
class ParserState:
    """All that a `LogParser` needs to go on."""

    rows: int = 0
    place: FilePlace = field(default_factory=FilePlace)
    other_places: tuple[FilePlace, ...] = ()
    """Those of the files before, whose writers may not have finished."""
    opening: bytes | None = None
    """Every line so far, while they are few and under one header."""
    seen: Observations = NOTHING_SEEN

    def to_json(self) -> dict[str, Any]:
        """The state as it is stored. Bytes are Latin-1 text, which holds any of them."""
        return {
            "rows": self.rows,
            "files": [
                [file, head.decode("latin-1"), unparsed.decode("latin-1"), at_top]
                for file, head, unparsed, at_top in (self.place, *self.other_places)
            ],
            "opening": self.opening and self.opening.decode("latin-1"),
            "keys": self.seen.keys,
            "latest": self.seen.latest,
            "evidence": {
                name: [one.numbers, one.times, one.texts, [*one.open_days], one.spellings.value]
                for name, one in self.seen.evidence.items()
            },
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """A stored state. Those of the first release have only `rows` and `head`."""
        place, *others = (
            FilePlace(file, head.encode("latin-1"), unparsed.encode("latin-1"), at_top)
            for file, head, unparsed, at_top in saved.get("files")
            or [(0, saved["head"], "", False)]
        )
        evidence = {
            name: ColumnEvidence(
                numbers, times, texts, frozenset(map(tuple, days)), Spelling(spellings)
            )
            for name, (numbers, times, texts, days, spellings) in saved.get("evidence", {}).items()
        }
        opening = saved["opening"].encode("latin-1") if saved.get("opening") else None
        seen = Observations(tuple(saved.get("keys", ())), evidence, float(saved.get("latest", 0)))
        return cls(int(saved["rows"]), place, tuple(others), opening, seen)


class LogParser:
    """Turns a followed log's chunks into flows, across new headers and bad lines.

    `narrow` chooses the rows and columns that are wanted, and raises if one is missing.
    """

    def __init__(self, name: str, options: ReadOptions, narrow: Callable[[Flows], Flows]) -> None:
        self.name = name
        self.options = options
        self.narrow = narrow
        self.state = ParserState()
        self.log: LiveLog | None = None
        self.doubt: HettuiError | None = None
        """Why lines are held back. More lines may answer it."""
        self.has_more = False
        """Whether `parse` should be called again before the next chunk is added."""

    def resume(self, state: ParserState) -> None:
        """Go on from an earlier parser's `state`."""
        self.state = state
        self.log = self._open(state.place.head) if state.place.head else None
        self.has_more = bool(state.place.unparsed)

    def add(self, chunk: Chunk) -> None:
        """Take in the next lines."""
        if chunk.file != self.state.place.file and not self.doubt:
            self._turn_to(chunk.file)
        place = self.state.place
        # Lines that are still in doubt go before those of the next file.
        place = place._replace(
            file=chunk.file,
            unparsed=place.unparsed + chunk.data,
            at_top=place.at_top or chunk.from_top,
        )
        self.state = replace(self.state, place=place)

    def parse(self) -> ParsedLines | None:
        """The flows up to the next header. Lines are held back until they show a format."""
        self.has_more = False
        place = self.state.place
        data = place.unparsed.lstrip(b"\0")
        at_top = place.at_top or not self.log or self.log.next_header(data) == 0
        self.state = replace(self.state, place=place._replace(at_top=at_top))
        if at_top and len(data) < HEAD_BYTES and not _RECORD.search(data):
            return None  # Zeek's header is not whole yet
        try:
            parsed = self._parse_top(data) if at_top else self._parse_more(data)
        except _Unfit as unfit:
            raise unfit.error from None
        except HettuiError as error:
            if data.count(b"\n") >= _PATIENCE or len(data) >= HEAD_BYTES:
                raise
            self.doubt = error
            return None
        self.doubt = None
        return parsed

    def _turn_to(self, file: int) -> None:
        """A new file has the header of the newest, until it shows one of its own."""
        places = {one.file: one for one in (*self.state.other_places, self.state.place)}
        place = places.pop(file, None) or FilePlace(file, places[max(places)].head)
        others = tuple(sorted(places.values())[-_MOST_PLACES:])
        self.resume(replace(self.state, place=place, other_places=others, opening=None))

    def _parse_top(self, data: bytes) -> ParsedLines | None:
        """The top of a file. After a truncation it may lack a header, and the old one holds."""
        old = self.log
        try:
            log = self._open(data)
            if cut := log.next_header(data):
                log = self._open(data[:cut])
            if not self._resembles(log) and old:
                fits_old = len(self._open(old.head).read(data[:HEAD_BYTES]))
                if fits_old or not len(self._open(log.head).read(log.head)):
                    return self._parse_more(data)
        except InputError:
            if not old:
                raise
            return self._parse_more(data)
        lines = data[: cut or None]
        flows = log.read(lines)
        if not len(flows) and not cut and len(data) < HEAD_BYTES:
            return None  # a header alone does not always show the format
        return self._commit(log, flows, lines, data, None)

    def _parse_more(self, data: bytes) -> ParsedLines:
        log = self.log
        assert log
        lines = data[: log.next_header(data) or None]
        schema = log.schema
        opening = self.state.opening
        if opening and 2 * len(log.head) <= min(len(opening) + len(lines), HEAD_BYTES):
            with suppress(InputError):  # more lines tell the format better
                log = self._open(opening + lines)
        flows = log.read(lines)
        history = None
        if opening and self.state.rows and log.schema != schema:
            again = LiveLog(self.name, log.head, self.options, replace(log.seen, latest=0.0))
            history = again.read(opening + lines)
        return self._commit(log, flows, lines, data, history)

    def _commit(
        self, log: LiveLog, flows: Flows, lines: bytes, data: bytes, history: Flows | None
    ) -> ParsedLines:
        state = self.state
        try:
            narrowed = self.narrow(flows) if len(flows) else flows
        except HettuiError as error:
            is_blank = (one == ColumnEvidence() for one in log.seen.evidence.values())
            if not state.rows and (log.reader.open_ended or any(is_blank)):
                raise  # a later row may bring the key, or show the column's kind
            raise _Unfit(error) from error
        if history is not None:
            history = self.narrow(history)
            earlier = (history.input_rows() <= state.rows).nonzero()[0]
            history = history.select(earlier, "before the schema changed")
        opening = state.opening
        if state.place.at_top:
            opening = None if state.rows else b""
        is_kept = opening is not None and len(opening) + len(lines) <= _OPENING_BYTES
        self.log = log
        self.has_more = len(lines) < len(data)
        self.state = ParserState(
            rows=state.rows + len(flows),
            place=FilePlace(state.place.file, log.head, data[len(lines) :]),
            other_places=state.other_places,
            opening=(opening or b"") + lines if is_kept else None,
            seen=log.seen,
        )
        return ParsedLines(narrowed, history)

    def _open(self, head: bytes) -> LiveLog:
        return LiveLog(self.name, head, self.options, self.state.seen)

    def _resembles(self, log: LiveLog) -> bool:
        """Whether a file has half of the columns so far, and does not start with a mere row."""
        if not self.log:
            return True
        old = set(self.log.reader.names)
        is_row = log.head[:1].isdigit()  # which might pass for another headerless layout
        return not is_row and 2 * len(old.intersection(log.reader.names)) >= len(old)


class _Unfit(Exception):
    """Carries an error that no further line can answer."""

    def __init__(self, error: HettuiError) -> None:
        self.error = error
