"""Every packet of a capture is in the right flow, or is counted as left out."""

import gzip
import random
import shutil
import struct
import subprocess
import sys
from collections import Counter

import pytest

import hettui
from hettui import InputError
from hettui.readers.formats.meter import ENDED_EARLY
from hettui.readers.formats.packets import NO_PORTS
from tests.readers.packets import (
    ARP,
    CLIENT,
    CLIENT6,
    LINKS,
    SERVER,
    SERVER6,
    block,
    connection,
    datagram,
    ethernet,
    fragments,
    pcap,
    pcapng,
    raw_pcap,
    segment,
    udp_message,
)
from tests.readers.samples import START, repairs

IPV6 = CLIENT6, SERVER6
BACK = {"ends": (SERVER, CLIENT), "ports": (80, 50_000)}
DUAL = connection() + connection(ends=IPV6)
SUMMARY = "src_ip dst_ip dst_port state src_packets dst_packets src_bytes dst_bytes"
DUAL_FLOWS = [[CLIENT, SERVER, 80, "SF", 4, 3, 360, 1020], [*IPV6, 80, "SF", 4, 3, 440, 1080]]


def rows(flows, names=SUMMARY):
    return flows.frame()[names.split()].to_numpy().tolist()


def packets_accounted_for(flows):
    left_out = [r for r in flows.origin.repairs if "packet" in r.kind and "left out" in r.kind]
    return sum(map(sum, rows(flows, "src_packets dst_packets"))) + sum(r.count for r in left_out)


def every_link():
    """A pcapng file with an interface for each link layer, and their connections interleaved."""
    clocks = [(3, 0), (6, 0), (9, 0), (128 + 10, 0), (6, 1_000)]
    interfaces = [
        (link, [0, 128, 65_535][number % 3], *clocks[number % 5])
        for number, (link, _) in enumerate(LINKS.values())
    ]
    frames = [
        (number, number + step / 8, framed(packet))
        for number, (_, framed) in enumerate(LINKS.values())
        for ends in [(CLIENT, SERVER), IPV6]
        for step, packet in enumerate(connection(ends=ends, ports=(50_000 + number, 80)))
    ]
    return interfaces, sorted(frames, key=lambda frame: frame[1] % 1)


@pytest.mark.parametrize("order", "<>")
def test_each_interface_has_its_own_link_layer_snapshot_length_and_clock(load, order):
    flows = load(pcapng(*every_link(), order))
    assert rows(flows) == DUAL_FLOWS * len(LINKS)
    assert rows(flows, "start_time duration")[::2] == [[START + n, 0.75] for n in range(len(LINKS))]
    assert not flows.origin.repairs


def test_a_new_section_has_new_interfaces(load):
    first = pcapng([(1, 0, 6, 0)], [(0, 0, ethernet(packet)) for packet in DUAL[:7]])
    second = pcapng([(101, 0, 9, 0)], [(0, 1, packet) for packet in DUAL[7:-1]], ">")
    simple = block(3, struct.pack(">I", len(DUAL[-1])) + DUAL[-1], ">")
    assert rows(load(first + block(5, bytes(12)) + second + simple)) == DUAL_FLOWS


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("nano", [False, True])
def test_each_kind_of_pcap_file(load, order, nano):
    flows = load(gzip.compress(raw_pcap(DUAL, order=order, nano=nano)))
    assert rows(flows) == DUAL_FLOWS
    assert rows(flows, "start_time duration") == [[START, 0.006], [START + 0.007, 0.006]]


@pytest.mark.parametrize("snap", [54, 60, 128])
def test_cut_packets_count_whole(load, snap):
    assert rows(load(raw_pcap(DUAL, snap=snap))) == DUAL_FLOWS


def test_what_is_in_no_flow_is_counted_with_its_reason(load):
    whole = ethernet(segment("S"))
    frames = [(0, 0, ARP), (0, 0, whole), (0, 0, ARP), (0, 0, whole[:12] + b"\x88\xcc" + bytes(40))]
    frames += [(0, 0, whole[:20]), (1, 0, whole), (2, 0, whole), (0, 0, whole[:36])]
    flows = load(pcapng([(1, 0, 6, 0), (1, 24, 6, 0), (189, 0, 6, 0)], frames))
    assert rows(flows, "dst_port src_packets") == [[80, 1], [0, 1]]
    assert {kind: place for (kind, _), place in repairs(flows).items()} == {
        "ARP packet, left out": (2, 1),
        "packet that is neither IP nor ARP, left out": (1, 4),
        "malformed packet, left out": (1, 5),
        "packet cut before its addresses, left out": (1, 6),
        "packet of the unknown link type 189, left out": (1, 7),
        NO_PORTS: (1, 8),
    }


