"""What a few cells of a column look like: addresses, ports, times and so on."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Floats
from hettui.flows.addresses import address_of
from hettui.flows.columns import DAY
from hettui.readers.values.cells import TIME, as_strings, convert
from hettui.readers.values.notation import Notation
from hettui.readers.values.numbers import MISSING
from hettui.readers.values.times import epoch_seconds, is_modern

_CELLS = 24
_ROWS = 200
_MOST = 0.6
_SEVERAL = 3
_WELL_KNOWN = 1024
_PACKET_BYTES = (20, 9_000)  # from a bare IP header to a jumbo frame
_YEAR = 366 * DAY
_MAC = r"([\da-f]{2}[:-]){5}[\da-f]{2}"
_FIVE_TUPLE = r"[^=]*\d(\.\d+){3}[^=.\d][^=]*\d(\.\d+){3}[^=]*"
_CAPTURE_FILE = r".+\.(pcap(ng)?|csv|binetflow|parquet)(\.\w+)?"
_CLOCK = r"\d+:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|gmt|[+-]\d\d:?\d\d))?"
_DATE_OR_ADDRESS = r".*\d[-/:]\d+[-/:]\d.*|\d+\.\d\d?(\.\d+)+.*|.*[a-z]{3}\W+\d\d.*"
_RUN_DATE = r"(19|20)\d\d[01]\d[0-3]\d"
_TRANSPORT = r"tcp|udp|(ipv6-)?icmp(v?6)?|igmp|gre|esp|sctp|arp|(1|2|6|17|47|50|58|132)(\.0)?"
_MAY_BE_TIME = re.compile(r"\d{10}|\d\.\d+e\+?\d|\d[-/.]\d+[-/.]\d|\d:\d\d|[a-z]{3}.* \d{4}")


class Appearance:
    """One column of a sample. Each test is made when it is first asked for."""

    def __init__(self, cells: pa.Array) -> None:
        self._cells = cells

    @cached_property
    def texts(self) -> list[str]:
        """Some filled cells from all over the sample, in lower case."""
        cells = self._cells.drop_null()
        step = max(len(cells) // _CELLS, 1)
        texts = _filled(cells[::step] if step > 1 else cells)
        return texts or _filled(cells.unique()[:_CELLS])

    @cached_property
    def first(self) -> str:
        """The first cell, or any filled one. It rules most things out at little cost."""
        head = self._cells[0].as_py() if self._is_plain and len(self._cells) else None
        text = str(head).strip().lower()
        return text if text not in MISSING else next(iter(self.texts), "")

    @cached_property
    def numbers(self) -> Floats:
        """The `texts` as numbers, with NaN for the others."""
        numbers = np.array([_number(text) for text in self.texts])
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def times(self) -> Floats:
        """The `texts` as seconds since 1970, if most are dates or recent times. Or else none."""
        if not any(map(_MAY_BE_TIME.search, self.texts)):
            return np.zeros(0)
        read = convert(pa.array(self.texts), Notation())
        if any(second > 12 for _, second, _ in read.open_days):
            read = convert(pa.array(self.texts), Notation(day_first=False))
        seconds = epoch_seconds(read.values.astype(float))
        dates = read.found is not None and (read.found == TIME).mean() > _MOST
        is_time = dates or is_modern(seconds).mean() > _MOST
        return np.extract(np.isfinite(seconds) & is_time, seconds)

    @property
    def is_time(self) -> bool:
        """Whether these are dates, or times since 1970 in any unit."""
        return bool(len(self.times))

    @property
    def is_surely_time(self) -> bool:
        """Whether they are times whatever their name: large counts would not lie so close."""
        if not _MAY_BE_TIME.search(self.first) or not self.is_time:
            return False
        if np.isnan(self.numbers).mean() > 1 - _MOST:  # written as dates
            return True
        recent = self.times[is_modern(self.times)]
        return bool(len(recent) and 0 < np.ptp(recent) < _YEAR and recent.min() > 1e9)

    @property
    def is_date(self) -> bool:
        """Whether these are days with no time."""
        return not (self.times % DAY > 0).any() if self.is_time else self.mostly(_RUN_DATE)

    @property
    def is_clock(self) -> bool:
        """Whether these are times with no day."""
        return self.mostly(_CLOCK)

    @cached_property
    def is_address(self) -> bool:
        """Whether these are IP addresses."""
        if not (self.first.count(".") == 3 or ":" in self.first):
            return False
        return sum(address_of(text) is not None for text in self.texts) > _MOST * len(self.texts)

    @property
    def is_mac(self) -> bool:
        """Whether these are hardware addresses."""
        return len(self.first) == 17 and self.mostly(_MAC)

    @property
    def is_capture_file(self) -> bool:
        """Whether these name captures or tables, as a column that joined files leave does."""
        return bool(re.fullmatch(_CAPTURE_FILE, self.first)) and self.mostly(_CAPTURE_FILE)

    @property
    def is_five_tuple(self) -> bool:
        """Whether each cell spells both addresses, as CICFlowMeter's `Flow ID` does."""
        return self.first.count(".") >= 6 and len(self.first) < 100 and self.mostly(_FIVE_TUPLE)

    @property
    def is_number(self) -> bool:
        """Whether these are numbers, in any notation."""
        return self.mostly(r"[-+(]?[.,]?\d.*") and not self.mostly(_DATE_OR_ADDRESS)

    @property
    def is_port(self) -> bool:
        """Whether these are whole numbers of 16 bits."""
        ports = (self.numbers >= 0) & (self.numbers < 2**16) & (self.numbers % 1 == 0)
        return bool(ports.sum() > _MOST * len(ports))

    def counts_bytes_of(self, packets: "Appearance") -> bool:
        """Whether each of these numbers could be the bytes of so many `packets`."""
        sizes, counts = both = self._beside(packets)
        fits = (sizes >= _PACKET_BYTES[0] * counts) & (sizes <= _PACKET_BYTES[1] * counts)
        return bool(fits.all() and (both % 1 == 0).all() and len(set(counts)) > 1)

    def times_flows_of(self, packets: "Appearance") -> bool:
        """Whether these have fractions and are 0 for each flow of one packet, as seconds are."""
        seconds, counts = self._beside(packets)
        lone = seconds[counts == 1]
        return bool(len(lone) and not lone.any() and seconds.min() == 0 and (seconds % 1).any())

    def is_silent_beside(self, other: "Appearance") -> bool:
        """Whether these counts are 0 in several rows where the `other` is not, and never it."""
        ours, theirs = self._beside(other) > 0
        return bool((theirs & ~ours).sum() >= _SEVERAL and not (ours & ~theirs).any())

    def serves(self, other: "Appearance") -> bool:
        """Whether these ports are mostly well known, and the `other` end's never are."""
        ours, theirs = self._beside(other) < _WELL_KNOWN
        return bool(ours.sum() > max(_MOST * len(ours), _SEVERAL) and not (theirs & ~ours).any())

    @property
    def is_score(self) -> bool:
        """Whether these are fractions, too many of them different to be classes."""
        return len(set(self.numbers[self.numbers % 1 > 0])) > _CELLS / 2

    @property
    def is_transport(self) -> bool:
        """Whether these are IP protocols, by name or by number."""
        return self.mostly(_TRANSPORT) and not set(self.texts) <= {"1", "2"}

    @property
    def is_boolean(self) -> bool:
        """Whether these say yes or no."""
        return self.mostly("[tf01]|true|false")

    @property
    def is_unique(self) -> bool:
        """Whether no value repeats."""
        return len(set(self.texts)) == len(self.texts) > 2

    @property
    def counts_rows(self) -> bool:
        """Whether each of the first numbers is one more than the last."""
        steps = np.diff(Appearance(self._cells[:_CELLS]).numbers)
        return len(steps) > 3 and bool((steps == 1).all())

    def mostly(self, pattern: str) -> bool:
        """Whether most of the `texts` match."""
        match = re.compile(pattern).fullmatch
        return sum(match(text) is not None for text in self.texts) > _MOST * len(self.texts)

    @cached_property
    def _row_numbers(self) -> Floats:
        """The numbers of the same rows in every column."""
        cells = self._cells[:: max(len(self._cells) // _ROWS, 1)]
        return convert(cells, Notation()).values.astype(float)

    def _beside(self, other: "Appearance") -> Floats:
        """The two columns as two lines, in the rows where both have a number."""
        both = np.array([self._row_numbers, other._row_numbers])
        return both[:, np.isfinite(both).all(axis=0)]

    @property
    def _is_plain(self) -> bool:
        return not pa.types.is_temporal(self._cells.type)


def appearances(names: list[str], sample: Mapping[str, pa.Array]) -> dict[str, Appearance]:
    """The appearance of each column. One that the sample lacks is blank."""
    blank = pa.array([], pa.string())
    return {name: Appearance(sample.get(name, blank)) for name in names}


def _filled(cells: pa.Array) -> list[str]:
    texts = ((text or "").strip().lower() for text in as_strings(cells).to_pylist())
    return [text[:100] for text in texts if text not in MISSING]


def _number(text: str) -> float:
    try:
        return float(text) if text[-1].isdigit() else np.nan
    except ValueError:
        return np.nan
