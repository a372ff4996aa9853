"""Layouts that are no plain table: key=value, W3C, nfdump's and ra's text, and kinds of eve."""

import json
import os
import random

import pytest

import hettui
from hettui import InputError
from hettui.flows.columns import Role
from hettui.readers.formats.pairs import find_pairs
from hettui.readers.io.text import Lines
from hettui.readers.live.log import LiveLog
from tests.readers import samples
from tests.readers.samples import START, json_lines, repairs

NOT_A_FLOW = ("record that is not a flow, left out", "")
UFW = (
    "{} gate kernel: [ 81.5] [UFW BLOCK] IN=eth0 OUT= MAC=00:11:22:33:44:55:08:00 SRC=192.0.2.1"
    " DST=192.0.2.2 LEN=60 ID=5 DF {} \n"
)
NFDUMP = """\
Date first seen             Duration     Proto      Src IP Addr:Port          Dst IP Addr:Port \
    Flags Tos  Packets    Bytes Flows
2024-03-14 08:00:00.500     00:01:02.250 TCP        192.0.2.1:40000 ->     192.0.2.2:443   \
...AP.SF   0       12    1.2 M     1
2024-03-14 08:00:01.000  1d 01:00:00.000 ICMP       192.0.2.1:0     ->     192.0.2.2:3.1   \
........   0        1       84     1
2024-03-14 08:00:02.000            0.500 UDP  fe80::3..52:c324.5353 ->      ff02::fb.53    \
........   0        2      162     1
Summary: total flows: 3, total bytes: 1.2 M, total packets: 15, avg bps: 0, avg pps: 0, avg bpp: 0
Time window: 2024-03-14 08:00:00 - 2024-03-15 09:00:01
"""
RA = """\
         StartTime      Flgs  Proto            SrcAddr  Sport   Dir            DstAddr  Dport \
 TotPkts   TotBytes State
 1710403100.000000              man                  0      0                        0      0 \
       0          0   STA
 1710403200.500000  e s         tcp          192.0.2.1.40000     ->          192.0.2.2.443    \
       7       1235   CON
 1710403201.000000  e           arp          192.0.2.1          who          192.0.2.9        \
       1         60   INT
 1710403202.000000  *           udp fe80::217:f2ff:fe*.5353     <->           ff02::fb.53     \
       2        213   CON
"""
WINDOWS = """\
#Version: 1.5\r
#Software: Microsoft Windows Firewall\r
#Fields: date time action protocol src-ip dst-ip src-port dst-port size info\r
\r
2024-03-14 08:00:00 DROP UDP 192.0.2.1 192.0.2.2 137 137 70 -\r
2024-03-14 08:00:01 INFO-EVENTS-LOST - - - - - - 12\r
2024-03-14 08:00:02 ALLOW ICMP 192.0.2.3 192.0.2.2 - - 0 -\r
"""


def cells(flows, name):
    column = flows.frame()[flows.with_role(name).name if isinstance(name, Role) else name]
    return column.astype(object).where(column.notna(), None).tolist()


@pytest.mark.parametrize("separator", [" ", "\t", ",", ", ", "; ", "|"])
def test_pairs_are_found_as_they_were_written(separator):
    rng = random.Random(separator)
    written = []
    lines = []
    for place in range(300):
        pairs = []
        for name in rng.sample(["a", "src-ip", "B_2", "x.y"], rng.randrange(5)):
            if rng.random() < 0.5:
                value = "".join(rng.choices(['"', "\\", " k=", "=", ",", "é", "|"], k=3))
                spelled = '"{}"'.format(value.replace("\\", "\\\\").replace('"', '\\"'))
            else:
                spelled = value = rng.choice(["", "1", "two words", "/a?b=c&d=e", '5" disk'])
            written.append((place, name, value))
            pairs.append(f"{name}={spelled}")
        lines.append(rng.choice(["", "<13>", "Mar 14 08:00:00 gate: "]) + separator.join(pairs))
    found = find_pairs(Lines.of("\r\n".join([*lines, ""]).encode(), 1), separator.strip())
    keys, values = found.keys.to_pylist(), found.values.to_pylist()
    assert list(zip(found.places.tolist(), keys, values, strict=True)) == written