def test_a_capture_with_no_flows_says_why(load):
    with pytest.raises(InputError, match="unknown link type 189, left out: 14"):
        load(pcap(DUAL, link=189))


@pytest.mark.parametrize("ends", [(CLIENT, SERVER), IPV6])
def test_fragments_join_their_flow_in_any_order(load, ends):
    first = fragments(udp_message(bytes(4000)), 1480, ends)
    second = fragments(udp_message(bytes(2000), (50_000, 123)), 1480, ends, number=2)
    for seed in range(4):
        packets = random.Random(seed).sample(first + second, 5)
        flows = load(raw_pcap(packets))
        expected = [[53, 3, len(b"".join(first))], [123, 2, len(b"".join(second))]]
        assert sorted(rows(flows, "dst_port src_packets src_bytes")) == expected
        assert not flows.origin.repairs


def test_a_tcp_header_in_tiny_fragments_is_read(load):
    packets = [*fragments(segment("S")[20:], 8, protocol=6), segment("RA", ack=1, **BACK)]
    assert rows(load(raw_pcap(packets)), "dst_port state syn_packets") == [[80, "REJ", 1]]


def test_fragments_without_their_first_are_a_flow_without_ports(load):
    flows = load(raw_pcap(fragments(udp_message(bytes(4000)), 1480)[1:]))
    assert rows(flows, "dst_port src_packets") == [[0, 2]]
    assert repairs(flows) == {(NO_PORTS, ""): (2, 1)}


def test_ipv6_options_and_tunnels_are_looked_through(load):
    options = datagram(*IPV6, 0, bytes([17, 0, 1, 4, 0, 0, 0, 0]) + udp_message(b"?"))
    tunnel = datagram(CLIENT, SERVER, 41, segment("S", ends=IPV6))
    expected = [[CLIENT6, "udp", 53, 57], [CLIENT6, "tcp", 80, 60]]
    assert rows(load(raw_pcap([options, tunnel])), "src_ip proto dst_port src_bytes") == expected


SYN = segment("S", seq=100)
SYN_ACK = segment("SA", seq=7, ack=101, **BACK)
REFUSAL = segment("RA", ack=101, **BACK)


@pytest.mark.parametrize(
    ("packets", "gap", "states"),
    [
        (connection() + connection(seq=900), 0.001, "SF SF"),
        (connection() * 2, 0.001, "SF SF"),
        (connection()[:4] + connection(seq=900), 0.001, "S1 SF"),
        ([SYN, *connection()], 1, "SF"),
        ([SYN, SYN, SYN], 1, "S0"),
        ([SYN, segment("S", seq=900)], 1, "S0 S0"),
        ([SYN, REFUSAL] * 3, 0.25, "REJ"),
        ([SYN, REFUSAL] * 2, 5, "REJ REJ"),
        ([SYN, SYN_ACK, segment("R")], 1, "RSTO"),
        ([SYN, segment("R")], 1, "RSTOS0"),
        ([SYN_ACK, SYN, *connection()[2:]], 0, "SF"),
        (connection()[4:], 1, "OTH"),
        ([*connection()[:3], *[segment("A")] * 3], 100, "S1"),
        ([datagram(CLIENT, SERVER, 17, udp_message(b"?"))] * 2, 121, "S0 S0"),
    ],
)
def test_where_one_connection_ends_and_the_next_begins(load, packets, gap, states):
    flows = load(raw_pcap(packets, times=[gap * n for n in range(len(packets))]))
    assert rows(flows, "src_ip state") == [[CLIENT, state] for state in states.split()]


def test_an_open_connection_may_be_idle_for_two_hours(load):
    flows = load(raw_pcap(connection(), times=[0, 0, 0, 7200, 7200, 14_400, 14_400]))
    assert rows(flows, "state duration") == [["SF", 14_400]]


def test_a_flood_ends_its_own_flows_first(load, monkeypatch):
    monkeypatch.setattr("hettui.readers.formats.meter.MOST_OPEN_FLOWS", 8)
    monkeypatch.setattr("hettui.readers.formats.capture._PIECE_FLOWS", 3)
    monkeypatch.setattr("hettui.readers.formats.capture._PACKETS_PER_STEP", 5)
    flood = [segment("S", ports=(port, 22)) for port in range(1, 31)]
    flows = load(raw_pcap(connection()[:4] + flood + connection()[4:]))
    assert rows(flows)[0] == DUAL_FLOWS[0]
    assert (len(flows), repairs(flows)[ENDED_EARLY, ""]) == (31, (24, 5))


