"""Invented connections whose truth is known, and the rows that each kind of sensor would write."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

START = 1_700_000_000
SERVICES = (22, 80, 443, 8080)


@dataclass
class Connection:
    client: str
    client_port: int
    server: str
    server_port: int
    protocol: str
    outcome: str
    start: float
    stretches: int
    """How often an exporter writes it, once for each 30 s."""

    def sent(self, stretch):
        """The client's packets and bytes in a stretch, then the server's."""
        if self.outcome == "answered":
            return (9 + stretch, 900 + stretch), (7 + stretch, 5000 + stretch)
        return (1, 44), ((1, 40) if self.outcome == "rejected" else (0, 0))

    def seconds(self, stretch):
        return 0.0 if self.outcome != "answered" else 2.0 if stretch == self.stretches - 1 else 29.0

    def flags(self, stretch):
        if self.protocol == "udp":
            return "", ""
        if self.outcome != "answered":
            return "S", "RA"
        both = "PA" + "S" * (stretch == 0) + "F" * (stretch == self.stretches - 1)
        return both, both


def random_connections(seed, count, ports=10_000):
    """With few `ports`, the same two ends meet again, though never while they are connected."""
    random = np.random.default_rng(seed)
    connections = []
    free_at = {}
    now = START
    for number in range(count):
        now += int(random.choice([0, 1, 20]))
        protocol = str(random.choice(["tcp", "tcp", "udp"]))
        outcomes = ["answered", "unanswered", *["rejected"] * (protocol == "tcp")]
        outcome = str(random.choice(outcomes)) if number else "answered"
        ends = (
            f"10.0.0.{random.integers(1, 4)}",
            40_000 + int(random.integers(ports)),
            f"10.0.0.{random.integers(4, 6)}",
            int(random.choice(SERVICES)),
            protocol,
        )
        stretches = int(random.choice([1, 1, 2, 6])) if outcome == "answered" else 1
        start = max(now, free_at.get(ends[:4], 0))
        free_at[ends[:4]] = start + 30 * stretches + 61
        connections.append(Connection(*ends, outcome, start, stretches))
    return connections


def truth(connections):
    """What `described` should give."""
    lines = []
    for one in connections:
        counts = np.sum([one.sent(stretch) for stretch in range(one.stretches)], axis=0)
        seconds = 30 * (one.stretches - 1) + one.seconds(one.stretches - 1)
        ends = one.client, one.client_port, one.server, one.server_port
        lines.append((one.start, *ends, seconds, *counts.ravel().tolist(), one.outcome))
    return sorted(lines)


def netflow(connections, flags=True):
    """A row for each direction and stretch, written when it ends."""
    rows = []
    for one in connections:
        ends = (one.client, one.client_port), (one.server, one.server_port)
        for stretch in range(one.stretches):
            for side in (1, 0):
                packets, size = one.sent(stretch)[side]
                letters = "".join(f if f in one.flags(stretch)[side] else "." for f in "CEUAPRSF")
                when = one.start + 30 * stretch, one.seconds(stretch)
                row = (*when, one.protocol, *ends[side], *ends[1 - side], packets, size, letters)
                rows += [row] * (packets > 0)
    names = [
        "time",
        "duration",
        "proto",
        "src_ip",
        "src_port",
        "dst_ip",
        "dst_port",
        "packets",
        "bytes",
        "tcp_flags",
    ]
    return _as_written(pd.DataFrame(rows, columns=names).iloc[:, : None if flags else -1])


def argus(connections):
    """A row for each stretch, with both directions and the state so far."""
    rows = []
    for one in connections:
        for stretch in range(one.stretches):
            (packets, size), (back, size_back) = one.sent(stretch)
            is_last = stretch == one.stretches - 1
            state = {"answered": "FIN" if is_last else "CON", "rejected": "RST"}.get(one.outcome)
            if one.protocol == "udp":
                state = state and "CON"
            arrow = "<->" if one.protocol == "udp" and back else "->"
            when = one.start + 30 * stretch, one.seconds(stretch)
            ends = one.client, one.client_port, arrow, one.server, one.server_port
            counts = packets, back, size, size_back
            rows.append((*when, one.protocol, *ends, state or "REQ", *counts))
    names = ["StartTime", "Dur", "Proto", "SrcAddr", "Sport", "Dir", "DstAddr", "Dport", "State"]
    counts = ["SrcPkts", "DstPkts", "SrcBytes", "DstBytes"]
    return _as_written(pd.DataFrame(rows, columns=names + counts))


def _as_written(rows):
    ends = rows.iloc[:, 0] + rows.iloc[:, 1]
    return rows.iloc[np.argsort(ends, kind="stable")].reset_index(drop=True)


SENSORS = {
    "netflow": netflow,
    "netflow without flags": lambda connections: netflow(connections, flags=False),
    "argus": argus,
}