@pytest.mark.usefixtures("small_pieces")
def test_keys_come_and_go(load, monkeypatch):
    monkeypatch.setattr("hettui.readers.formats.key_value._TRIAL_LINES", 5)
    lines = [f'<189>srcip=192.0.2.{n} dstip=192.0.2.99 msg="a b=c" bytes={n}' for n in range(9)]
    lines[2] = '<189>type="event" user="root" msg="logged in"'
    lines[8] = "<189>DSTIP=192.0.2.98 srcip=192.0.2.8 late=7"
    flows = load("\n".join([*lines, 'srcip=192.0.2.9 dstip=192.0.2.99 bytes=1 msg="a b']))
    assert list(flows.frame()) == ["srcip", "dstip", "msg", "bytes", "late"]
    assert cells(flows, "bytes") == [0, 1, 3, 4, 5, 6, 7, None]
    assert flows.frame().iloc[-1][["dstip", "late"]].tolist() == ["192.0.2.98", 7]
    assert repairs(flows)[NOT_A_FLOW] == (1, 3)
    assert repairs(flows)["last line cut short, left out", ""] == (1, 10)


def test_a_repeated_key_loses_no_value(load):
    flows = load("src=192.0.2.1 dst=192.0.2.2 rule=1\nsrc=192.0.2.1 rule=2 RULE=3 n=9 rule=4\n")
    found = [cells(flows, name) for name in ("rule", "rule.1", "rule.2")]
    assert found == [[1, 2], [None, 3], [None, 4]]


def test_conntrack_gives_both_directions(load):
    flows = load(
        "[1715000000.5 ]\t [DESTROY] udp      17 src=192.0.2.1 dst=192.0.2.2 sport=40000 dport=53"
        " packets=1 bytes=60 [UNREPLIED] src=192.0.2.2 dst=192.0.2.1 sport=53 dport=40000 packets=2"
        " bytes=300 [ASSURED]\n"
    )
    wanted = {
        Role.SOURCE: "192.0.2.1",
        Role.PROTOCOL: "udp",
        Role.SOURCE_BYTES: 60,
        Role.DESTINATION_BYTES: 300,
    }
    assert {role: cells(flows, flows.with_role(role).name)[0] for role in wanted} == wanted
    assert flows.read(slice(None), ["timestamp"], raw=True)[0][0] == 1_715_000_000.5


def test_netfilter_among_other_messages_and_over_new_year(write):
    text = "Dec 31 23:59:50 gate sshd[1]: Connection closed\n" * 5
    text += UFW.format("Dec 31 23:59:59", "PROTO=TCP SPT=1 DPT=22 RES=0x00 ACK SYN URGP=0")
    text += UFW.format("Jan  1 00:00:01", "PROTO=UDP SPT=1 DPT=53 LEN=40")
    path = write(text)
    os.utime(path, (START, START))
    flows = hettui.load(path, no_cache=True)
    assert cells(flows, Role.TIME) == [1_704_067_199, 1_704_067_201]
    assert cells(flows, "LEN") == [60, 60]
    assert cells(flows, "FLAGS") == ["ACK SYN", None]
    assert cells(flows, "ACTION") == ["BLOCK", "BLOCK"]
    assert cells(flows, "ID") == ["5", "5"]
    assert repairs(flows)[NOT_A_FLOW] == (5, 1)


@pytest.mark.parametrize(
    "line",
    [
        "<14>1 2024-03-14T09:00:00+01:00 gate app - - - src=192.0.2.1 dst=192.0.2.2 msg=a b n=1",
        "Mar 14 2024 08:00:00 gate CEF:0|A, B|C|1|2|x|3|src=192.0.2.1 dst=192.0.2.2 msg=a b n=1",
        "2024-03-14T08:00:00Z gate LEEF:1.0|A|B|1|x|src=192.0.2.1\tdst=192.0.2.2\tmsg=a b",
        "2024-03-14T08:00:00Z gate LEEF:2.0|A|B|1|x|^|src=192.0.2.1^dst=192.0.2.2^msg=a b",
        "2024-03-14T08:00:00Z gate LEEF:2.0|A|B|1|x|xa6|src=192.0.2.1¦dst=192.0.2.2¦msg=a b",
        "2024-03-14T08:00:00Z gate LEEF:2.0|A|B|1|x|0x09|src=192.0.2.1\tdst=192.0.2.2\tmsg=a b",
        'id=fw time="2024-03-14 08:00:00 UTC" src=192.0.2.1:999:X1 dst=192.0.2.2:22 msg="a b"',
        '2024:03:14-08:00:00 gate ulogd[1]: srcip="192.0.2.1" dstip="192.0.2.2" msg="a b"',
        "time=1710403200|src=192.0.2.1|dst=192.0.2.2|msg=a b",
    ],
)
def test_headers_before_pairs(load, line):
    flows = load(f"{line}\n" * 3)
    names = (Role.TIME, Role.SOURCE, Role.DESTINATION, "msg")
    assert [cells(flows, name)[2] for name in names] == [START, "192.0.2.1", "192.0.2.2", "a b"]


