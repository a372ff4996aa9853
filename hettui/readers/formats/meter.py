"""A program that prints the flows of a capture, one tab-separated line each. `capture` runs it."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

_PROTOCOLS = {1: "icmp", 6: "tcp", 17: "udp", 58: "icmp"}
_TCP = 6


def state(flow: Any) -> str:
    """The nearest of Zeek's connection states, from the flags that each side sent."""
    if flow.protocol != _TCP:
        return "OTH" if flow.protocol in (1, 58) else "SF" if flow.dst2src_packets else "S0"
    if not flow.src2dst_syn_packets or flow.src2dst_ack_packets == flow.src2dst_packets:
        return "OTH"
    if not flow.dst2src_syn_packets:
        if flow.dst2src_rst_packets:
            return "REJ"
        return "RSTOS0" if flow.src2dst_rst_packets else "SH" if flow.src2dst_fin_packets else "S0"
    if flow.src2dst_fin_packets and flow.dst2src_fin_packets:
        return "SF"
    if flow.bidirectional_rst_packets:
        return "RSTO" if flow.src2dst_rst_packets else "RSTR"
    return "S2" if flow.src2dst_fin_packets else "S3" if flow.dst2src_fin_packets else "S1"


def service(flow: Any) -> str:
    """The application that nDPI found in the payload, or "" where it only guessed."""
    name: str = flow.application_name.partition(".")[0].lower()
    return "" if name == "unknown" or flow.application_is_guessed else name


FIELDS: dict[str, str | Callable[[Any], object]] = {
    "start_time": lambda flow: flow.bidirectional_first_seen_ms / 1000,
    "end_time": lambda flow: flow.bidirectional_last_seen_ms / 1000,
    "duration": lambda flow: flow.bidirectional_duration_ms / 1000,
    "src_ip": "src_ip",
    "src_port": "src_port",
    "dst_ip": "dst_ip",
    "dst_port": "dst_port",
    "proto": lambda flow: _PROTOCOLS.get(flow.protocol, flow.protocol),
    "service": service,
    "state": state,
    "src_bytes": "src2dst_bytes",
    "dst_bytes": "dst2src_bytes",
    "src_packets": "src2dst_packets",
    "dst_packets": "dst2src_packets",
    "syn_packets": "bidirectional_syn_packets",
    "fin_packets": "bidirectional_fin_packets",
    "rst_packets": "bidirectional_rst_packets",
    "psh_packets": "bidirectional_psh_packets",
    "mean_packet_bytes": "bidirectional_mean_ps",
    "mean_packet_gap_ms": "bidirectional_mean_piat_ms",
}


def _end_if_the_meter_dies() -> None:
    """nfstream would wait for it for ever."""
    meters: set[BaseProcess] = set()
    while not any(one.exitcode for one in meters):
        meters.update(multiprocessing.active_children())
        time.sleep(0.02)
    os._exit(1)


def main(path: str) -> None:
    """Print the flows of the capture at `path`."""
    out = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # nfstream prints warnings
    from nfstream import NFStreamer

    threading.Thread(target=_end_if_the_meter_dies, daemon=True).start()
    with out:
        for flow in NFStreamer(path, accounting_mode=1, statistical_analysis=True, n_meters=1):
            cells = (getattr(flow, f) if isinstance(f, str) else f(flow) for f in FIELDS.values())
            print(*cells, sep="\t", file=out)


if __name__ == "__main__":
    main(sys.argv[1])
