import pandas as pd
import pytest

import hettui
from hettui.engine.features.connections import flags as tcp
from hettui.engine.features.connections.outcomes import (
    ACKNOWLEDGED,
    HALF_OPEN,
    REJECTED,
    SYN_ERROR,
    UNUSUAL,
    of_letters,
)
from hettui.engine.features.connections.table import connections_of
from hettui.engine.features.portable.derive import portable
from tests.engine.connections.described import verdicts


@pytest.mark.parametrize(
    ("flags", "bits"),
    [
        ("S_", SYN_ERROR | HALF_OPEN),
        ("S_RA", REJECTED | ACKNOWLEDGED),
        ("SR_SA", ACKNOWLEDGED),
        ("SPA_SPA", HALF_OPEN | ACKNOWLEDGED),
        ("FSPA_FSPA", ACKNOWLEDGED),
        ("FPU_RA", UNUSUAL | ACKNOWLEDGED),
        ("......S.", SYN_ERROR | HALF_OPEN),
        ("...A.R..", REJECTED | ACKNOWLEDGED),
        ("...AP.SF", ACKNOWLEDGED),
        ("........", UNUSUAL),
    ],
)
def test_flags_as_letters(flags, bits):
    assert of_letters(flags) == bits


@pytest.mark.parametrize(
    ("byte", "letters"), [(0x02, "S"), (0x16, "SRA"), (0x1B, "FSPA"), (0x29, "FPU"), (0xC2, "S")]
)
def test_the_header_byte_means_what_its_letters_do(byte, letters):
    assert tcp.of_header(byte) == tcp.of_letters(letters)


def log_of(**columns):
    count = len(next(iter(columns.values())))
    ends = {"src_ip": "10.0.0.1", "src_port": range(40_000, 40_000 + count), "dst_ip": "10.0.0.2"}
    rows = {"time": 1_700_000_000, **ends, "dst_port": 80, "proto": "tcp", **columns}
    return hettui.load(pd.DataFrame(rows))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {"state": ["SF", "S0", "REJ", "OTH", "RSTOS0"]},
            ["answered", "unanswered", "rejected", "unknown", "unanswered"],
        ),
        (
            {"state": ["SF", "REJ", "S0"], "src_bytes": 0, "dst_bytes": 0},
            ["answered", "rejected", "unanswered"],
        ),
        (
            {"dst_pkts": [9, 0, 1, None], "src_pkts": 2},
            ["answered", "unanswered", "half a handshake", "unknown"],
        ),
        (
            {"tcp_flags": [0x1B, 0x16, 0x02, 0], "src_pkts": 2, "dst_pkts": [9, 2, 0, 2]},
            ["answered", "rejected", "unanswered", "unknown"],
        ),
        ({"tcp_flags": [0, 0], "src_pkts": 2, "dst_pkts": [9, 0]}, ["answered", "unanswered"]),
        ({"state": ["S0"], "dir": "->", "src_pkts": 15, "dst_pkts": 16}, ["half a handshake"]),
        ({"bytes": [60, 9000]}, ["unknown", "unknown"]),
        ({"action": ["allow", "Deny", "DROP"]}, ["unknown", "unanswered", "unanswered"]),
        ({"verdict": ["FORWARDED", "DROPPED"]}, ["unknown", "unanswered"]),
        (
            {"flags": ["ACK PSH SYN FIN", "SYN,RST,ACK", "SYN"], "spkts": 2, "dpkts": [9, 2, 0]},
            ["answered", "rejected", "unanswered"],
        ),
    ],
)
def test_each_sensors_way_of_telling(columns, expected):
    assert verdicts(connections_of(log_of(**columns)).flows) == expected


def test_flags_that_were_not_followed_leave_portable_features_missing():
    flows = portable(log_of(tcp_flags=[0x16, 0], src_pkts=2, dst_pkts=2))
    told = flows.frame(columns=["is_rejected", "unusual_flags", "is_unanswered"])
    assert told.fillna(-1).to_numpy().tolist() == [[1, 0, 0], [-1, -1, 0]]


def test_suricatas_00_is_unknown(shared):
    flows = hettui.load(shared / "data/flows/suricata_eve.json")
    is_unknown = pd.Series(verdicts(flows)) == "unknown"
    name = next(column.name for column in flows.columns if column.name.endswith("tcp_flags"))
    assert set(flows.frame(columns=[name])[name][is_unknown.to_numpy()]) == {"00"}


def test_one_chance_pair_does_not_make_the_rest_of_a_firewalls_log_unanswered():
    flows = log_of(
        src_ip=["10.0.0.2", *["10.0.0.1"] * 9],
        dst_ip=["10.0.0.1", *["10.0.0.2"] * 9],
        src_port=[80, *range(40_000, 40_009)],
        dst_port=[40_000, *[80] * 9],
        bytes=5000,
    )
    assert verdicts(connections_of(flows).flows) == ["answered", *["unknown"] * 8]
