"""A capture's flows get the names that they asked for, as context."""

import random
import shutil
import ssl
import struct
import subprocess
from contextlib import suppress
from ipaddress import ip_address

import pytest
from dpkt import dns

import hettui
from hettui.flows.columns import Role
from tests.readers.packets import (
    CLIENT,
    CLIENT6,
    SERVER,
    SERVER6,
    connection,
    datagram,
    raw_pcap,
    segment,
    udp_message,
)

RESOLVER = "10.0.0.53"
OTHER = "10.0.0.9"
RRSIG = 46


def client_hello(name):
    """What OpenSSL sends first."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    sent = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname=name).do_handshake()
    return sent.read()


def record(data):
    return struct.pack("!BHH", 22, 0x301, len(data)) + data


def response(name, *addresses):
    """An answer that goes through an alias, and is signed."""
    records = [dns.DNS.RR(name=name, type=dns.DNS_CNAME, cname="cdn.example")]
    records.append(dns.DNS.RR(name=name, type=RRSIG, rdata=bytes(20)))
    for address in addresses:
        kind = dns.DNS_AAAA if ":" in address else dns.DNS_A
        records.append(dns.DNS.RR(name="cdn.example", type=kind, rdata=ip_address(address).packed))
    return bytes(dns.DNS(op=dns.DNS_QR, qd=[dns.DNS.Q(name=name)], an=records))


def answer(name, *addresses, client=CLIENT):
    return datagram(RESOLVER, client, 17, udp_message(response(name, *addresses), (53, 40_000)))


def get(host):
    return b"GET / HTTP/1.1\r\nAccept: */*\r\nHost: %s\r\n\r\n" % host


@pytest.fixture
def domains(load):
    def of(packets, **options):
        frame = load(raw_pcap(packets, **options)).frame()
        return frame["domain"].fillna("")[frame["src_ip"] != RESOLVER].tolist()

    return of


HELLO = client_hello("WWW.Example.org")
NAME = "www.example.org"
REQUESTS = {
    "TLS": ([HELLO], NAME),
    "TLS in segments": ([HELLO[:50], HELLO[50:170], HELLO[170:]], NAME),
    "TLS in records": ([record(HELLO[5:100]) + record(HELLO[100:])], NAME),
    "STARTTLS": ([b"EHLO client\r\n", b"STARTTLS\r\n", HELLO], NAME),
    "TLS with no name": ([client_hello(None)], ""),
    "HTTP": ([get(b"WWW.example.org.:8080"), get(b"later.example")], NAME),
    "HTTP in segments": ([get(NAME.encode())[:40], get(NAME.encode())[40:]], NAME),
    "HTTP with a body": (
        [b"POST / HTTP/1.0\nhost:a.org\nContent-Length: 99\n\nHost: b\n"],
        "a.org",
    ),
    "CONNECT": ([b"CONNECT a.org:443 HTTP/1.0\r\n\r\n", HELLO], "a.org"),
    "a proxy": ([b"GET http://me@a.org/b HTTP/1.1\r\nHost: proxy\r\n\r\n"], "a.org"),
    "a URL in the path": ([b"GET //b.org/ HTTP/1.1\r\nHost: a.org\r\n\r\n"], "a.org"),
    "two hosts": ([get(b"a.org\r\nHost: b.org")], "a.org"),
    "IPv4": ([get(b"10.0.0.2:80")], ""),
    "IPv6": ([get(b"[2001:db8::2]:80")], ""),
    "an escape code": ([get(b"a\x1bc.org")], ""),
    "FTP": ([b"USER a.org\r\nHost: a.org\r\n\r\n"], ""),
}


@pytest.mark.parametrize("kind", REQUESTS)
def test_the_name_in_a_request(domains, kind):
    requests, name = REQUESTS[kind]
    assert domains(connection(*requests)) == [name]


def test_segments_may_be_repeated_out_of_order_and_wrap_around(domains):
    packets = connection(HELLO[:50], HELLO[50:170], HELLO[170:], seq=2**32 - 60)
    assert domains([packets[n] for n in (0, 1, 2, 5, 3, 3, 4, 6)]) == [NAME]


@pytest.mark.parametrize("sent", [HELLO, get(NAME.encode())], ids=["TLS", "HTTP"])
def test_a_cut_request_gives_the_whole_name_or_none(load, sent):
    end = 40 + sent.lower().index(NAME.encode()) + len(NAME)
    packets = [segment("PA", sent, ports=(port, 80)) for port in range(40, 40 + len(sent))]
    files = [raw_pcap([packet], snap=snap) for snap, packet in enumerate(packets, 40)]
    cut = raw_pcap([]) + b"".join(file[24:] for file in files)
    found = load(cut).frame()["domain"].fillna("").tolist()
    assert set(found[: end - 40]) == {""}
    assert set(found[end - 38 :]) == {NAME}


def test_an_address_has_the_name_that_was_last_resolved_to_it(domains):
    packets = [
        segment("S", ports=(1, 22)),
        answer("First.example", "10.0.0.7", SERVER, SERVER6),
        segment("S", ports=(2, 22)),
        segment("S", ends=(CLIENT6, SERVER6)),
        answer("others.example", SERVER, client=OTHER),
        segment("S", ports=(3, 22)),
        segment("S", ends=(OTHER, SERVER)),
        answer("second.example", SERVER),
        segment("A", ports=(2, 22)),
        segment("S", ports=(4, 22)),
        *connection(HELLO),
        segment("S", ends=(SERVER, CLIENT)),
    ]
    first = "first.example"
    expected = ["", first, first, first, "others.example", "second.example", NAME, ""]
    assert domains(packets) == expected


def test_an_answer_that_came_later_names_nothing(domains):
    assert domains([answer(NAME, SERVER), segment("S")], times=[5, 1]) == [""]


def test_a_connection_caught_midway_has_its_servers_name(domains):
    assert domains([answer(NAME, SERVER), *connection()[4:]]) == [NAME]


def test_a_lookup_has_its_question_over_udp_and_tcp(domains):
    query = bytes(dns.DNS(qd=[dns.DNS.Q(name="gone.example")]))
    message = response(NAME, SERVER)
    packets = [
        datagram(CLIENT, RESOLVER, 17, udp_message(query)),
        segment("S", ends=(CLIENT, RESOLVER), ports=(1, 53)),
        segment("PA", len(message).to_bytes(2) + message, (RESOLVER, CLIENT), (53, 1)),
        segment("S"),
    ]
    assert domains(packets) == ["gone.example", NAME, NAME]


def test_the_oldest_answers_are_forgotten(domains, monkeypatch):
    monkeypatch.setattr("hettui.readers.formats.server_names.MOST_ANSWERS", 2)
    packets = [answer("a.org", OTHER), answer(NAME, SERVER), segment("S", ends=(CLIENT, OTHER))]
    assert domains([*packets, segment("S")]) == ["", NAME]


def test_mangled_messages_lose_no_flow(domains):
    chance = random.Random(0)
    packets = []
    for port in range(1000, 2500):
        data = bytearray(chance.choice([HELLO, get(b"[::1]:80"), b"  " + response(NAME, SERVER)]))
        for _ in range(3):
            data[chance.randrange(min(len(data), 200))] = chance.choice(b"\0\x01\xc0\xff[: \n")
        packets.append(segment("PA", bytes(data), ports=(53, port)))
    assert len(domains(packets)) == len(packets)


@pytest.mark.parametrize("sent", [HELLO, b"?"], ids=["a name", "none"])
def test_the_domain_is_context_and_no_feature(load, sent):
    flows = load(raw_pcap(connection(sent)))
    assert flows.with_role(Role.DOMAIN).name == "domain"
    assert "domain" not in flows.features


@pytest.mark.skipif(not shutil.which("tshark"), reason="needs tshark")
@pytest.mark.parametrize("name", ["hunts/https_beacon.pcap", "pcap/zeek_wikipedia.pcap"])
def test_real_names_agree_with_tshark(shared, name):
    path = shared / "data" / name
    fields = ["tcp.srcport", "tls.handshake.extensions_server_name", "http.host"]
    words = ["tshark", "-nr", path, "-Tfields", *(f"-e{field}" for field in fields)]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    theirs = {(int(line[0]), line[1]) for line in map(str.split, lines) if len(line) == 2}
    frame = hettui.load(path).frame().query("proto == 'tcp' and domain.notna()")
    assert theirs
    assert set(zip(frame["src_port"], frame["domain"], strict=True)) == theirs
