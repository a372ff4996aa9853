"""A flow meter as dpkt's own examples would have it: its reader, its layers and a dictionary."""

import dpkt
import pandas as pd


def flows(path):
    """Times, packets and bytes by addresses, ports and protocol. No states, fragments or names."""
    found = {}
    with path.open("rb") as file:
        for time, frame in dpkt.pcap.Reader(file):
            packet = dpkt.ethernet.Ethernet(frame).data
            if not isinstance(packet, dpkt.ip.IP | dpkt.ip6.IP6):
                continue
            one = packet.src, getattr(packet.data, "sport", 0)
            other = packet.dst, getattr(packet.data, "dport", 0)
            key = (packet.p, one, other) if one < other else (packet.p, other, one)
            flow = found.setdefault(key, [time, time, 0, 0])
            flow[1] = time
            flow[2] += 1
            flow[3] += packet.len if packet.v == 4 else packet.plen + 40
    return pd.DataFrame(found.values(), columns=["start", "end", "packets", "bytes"])
