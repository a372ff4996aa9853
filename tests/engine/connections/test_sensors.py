"""The same captures through our own reader, Argus and nfdump."""

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.features.connections.table import connections_of
from hettui.engine.features.portable.derive import portable
from tests.engine.connections.described import ENDS, by_role, verdicts
from tests.engine.connections.sensors import through_argus, through_nfdump

CAPTURES = ["evilfingers_nmap_syn_scan", "zeek_ftp-bruteforce", "zeek_wikipedia"]
BYTES = ["source_bytes", "destination_bytes", "mean_payload"]
PADDING = 6  # Ethernet pads a bare TCP packet, and Argus counts that


def table_of(flows):
    """The verdict and portable features of each TCP and UDP connection, by its ends."""
    connections = connections_of(flows)
    derived = portable(flows)
    of_rows = connections.for_rows(np.arange(len(connections.flows)))
    table = derived.frame(columns=derived.features).groupby(of_rows).first()
    table["verdict"] = verdicts(connections.flows)
    ends = by_role(connections.flows, [*ENDS[1:], "protocol"])
    is_kept = ends.pop("protocol").isin(["tcp", "udp", 6, 17])  # Argus also reports ARP
    ends = ends[is_kept].astype({"source_port": float, "destination_port": float})
    return table[is_kept].set_index(pd.MultiIndex.from_frame(ends)).sort_index()


@pytest.mark.parametrize("sensor", [through_argus, through_nfdump])
@pytest.mark.parametrize("name", CAPTURES)
def test_every_sensor_tells_the_same_story(shared, tmp_path, name, sensor):
    capture = shared / f"data/pcap/{name}.pcap"
    own = hettui.load(capture)
    other = sensor(capture, tmp_path)

    assert stories(other) == stories(own)
    assert len(stories(own)) == ("wikipedia" not in name)
    ours = table_of(own)
    theirs = table_of(other)
    assert theirs.index.equals(ours.index)
    assert theirs.pop("verdict").tolist() == ours.pop("verdict").tolist()
    assert set(ours) - set(theirs) <= {"unusual_flags"}
    gaps = (ours - theirs).abs().dropna(axis=1, how="all")
    packets = ours[["source_packets", "destination_packets"]].max(axis=1)
    assert gaps[BYTES].le(PADDING * packets, axis=0).all(axis=None)
    assert gaps["duration"].max() < 0.002
    assert not gaps[["source_packets", "destination_packets", "is_rejected"]].any(axis=None)
    # Flows of one millisecond come in any order, and ARP takes places in the windows.
    windows = gaps.filter(regex="_2s|_last100").columns
    assert (gaps[windows].mean() <= 0.05 * ours[windows].abs().max().clip(lower=1)).all()


def stories(flows):
    return [
        (one.behaviour, one.severity, one.name, one.flows) for one in hettui.detect(flows).shown
    ]
