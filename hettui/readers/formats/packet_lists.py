"""Lists of packets, which look like tables of flows. Read as such, one connection is a flood."""

import re

from hettui.readers.formats.reader import FileStart, NotFlows, Reader
from hettui.readers.profiles.profile import key, keys
from hettui.readers.values.cells import as_strings

_OF_A_PACKET = re.compile(
    r"^length$|(frame|ip|packet|pkt)(len|length|size)$|frame(number|time\w*)$|tcpseq\w*$"
)
_OF_A_FLOW = re.compile(r"^dur|duration|packets|pkts|pktcount|packetcount|bytes")
ENDPOINT = re.compile(r"src|source|dst|dest|port$|^[sd](addr|ip)")
"""Found in the `key` of a column that holds an address or a port."""
_LABEL = re.compile(r"label|attack|class$|category|target|malicious|anomal")
_WIRESHARK = keys(["Time", "Source", "Destination", "Protocol", "Info"])
_PRINTED = re.compile(
    r"[\d:. -]{8,30} (\S+ +\S+ +)?IP6? (\S+ > \S+:|\(tos )"  # tcpdump
    r"| *\d+ +[\d:. -]{8,30} \S+ +→ +\S+ "  # tshark
)
_TRIAL_ROWS = 2_000
_TRIAL_LINES = 20
_REPEATS = 0.1


def refuse_text(head: FileStart) -> None:
    """Refuse what tcpdump and tshark print."""
    lines = head.lines[:_TRIAL_LINES]
    if 3 * sum(bool(_PRINTED.match(line)) for line in lines) > len(lines):
        raise _refusal(head.source.name)


def refuse_table(reader: Reader) -> None:
    """Refuse a table of packets in which a connection has several rows.

    One with labels is a dataset, whose rows are the unit that was published. It gets a note.
    """
    names = keys(reader.names)
    has_packets = any(map(_OF_A_PACKET.search, names)) and not any(map(_OF_A_FLOW.search, names))
    if not (names >= _WIRESHARK or (has_packets and _repeats_endpoints(reader))):
        return
    if not any(map(_LABEL.search, names)):
        raise _refusal(reader.name)
    reader.log.add("rows are packets, each taken as a flow", [1])


def _repeats_endpoints(reader: Reader) -> bool:
    columns = reader.sample().columns
    ends = [cells[:_TRIAL_ROWS] for name, cells in columns.items() if ENDPOINT.search(key(name))]
    rows = list(zip(*(as_strings(cells).to_pylist() for cells in ends), strict=True))
    connections = set(map(frozenset, rows))  # a reply has the same cells in another order
    return len(ends) > 1 and len(connections) < (1 - _REPEATS) * len(rows)


def _refusal(file: str) -> NotFlows:
    fix = "Open the capture itself (pcap or pcapng), whose packets hettui groups into flows"
    return NotFlows("has a row for each packet, not for each flow", fix, file)