def test_cef_has_its_own_time_and_bytes(load):
    pairs = f"rt={START}500 src=192.0.2.1 dst=192.0.2.2 in=60 out=40"
    flows = load(f"Jan  1 00:00:00 gate CEF:0|A|B|1|2|x|3|{pairs}\n")
    names = (Role.TIME, Role.SOURCE_BYTES, Role.DESTINATION_BYTES)
    assert [cells(flows, name) for name in names] == [[START + 0.5], [60], [40]]


def test_fortigate_counts_a_session_once(load):
    line = 'logid="0000000013" type="{}" srcip=192.0.2.1 dstip=192.0.2.2\n'
    assert cells(load(line.format("utm") + line.format("traffic")), "type") == ["traffic"]


@pytest.mark.parametrize(
    "line",
    [
        f"date=2024-03-14 time=10:00:00 logid=13 type=traffic eventtime={START}000000000 "
        "srcip=192.0.2.1 dstip=192.0.2.2 sentbyte=60 rcvdbyte=40",
        "date=2024-03-14 time=08:00:00 logid=13 type=traffic srcip=192.0.2.1 dstip=192.0.2.2 "
        "sentbyte=60 rcvdbyte=40",
        "Mar 14 10:00:00 gate CEF: 0|Fortinet|Fortigate|v6|13|traffic:forward close|3|"
        f"FTNTFGTlogid=13 FTNTFGTsubtype=forward FTNTFGTeventtime={START} src=192.0.2.1 "
        "dst=192.0.2.2 out=60 in=40",
    ],
)
def test_fortigate_gives_its_time_in_utc_and_what_the_source_sent(load, line):
    names = (Role.TIME, Role.SOURCE_BYTES, Role.DESTINATION_BYTES)
    assert [cells(load(f"{line}\n"), name) for name in names] == [[START], [60], [40]]


def test_pairs_in_a_cell_leave_a_table_a_table(load):
    flows = load("n,note\n" + "1,src=192.0.2.1 dst=192.0.2.2 a=1 b=2\n" * 5)
    assert (flows.origin.format, flows.features) == ("CSV", ("n", "note"))


def test_the_windows_firewall(load):
    flows = load(WINDOWS + WINDOWS)
    assert sorted(cells(flows, Role.SOURCE)) == ["192.0.2.1"] * 2 + ["192.0.2.3"] * 2
    assert set(cells(flows, Role.DESTINATION_PORT)) == {137, None}
    assert repairs(flows)[NOT_A_FLOW] == (2, 6)
    with pytest.raises(InputError, match="other fields"):
        load(WINDOWS + WINDOWS.replace("src-ip dst-ip", "dst-ip src-ip"))


@pytest.mark.parametrize("first", [0, 1])
def test_nfdump_text_with_or_without_titles(load, first):
    flows = load("".join(NFDUMP.splitlines(True)[first:]))
    assert cells(flows, Role.TIME) == [START + 0.5, START + 1, START + 2]
    assert cells(flows, Role.DURATION) == [62.25, 90_000, 0.5]
    assert cells(flows, Role.DESTINATION) == ["192.0.2.2", "192.0.2.2", "ff02::fb"]
    assert cells(flows, Role.DESTINATION_PORT) == [443, 3 * 256 + 1, 53]
    assert cells(flows, Role.SOURCE_BYTES) == [1_200_000, 84, 162]
    assert {column for _, column in repairs(flows)} == {"sa", "ibyt"}


