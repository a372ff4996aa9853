"""A first read of a capture, cache written, against a plain dpkt loop and tshark's conversations.

Each input repeats a real capture, every copy later than the last and with other IPv4 addresses.
"""

import shutil
from itertools import count, islice

import dpkt

import hettui
from tests.benchmarks.harness import WORK, best_of, clear_dataset_cache, compare, whole_command
from tests.benchmarks.peers import captures
from tests.real_data import SHARED

CAPTURES = {
    "HTTPS": "data/hunts/https_beacon.pcap",
    "browsing": "data/pcap/zeek_wikipedia.pcap",
    "a SYN scan": "data/pcap/evilfingers_nmap_syn_scan.pcap",
}


def copies(records):
    span = records[-1][0] - records[0][0]
    for copy in count():
        network = copy.to_bytes(2)
        for time, frame in records:
            if frame[12:14] == b"\x08\x00":
                frame = frame[:26] + network + frame[28:30] + network + frame[32:]
            yield time + copy * span, frame


def repeated(name, packets):
    path = WORK / f"{packets}-{(SHARED / name).name}"
    if not path.exists():
        with (SHARED / name).open("rb") as real, path.with_suffix(".part").open("wb") as file:
            records = list(dpkt.pcap.Reader(real))
            dpkt.pcap.Writer(file, 65_535).writepkts(islice(copies(records), packets))
        path.with_suffix(".part").rename(path)
    return path


def first_read(path):
    clear_dataset_cache()
    return hettui.load(path)


def measure(what, path):
    ours = best_of(3, lambda: first_read(path))
    compare(what, ours, "a dpkt loop", best_of(3, lambda: captures.flows(path)), "no states, names")
    if shutil.which("tshark"):
        theirs = whole_command("tshark", "-qnr", path, "-zconv,tcp", "-zconv,udp", runs=3)
        compare(what, ours, "tshark -z conv", theirs.seconds, "with its start")


def run(packets=500_000):
    for kind, name in CAPTURES.items():
        measure(f"Read {packets:,} packets of {kind}", repeated(name, packets))
