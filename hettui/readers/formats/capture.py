"""Packet captures (pcap and pcapng), metered into flows."""

import importlib.util
from collections.abc import Iterator

import pyarrow as pa

from hettui.core.errors import InputError, missing_extra
from hettui.flows.columns import Kind
from hettui.readers.formats.meter import Flow, Meter, MeteredFlow
from hettui.readers.formats.reader import NO_CELLS, Cells, FileStart, TableReader

# Microseconds, nanoseconds and the "modified" format, in each byte order.
_PCAP_MAGICS = tuple(
    magic.to_bytes(4, order)
    for magic in (0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34)
    for order in ("big", "little")
)
_PCAPNG_SECTION = b"\x0a\x0d\x0d\x0a"
_PCAPNG_BYTE_ORDERS = (b"\x1a\x2b\x3c\x4d", b"\x4d\x3c\x2b\x1a")
_PIECE_FLOWS = 50_000
_PACKETS_PER_STEP = 5_000


class Capture(TableReader):
    """A capture, whose rows are its flows. A repair's line is the number of a packet."""

    def __init__(self, head: FileStart) -> None:
        super().__init__(head.source.name, "Capture", MeteredFlow._fields, head.profiles)
        self.source = head.source
        self.kinds = dict.fromkeys(self.names, Kind.NUMBER)
        self.kinds |= dict.fromkeys(("start_time", "end_time"), Kind.TIME)
        self._counts: dict[str, tuple[int, int]] = {}

    def sample(self) -> Cells:
        return NO_CELLS

    def pieces(self) -> Iterator[tuple[int, pa.Table] | None]:
        self._counts.clear()
        self.log.repairs.clear()  # of an earlier pass
        rows = 0
        for flows in self._metered():
            yield None
            for start in range(0, len(flows), _PIECE_FLOWS):
                table = _table(flows[start : start + _PIECE_FLOWS])
                yield rows, table
                rows += table.num_rows
        for kind, (count, first) in self._counts.items():
            self.log.add_many(kind, count, first, "")
        if not rows:
            self._check_readable()

    def _check_readable(self) -> None:
        """Refuse a capture whose packets may hold flows, none of which can be read."""
        unread = [
            f"{kind}: {count:,}"
            for kind, (count, _) in self._counts.items()
            if not any(word in kind for word in ("ARP", "cut short"))
        ]
        if unread:
            cause = f"has no packet that can be read ({'; '.join(unread)})"
            raise InputError(cause, "Capture whole packets with tcpdump -i any", self.name)

    def _metered(self) -> Iterator[list[Flow]]:
        """The flows as they end. An empty list says that work goes on."""
        from hettui.readers.formats import packets, pcap, server_names  # these need the extra

        decoder = packets.Decoder(self._count)
        meter = Meter(self._count)
        names = server_names.ServerNames()
        number = 0
        with self.source.open() as stream:
            try:
                for number, frame in enumerate(pcap.frames(stream), 1):
                    for packet in decoder.decode(number, frame):
                        names.add(packet, meter.add(packet))
                    if not number % _PACKETS_PER_STEP:
                        yield meter.take_ended() if len(meter.ended) >= _PIECE_FLOWS else []
            except pcap.CutShort as record:
                self._count(f"last {record} cut short, left out", number + 1)
            except pcap.Damaged as error:
                cause = f"is damaged at packet {number + 1:,}: {error}"
                fix = "Mend it with pcapfix, or capture it again"
                raise InputError(cause, fix, self.name) from error
        for packet in decoder.finish():
            names.add(packet, meter.add(packet))
        meter.finish()
        yield meter.take_ended()

    def _count(self, kind: str, packet: int) -> None:
        count, first = self._counts.get(kind, (0, packet))
        self._counts[kind] = count + 1, min(first, packet)


def recognise(head: FileStart) -> Capture | None:
    """A reader for a pcap or pcapng file."""
    is_pcapng = head.data.startswith(_PCAPNG_SECTION) and head.data[8:12] in _PCAPNG_BYTE_ORDERS
    if not is_pcapng and not head.data.startswith(_PCAP_MAGICS):
        return None
    if not importlib.util.find_spec("dpkt"):
        raise missing_extra(f"Reading the capture {head.source.name}", "pcap")
    return Capture(head)


def _table(flows: list[Flow]) -> pa.Table:
    columns = zip(*(flow.row() for flow in flows), strict=True)
    return pa.table([pa.array(cells) for cells in columns], names=MeteredFlow._fields)