def test_nfdump_json_has_one_column_for_both_kinds_of_address(load):
    records = [
        {"in_bytes": 1, "src4_addr": "192.0.2.1", "dst4_addr": "192.0.2.2"},
        {"in_bytes": 2, "src6_addr": "2001:db8::1", "dst6_addr": "2001:db8::2"},
    ]
    for text in (json.dumps(records, indent="\t"), json_lines(records)):
        assert cells(load(text), Role.DESTINATION) == ["192.0.2.2", "2001:db8::2"]


@pytest.mark.parametrize("first", [0, 1])
def test_ra_with_or_without_titles(load, first):
    flows = load("".join(RA.splitlines(True)[first:]))
    assert cells(flows, Role.TIME) == [START + 0.5, START + 1, START + 2]
    assert cells(flows, "Flgs") == ["e s", "e", "*"]
    assert cells(flows, Role.DESTINATION) == ["192.0.2.2", "192.0.2.9", "ff02::fb"]
    assert cells(flows, Role.DESTINATION_PORT) == [443, None, 53]
    assert cells(flows, Role.BYTES) == [1235, 60, 213]
    assert ("cell cut short by ra (give it -c ,)", "SrcAddr") in repairs(flows)


@pytest.mark.parametrize("text", [NFDUMP, RA, WINDOWS, UFW.format("Jan  1 00:00:01", "A=1") * 3])
def test_each_layout_can_be_followed(load, text):
    head, last = text.encode(), text.splitlines(True)[-3].encode()
    log = LiveLog("live", head)
    assert cells(log.read(head), Role.SOURCE) == cells(load(text), Role.SOURCE)
    assert len(log.read(last)) == 1


def netflow_events(rows):
    for event in samples.suricata_events(rows):
        flow = event.pop("flow")
        counts = {"pkts": 2, "bytes": flow["bytes_toserver"]}
        times = {"start": flow["start"], "end": flow["end"]}
        yield event | {"event_type": "netflow", "netflow": counts | times}


@pytest.mark.parametrize("wrap", [dict, lambda event: {"firewall_name": "edge", "event": event}])
def test_netflow_events_count_unless_they_repeat_flow_events(load, wrap):
    flows = load(json_lines(map(wrap, netflow_events(3))))
    assert cells(flows, Role.SOURCE_BYTES) == [0, 1, 2]
    assert cells(flows, Role.DURATION) == [2, 2, 2]
    both = load(json_lines(map(wrap, [*netflow_events(4), *samples.suricata_events(4)])))
    assert cells(both, Role.DESTINATION_BYTES) == [9, 9, 9]


def test_events_that_state_no_type_are_flows_if_they_end(load):
    events = list(samples.suricata_events(4))
    del events[0]["flow"]["end"]
    for event in events:
        del event["event_type"]
    flows = load(json_lines(events))
    assert (flows.origin.format, len(flows), repairs(flows)[NOT_A_FLOW]) == ("Suricata", 3, (1, 1))


@pytest.mark.parametrize(
    "text",
    [
        "No.,Time,Source,Destination,Protocol,Length,Info\n1,0.1,a,b,TCP,66,1 > 2 Seq=1 Ack=1\n",
        "ip.src,ip.dst,tcp.srcport,tcp.dstport,frame.len\na,b,1,2,60\nb,a,2,1,60\n",
        "08:00:00.000001 IP 192.0.2.1.999 > 192.0.2.2.22: Flags [S], seq 1, length 0\n",
        "    1   0.000000    192.0.2.1 → 192.0.2.2    TCP 74 999 → 22 [SYN] Seq=0 Win=1 Len=0\n",
    ],
)
def test_packets_are_refused_as_such(load, text):
    with pytest.raises(InputError, match="a row for each packet"):
        load(text)


def test_packets_open_if_labelled_or_each_of_another_connection(load):
    assert len(load("ip.src,ip.dst,tcp.dstport,frame.len\na,b,1,60\na,b,2,60\n")) == 2
    flows = load("ip.src,ip.dst,frame.len,label\na,b,60,normal\na,b,60,dos\n")
    assert ("rows are packets, each taken as a flow", "") in repairs(flows)


def test_addresses_quoted_in_a_message_make_no_conntrack_log(load):
    flows = load('src=192.0.2.1 dst=192.0.2.2 user=Ann Lee msg="nat src=10.0.0.1 dst=10.0.0.2"\n')
    assert cells(flows, "user")[0] == "Ann Lee"