def test_a_service_is_named_by_its_data_or_else_its_port(load):
    packets = connection(b"SSH-2.0-x\r\n") + connection(b"USER x\r\n", ports=(1, 21))
    packets += [*connection(ports=(2, 443)), segment("S", ports=(3, 21))]
    services = load(raw_pcap(packets)).frame()["service"].fillna("")
    assert services.tolist() == ["ssh", "ftp_control", "", ""]


FILES = {"pcap": raw_pcap(DUAL), "pcapng": pcapng([(101, 0, 6, 0)], [(0, 0, p) for p in DUAL])}


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize("cut", [1, 70])
def test_a_cut_file_keeps_its_whole_packets(load, format, cut):
    flows = load(FILES[format][:-cut])
    assert packets_accounted_for(flows) == 14
    assert repairs(flows) == {("last packet cut short, left out", ""): (1, 14)}


@pytest.mark.parametrize("format", FILES)
def test_damage_is_refused_with_its_place(load, format):
    with pytest.raises(InputError, match=r"damaged at packet 15: a .* claims"):
        load(FILES[format] + b"\xff" * 64)


def test_mangled_packets_are_all_accounted_for(load):
    chance = random.Random(0)
    interfaces, frames = every_link()
    frames += [(0, 0, ethernet(p)) for p in fragments(udp_message(bytes(900)), 8, IPV6)]
    mangled = []
    for interface, time, frame in frames * 20:
        data = bytearray(frame[: chance.choice([None, chance.randrange(100)])])
        for _ in range(3 if data else 0):
            data[chance.randrange(min(len(data), 80))] = chance.randrange(256)
        mangled.append((interface, time, bytes(data)))
    assert packets_accounted_for(load(pcapng(interfaces, mangled))) == len(mangled)


def test_a_missing_extra_names_its_install_command(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "dpkt", None)
    with pytest.raises(InputError, match=r"pip install .\.\[pcap\]"):
        load(FILES["pcap"])


def check_against_tshark(path):
    """Compare all packets, the TCP connections, and what each address sent to each other."""
    if not shutil.which("tshark"):
        pytest.skip("needs tshark")
    fields = ["ip.src", "ip.dst", "ip.len", "ipv6.src", "ipv6.dst", "ipv6.plen", "tcp.stream"]
    words = ["tshark", "-nr", path, "-Tfields", "-Eoccurrence=f", *(f"-e{f}" for f in fields)]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    theirs = Counter()
    streams = set()
    for line in lines:
        source, destination, size, source6, destination6, size6, stream = line.split("\t")
        streams.add(stream)
        if size or size6:
            ends = source or source6, destination or destination6
            theirs.update({(*ends, "packets"): 1, (*ends, "bytes"): int(size or int(size6) + 40)})
    flows = hettui.load(path, no_cache=True)
    ours = Counter()
    for unit in "packets", "bytes":
        for one, other, sent, received in rows(flows, f"src_ip dst_ip src_{unit} dst_{unit}"):
            ours[one, other, unit] += sent
            ours[other, one, unit] += received
    assert ours == theirs
    assert packets_accounted_for(flows) == len(lines)
    assert rows(flows, "proto").count(["tcp"]) == len(streams - {""})


def test_every_link_layer_agrees_with_tshark(write):
    check_against_tshark(write(pcapng(*every_link()), "links.pcapng"))


@pytest.mark.parametrize(
    "name",
    [
        "cases/hidden_scan.pcapng",
        "cases/fragments.pcap",
        "data/hunts/https_beacon.pcap",
        "data/pcap/lgog_networking_commands.pcapng",
    ],
)
def test_totals_agree_with_tshark(shared, name):
    check_against_tshark(shared / name)


def test_a_port_reused_with_the_same_sequence_numbers_gives_each_connection(shared):
    assert rows(hettui.load(shared / "cases/port_reuse.pcap"), "state") == [["SF"]] * 30


def test_a_scan_on_a_second_interface_is_the_first_incident(shared):
    top = hettui.detect(shared / "cases/hidden_scan.pcapng").shown[0]
    assert (top.source, top.destination) == ("192.168.1.10", "192.168.1.25")
