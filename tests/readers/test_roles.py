"""Roles and units, on invented rows in the layouts of real tools and datasets."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

import hettui
from hettui.flows.columns import Role
from hettui.readers.live.log import LiveLog
from hettui.readers.schema.words import words
from tests.readers.samples import repairs

START = 1_715_000_000
ROWS = 12
VALUES = {
    "source": lambda n: f"192.0.2.{n + 1}",
    "destination": lambda n: f"198.51.100.{n + 1}",
    "source_port": lambda n: 40_000 + 7 * n,
    "destination_port": lambda n: 443,
    "protocol": lambda n: "tcp",
    "service": lambda n: "http",
    "state": lambda n: ".AP.SF",
    "bytes": lambda n: 900 + 2 * n,
    "source_bytes": lambda n: 300 + n,
    "destination_bytes": lambda n: 600 + n,
    "packets": lambda n: 9,
    "source_packets": lambda n: 5,
    "destination_packets": lambda n: 4,
    "connection_id": lambda n: 77_000 + 13 * n,
    "identifier": lambda n: n + 1,
    "testbed": lambda n: "203.0.113.1",
    "-": lambda n: 3 * n % 5,
}
SCALES = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Each column is `name=role`, with `:unit` for a time or a duration, or `name=-:text`.
LAYOUTS = {
    "goflow2": (
        "type=-:NETFLOW_V9,time_received_ns=testbed:ns,sequence_num=-,sampler_address=testbed,"
        "time_flow_start_ns=time:ns,time_flow_end_ns=end_time:ns,bytes=bytes,packets=packets,"
        "src_addr=source,dst_addr=destination,etype=-:IPv4,proto=protocol,src_port=source_port,"
        "dst_port=destination_port,in_if=-,ipv6_flow_label=-,src_as=-,next_hop=testbed"
    ),
    "IPFIX": (
        "exporterIPv4Address=testbed,postNATSourceIPv4Address=testbed,sourceIPv4Address=source,"
        "destinationIPv4Address=destination,sourceTransportPort=source_port,ipClassOfService=-,"
        "destinationTransportPort=destination_port,protocolIdentifier=protocol,flowEndReason=-,"
        "octetDeltaCount=source_bytes,reverseOctetDeltaCount=destination_bytes,flowLabelIPv6=-,"
        "packetDeltaCount=source_packets,reversePacketDeltaCount=destination_packets,"
        "flowStartMilliseconds=time:ms,flowEndMilliseconds=end_time:ms,mplsTopLabelType=-,"
        "flowDurationMicroseconds=duration:us"
    ),
    "pmacct": (
        "event_type=-:purge,peer_ip_src=testbed,ip_src=source,ip_dst=destination,"
        "port_src=source_port,port_dst=destination_port,ip_proto=protocol,"
        "stamp_inserted=-:2024-05-07 00:00:01,timestamp_start=time:iso,timestamp_end=end_time:iso,"
        "packets=packets,bytes=bytes"
    ),
    "Elastic Common Schema": (
        "@timestamp=-:2024-05-07T00:00:01Z,event.start=time:iso,event.duration=duration:ns,"
        "event.category=-:network,event.outcome=-:success,source.nat.ip=testbed,source.ip=source,"
        "source.port=source_port,source.bytes=source_bytes,source.packets=source_packets,"
        "destination.ip=destination,destination.port=destination_port,network.bytes=bytes,"
        "destination.bytes=destination_bytes,network.protocol=service,network.transport=protocol,"
        "flow.id=connection_id,network.type=-:ipv4,source.as.number=-"
    ),
    "Google Cloud": (
        "timestamp=-:2024-05-07T00:00:01Z,resource.labels.project_id=-:demo,"
        "jsonPayload.connection.src_ip=source,jsonPayload.connection.dest_ip=destination,"
        "jsonPayload.connection.src_port=source_port,jsonPayload.connection.protocol=protocol,"
        "jsonPayload.connection.dest_port=destination_port,jsonPayload.bytes_sent=source_bytes,"
        "jsonPayload.packets_sent=source_packets,jsonPayload.start_time=time:iso,"
        "jsonPayload.end_time=end_time:iso,jsonPayload.rtt_msec=-"
    ),
    "Azure": (
        "TimeGenerated=-:2024-05-07 00:00:01,FlowStartTime=time:iso,FlowEndTime=end_time:iso,"
        "FlowType=-:IntraVNet,SrcIp=source,DestIp=destination,DestPort=destination_port,"
        "L4Protocol=protocol,L7Protocol=service,BytesDestToSrc=destination_bytes,"
        "BytesSrcToDest=source_bytes,PacketsSrcToDest=source_packets"
    ),
    "Tranalyzer": (
        "flowInd=connection_id,timeFirst=time:s,timeLast=end_time:s,duration=duration:s,"
        "srcIP=source,srcIPCC=-:ch,srcPort=source_port,dstIP=destination,dstPort=destination_port,"
        "l4Proto=protocol,numPktsSnt=source_packets,numPktsRcvd=destination_packets,"
        "numBytesSnt=source_bytes,numBytesRcvd=destination_bytes,maxPktSz=-,pktps=-"
    ),
    "FortiGate": (
        "date=-:2024-05-06,time=time:clock,type=-:traffic,srcip=source,srcport=source_port,"
        "dstip=destination,dstport=destination_port,sessionid=connection_id,proto=protocol,"
        "transip=testbed,service=service,duration=duration:s,sentbyte=source_bytes,"
        "rcvdbyte=destination_bytes,sentpkt=source_packets,rcvdpkt=destination_packets,"
        "appcat=-:Web.Client"
    ),
    "Palo Alto": (
        "Receive Time=-:2024/05/07 00:00:01,NAT Source IP=testbed,Source address=source,"
        "Destination address=destination,Source Zone=-:trust,NAT Source Port=-,"
        "Source Port=source_port,Start Time=time:iso,Elapsed Time (sec)=duration:s,"
        "Category=-:news,Session End Reason=-:aged-out,Packets Sent=source_packets"
    ),
    "nfstream": (
        "id=identifier,src_ip=source,dst_ip=destination,src2dst_first_seen_ms=testbed:ms,"
        "bidirectional_first_seen_ms=time:ms,bidirectional_last_seen_ms=end_time:ms,"
        "src2dst_duration_ms=-,bidirectional_duration_ms=duration:ms,src2dst_bytes=source_bytes,"
        "dst2src_bytes=destination_bytes,bidirectional_syn_packets=-,bidirectional_packets=packets"
    ),
    "W3C": (
        "date=-:2024-05-06,time=time:clock,s-ip=destination,s-port=destination_port,c-ip=source"
    ),
    "ipfixprobe": (
        "ipaddr DST_IP=destination,ipaddr SRC_IP=source,uint64 BYTES=source_bytes,"
        "uint64 BYTES_REV=destination_bytes,time TIME_FIRST=time:iso,uint16 SRC_PORT=source_port"
    ),
    "a date for each time": (
        "Start Date=-:20240506,Start Time=time:clock,End Date=-:20240506,End Time=end_time:clock,"
        "Elapsed=duration:ms,Client=source,bytes_up=source_bytes"
    ),
    "a unit that only the end time shows": "first=time:iso,last=end_time:iso,dur=duration:ms",
    "a name that states the wrong unit": "start=time:us,end=end_time:us,duration_ms=duration:us",
    "a duration as on a clock": "No.=identifier,time=time:iso,Duration=duration:span,flags=state",
    "times named for packets": (
        "First Packet=time:iso,Last Packet=end_time:iso,Initiator IP=source,"
        "Responder IP=destination,first_packet_size=-,Initiator Packets=source_packets"
    ),
    "Tstat": (
        "#15#c_ip:1=source,c_port:2=source_port,c_bytes_uniq:7=-,c_bytes_all:9=source_bytes,"
        "s_ip:15=destination,s_port:16=destination_port,s_bytes_all:23=destination_bytes,"
        "first:29=time:ms,last:30=end_time:ms,durat:31=duration:ms"
    ),
    "Wireshark's conversations": (
        "Address A=source,Port A=source_port,Address B=destination,Port B=destination_port,"
        "Bytes=bytes,Bytes B → A=destination_bytes,Bytes A → B=source_bytes,Abs Start=time:iso"
    ),
    "a subject and its peer": (
        "Start=time:iso,Subject IP Address=source,Subject Bytes=source_bytes,"
        "Peer IP Address=destination,Peer Bytes=destination_bytes,Peer Port=destination_port"
    ),
    "a client's own log": (
        "Timestamp=time:iso,RemoteIP=destination,RemotePort=destination_port,LocalIP=source,"
        "LocalPort=source_port,SentBytes=source_bytes,ReceivedBytes=destination_bytes"
    ),
    "a server's own log": (
        "Timestamp=time:iso,LocalIP=destination,LocalPort=destination_port,RemoteIP=source,"
        "RemotePort=source_port,SentBytes=destination_bytes,ReceivedBytes=source_bytes"
    ),
    "nginx": (
        "session_time=-,time_local=time:iso,remote_addr=source,remote_port=source_port,"
        "server_addr=destination,upstream_addr=testbed,bytes_sent=destination_bytes"
    ),
    "Check Point": (
        "time=time:s,origin=testbed,src=source,dst=destination,s_port=source_port,"
        "service=destination_port,client_inbound_bytes=destination_bytes,"
        "client_outbound_bytes=source_bytes"
    ),
    "NetFlow 5": "first=time:s,srcaddr=source,dstaddr=destination,dPkts=packets,dOctets=bytes",
    "the victim first": "time=time:s,victim_ip=destination,attacker_ip=source",
    "an attacker and its target": "time=time:s,attacker=source,target=destination",
    "the outside first": (
        "time=time:s,external_ip=destination,internal_ip=source,external_port=destination_port,"
        "internal_port=source_port"
    ),
    "a source beside the logging device": "time=time:iso,host=testbed,src=source",
    "Splunk's data model": (
        "_time=time:s,All_Traffic.dest=destination,All_Traffic.src=source,"
        "All_Traffic.dest_port=destination_port,All_Traffic.transport=protocol"
    ),
    "a query's aggregates": (
        "src=source,sum(bytes_out)=source_bytes,max(_time)=end_time:s,min(_time)=time:s"
    ),
    "a merge in pandas": "ts=time:s,src_ip_x=source,dst_ip_y=destination,bytes_y=bytes",
    "both ends in one name": (
        "time=time:s,packets_to_server_from_client=source_packets,"
        "packets_sent_by_server=destination_packets,bytes_received_from_client=source_bytes,"
        "client_bytes_in=destination_bytes"
    ),
    "from a to b": (
        "time=time:s,ip_a=source,ip_b=destination,a2b_packets=source_packets,"
        "b2a_packets=destination_packets,response_bytes=destination_bytes,cs-bytes=source_bytes"
    ),
    "a server's in and out": (
        "time=time:s,local_ip=destination,local_port=destination_port,remote_ip=source,"
        "remote_port=source_port,bytes_in=source_bytes,bytes_out=destination_bytes"
    ),
    "OpenFlow": (
        "timestamp=time:s,tp_src=source_port,tp_dst=destination_port,duration_nsec=-,"
        "duration_sec=duration:s"
    ),
    "IPFIX's deltas beside its totals": (
        "windowstart=time:s,octetDeltaCount=-,octetTotalCount=source_bytes,"
        "reverseOctetTotalCount=destination_bytes,reverseOctetDeltaCount=-"
    ),
    "the server first, in another language": (
        "fecha=time:iso,ip_destino=destination,ip_origen=source,puerto_destino=destination_port,"
        "puerto_origen=source_port,bytes_origen=source_bytes"
    ),
    "another language": (
        "Zeit=time:iso,Quelle=source,Ziel=destination,QP=source_port,ZP=destination_port,"
        "Art=protocol,Menge=-"
    ),
}


def cell(meaning, n):
    role, _, form = meaning.partition(":")
    if not form or role == "-":
        return form or VALUES[role](n)
    if role == "duration":
        return f"0:00:{n + 3:02}" if form == "span" else (n + 3) * SCALES[form]
    seconds = START + 60 * n + (n + 3) * (role == "end_time")
    moment = datetime.fromtimestamp(seconds, UTC)
    written = {"iso": moment.strftime("%F %T"), "clock": moment.strftime("%T")}
    return written.get(form) or seconds * SCALES[form]


def table(layout, header=True):
    columns = dict(column.split("=") for column in layout.split(","))
    rows = [[str(cell(meaning, n)) for meaning in columns.values()] for n in range(ROWS)]
    return "".join(",".join(row) + "\n" for row in [list(columns)] * header + rows)


def nested(layout):
    def record(n):
        top = {}
        for name, meaning in (column.split("=") for column in layout.split(",")):
            *parents, leaf = name.split(".")
            level = top
            for parent in filter(None, parents if leaf else ()):
                level = level.setdefault(parent, {})
            level[leaf or name] = cell(meaning, n)
        return json.dumps(top)

    return "".join(f"{record(n)}\n" for n in range(ROWS))


def seconds(flows, role):
    column = flows.with_role(role)
    return flows.read(slice(None), [column.name], raw=True)[0] * column.seconds


def check(flows, layout):
    wanted = [column.split("=")[1].partition(":")[0] for column in layout.split(",")]
    names = [column.name for column in flows.columns]
    found = [column.role or "-" for column in flows.columns]
    assert dict(zip(names, found, strict=True)) == dict(zip(names, wanted, strict=True))
    assert not flows.labelled
    assert list(seconds(flows, Role.TIME)) == [START + 60 * n for n in range(ROWS)]
    if "duration" in wanted:
        assert seconds(flows, Role.DURATION) == pytest.approx(np.arange(ROWS) + 3)


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_a_layout_is_understood_in_a_file_and_in_a_live_log(load, layout):
    text = table(layout)
    check(load(text), layout)
    check(LiveLog("log", text.encode()).read(text.encode()), layout)


@pytest.mark.parametrize("name", ["Google Cloud", "Tranalyzer", "goflow2"])
def test_nested_keys_are_understood(load, name):
    check(load(nested(LAYOUTS[name])), LAYOUTS[name])


@pytest.mark.parametrize(
    "layout",
    [
        "a=-,b=source,c=destination,d=source_port,e=destination_port,f=time:ms,g=end_time:ms",
        "a=time:iso,b=protocol,c=source,d=source_port,e=destination,f=destination_port,g=-",
        "a=-:2024-05-06,b=time:clock,c=source,d=destination,e=-,f=-",
    ],
)
def test_a_file_with_no_header_is_understood_by_its_values(load, layout):
    check(load(table(layout, header=False)), layout)


@pytest.mark.parametrize(
    "name", ["srcIP", "source.address", "saddr", "SRC-ADDR", "id.orig_h", "S_IP"]
)
def test_a_name_is_split_into_words(name):
    assert words(name)[-2:] == ("source", "address")


def test_values_decide_between_two_names(load):
    flows = load("source,origin,time,when_seen\nsensor1,10.0.0.1,3,2024-05-06 10:00:00\n")
    assert flows.with_role(Role.SOURCE).name == "origin"
    assert flows.with_role(Role.TIME).name == "time"


def test_counts_with_points_for_thousands_keep_their_role(load):
    flows = load("n;bytes\n1;1.234.567\n2;7.654.321\n")
    assert list(seconds(flows, Role.BYTES)) == [1_234_567, 7_654_321]


@pytest.mark.parametrize(
    ("head", "others", "sent"),
    [
        ("packets_in,packets_out", "", "packets_in"),
        ("packets_in,packets_out", "0,40\n", "packets_out"),
        ("dst_packets,src_packets", "", "src_packets"),
    ],
)
def test_the_end_that_may_send_nothing_is_the_destination(load, head, others, sent):
    flows = load(f"{head}\n" + "44,0\n300,900\n" * 4 + others)
    assert flows.with_role(Role.SOURCE_PACKETS).name == sent


def test_a_client_may_send_no_payload(load):
    flows = load("bytes_sent,bytes_received\n" + "0,44\n300,900\n" * 4)
    assert flows.with_role(Role.SOURCE_BYTES).name == "bytes_sent"


def test_an_attacker_may_send_from_a_servers_port(load):
    rows = "".join(f"192.0.2.{n},10.0.0.1,53,{40_000 + n}\n" for n in range(ROWS))
    flows = load(f"attacker_ip,victim_ip,attacker_port,victim_port\n{rows}")
    assert flows.with_role(Role.SOURCE).name == "attacker_ip"


def test_replies_in_a_file_with_no_header_keep_their_order(load):
    flows = load("".join(f"192.0.2.{n},10.0.0.1,53,{40_000 + n}\n" for n in range(ROWS)))
    assert flows.with_role(Role.SOURCE).name == "column_1"


def test_the_second_of_a_minute_is_no_time(load):
    assert not load("ts_hour,ts_second,n\n8,59,1\n9,2,1\n").with_role(Role.TIME)


@pytest.mark.parametrize(
    ("name", "value"),
    [("event.duration", "1500.5"), ("event.duration", "1500500000"), ("dur_milli", "1500.5")],
)
def test_a_duration_keeps_its_length_in_an_export(load, name, value):
    assert seconds(load(f"n,{name}\n1,{value}\n"), Role.DURATION) == pytest.approx([1.5005])


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,n\n03/15/24,10:53:20 AM,1\n",
        "n,logged\n1,03/15/2024 10:53:20\n",
        "Receive Time,Start Time\n03/15/2024 10:55:00,03/15/2024 10:53:20\n",
    ],
)
def test_dates_with_the_month_first_show_their_role(load, text):
    assert list(seconds(load(text), Role.TIME)) == [1_710_500_000]


def test_large_counts_are_no_times(load):
    assert load("a,b\n1100000000,1\n1900000000,2\n1500000000,3\n").with_role(Role.TIME) is None


def test_the_other_protocols_column_fills_the_blanks(load):
    head = "ip.src,ipv6.src,tcp.dstport,udp.dstport\n"
    frame = load(f"{head}10.0.0.1,,443,\n,2001:db8::1,,53\n").frame()
    assert list(frame["ip.src"]) == ["10.0.0.1", "2001:db8::1"]
    assert list(frame["tcp.dstport"]) == [443, 53]


@pytest.mark.parametrize("head", ["src,dst,n\n", "Src IP:Port,Dst IP:Port,n\n", ""])
def test_an_address_is_split_from_its_port(load, head):
    rows = "10.0.0.1:40000,10.0.0.2:22,1\n[2001:db8::1]:40001,[::1]:22,2\n10.0.0.1,10.0.0.3:80,3\n"
    flows = load(head + rows)
    roles = (Role.SOURCE, Role.SOURCE_PORT, Role.DESTINATION_PORT)
    frame = flows.frame(columns=[flows.with_role(role).name for role in roles]).fillna(0)
    assert frame.to_numpy().tolist() == [
        ["10.0.0.1", 40000, 22],
        ["2001:db8::1", 40001, 22],
        ["10.0.0.1", 0, 80],
    ]


@pytest.mark.parametrize(("rate", "scale"), [("Flow Bytes/s", 1), ("bps", 8)])
def test_a_rate_shows_the_unit(load, rate, scale):
    rows = "".join(f"{ms},{size},{size / ms * 1000 * scale}\n" for ms, size in [(20, 90), (7, 500)])
    flows = load(f"duration,bytes,{rate}\n{rows}")
    assert flows.with_role(Role.DURATION).seconds == 0.001
    assert flows.origin.reasons["duration"] == f"its name; in ms by {rate}"


@pytest.mark.parametrize("duration", ["2500000", "2.5"])
def test_cicflowmeter_and_its_python_port_differ_in_unit(load, duration):
    head = "flow_duration,tot_fwd_pkts,totlen_fwd_pkts,flow_iat_mean"
    assert list(seconds(load(f"{head}\n{duration},5,500,0\n"), Role.DURATION)) == [2.5]


def test_impossible_times_and_durations_are_missing_and_counted(load):
    rows = [
        (START, START + 1, 1),
        (0, START + 1, -0.06),
        (START + 5, START, 4_294_967.235),
        (2**32 - 1, START + 9, START),
    ]
    flows = load("start,end,duration\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    assert flows.frame().isna().sum().tolist() == [2, 1, 3]
    assert repairs(flows) == {
        ("impossible time, taken as missing", "start"): (2, 3),
        ("impossible time, taken as missing", "end"): (1, 4),
        ("impossible duration, taken as missing", "duration"): (3, 3),
    }


@pytest.mark.filterwarnings("error")
def test_infinite_cells_show_no_role_or_unit(load):
    rows = [f"{START + n},{START + n + 3},3000,80" for n in range(5)] + ["inf,1e400,inf,1e400"]
    flows = load("start,end,duration,dport\n" + "\n".join(rows) + "\n")
    assert flows.with_role(Role.DURATION).seconds == 0.001


def test_a_heap_of_durations_under_a_counters_limit_has_wrapped(load):
    wrapped = load("n,duration_ms\n1,0\n1,4294100\n1,4293498\n1,4294967\n")
    assert wrapped.frame()["duration_ms"].isna().sum() == 3
    assert not repairs(load("n,duration_ms\n1,0\n1,4294100\n1,3000000\n1,5000000\n"))


def test_a_few_long_sessions_have_not_wrapped(load):
    assert not repairs(load("n,duration\n" + "1,2\n" * 9 + "1,4000\n1,4001\n1,4200\n"))


def test_a_clock_that_starts_in_1970_and_standardised_durations_are_kept(load):
    rows = "".join(f"1970-01-01 00:00:0{n},{z}\n" for n, z in enumerate([-0.4, -0.3, -0.5, 1.2]))
    assert not repairs(load(f"time,duration\n{rows}"))


PUBLISHED = {
    "TON_IoT": (
        "ts,src_ip,dst_ip,src_bytes,conn_state,src_ip_bytes,dst_ip_bytes,dns_qclass,weird_name,"
        "label,type\n1554198358,10.0.0.1,10.0.0.2,0,S0,40,0,0,-,1,dos\n",
        {"source_bytes": "src_ip_bytes", "time": "ts"},
    ),
    "Bot-IoT": (
        '1,1526344121.188,"e","tcp","10.0.0.1",4000,"10.0.0.2",80,4,240,"CON",1526344131.188,9,10,'
        '0.1,0.01,,,0.4,0.05,0.2,,,,,2,2,120,120,0.4,0.2,0.2,1,"dos","TCP"\n',
        {"source": "saddr", "end_time": "ltime", "duration": "dur"},
    ),
    "CICIoT2023": (
        "flow_duration,Header_Length,Protocol Type,Duration,Tot sum,Tot size,IAT,label\n"
        "0.5,54,6.11,64,567,54,8e7,dos\n",
        {"duration": "flow_duration"},
    ),
    "CIC-DDoS2019": (
        "Flow ID, Flow Duration, Total Fwd Packets,Total Length of Fwd Packets, Flow IAT Mean,"
        "SimillarHTTP, Inbound, Label\nf,1,2,458,1,0,1,dos\n",
        {"source_bytes": "Total Length of Fwd Packets", "identifier": "Flow ID"},
    ),
    "UGR'16": (
        "2016-07-27 13:43:21,48.380,10.0.0.1,10.0.0.2,53,53,UDP,.A....,0,0,2,209,dos\n",
        {"time": "te", "duration": "td", "packets": "pkt", "destination_port": "dp"},
    ),
    "UWF-ZeekData": (
        "conn_state,src_ip_zeek,src_port_zeek,dest_ip_zeek,local_orig,ts,uid,label_tactic,"
        "label_technique,label_binary\nS0,10.0.0.1,4000,10.0.0.2,true,1.64e9,C1,dos,T1499,True\n",
        {"source_port": "src_port_zeek", "local_source": "local_orig", "connection_id": "uid"},
    ),
    "LUFlow": (
        "bytes_in,bytes_out,num_pkts_out,num_pkts_in,src_ip,time_end,time_start,label\n"
        "0,90,2,0,786,1601521393115058,1601521393114933,dos\n",
        {"source_packets": "num_pkts_out", "time": "time_start", "source": "src_ip"},
    ),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_published_dataset_has_its_profile(load, name):
    text, roles = PUBLISHED[name]
    flows = load(text)
    assert (flows.origin.format, flows.classes.names) == (name, ("normal", "dos"))
    assert {role: flows.with_role(Role(role)).name for role in roles} == roles


def test_aws_records_without_data_are_left_out(load):
    flow = (
        "2 123456789010 eni-1 10.0.0.1 10.0.0.2 4000 22 6 20 4249 1418530010 1418530070 ACCEPT OK"
    )
    flows = load(f"{flow}\n2 123456789010 eni-1 - - - - - - - 1431280876 1431280934 - NODATA\n")
    assert (flows.origin.format, len(flows)) == ("AWS VPC flow log", 1)
    assert flows.behaviour == ("dstport", "protocol", "packets", "bytes", "action")


def nameless(cells):
    ends = f"{START},50,6,192.0.2.1,40000,198.51.100.1,443"
    return "".join(f"{ends},{cells(n)}\n" for n in range(ROWS))


def test_sizes_are_found_with_no_header_unless_others_fit_as_well(load):
    flows = load(nameless(lambda n: f"{n / 4},{n + 1},{'' if n == 5 else 60 + 500 * n},0"))
    roles = [Role.PROTOCOL, Role.DURATION, Role.PACKETS, Role.BYTES]
    assert [flows.with_role(role).name for role in roles] == [f"column_{n}" for n in (3, 8, 9, 10)]
    flows = load(nameless(lambda n: f"{n + 1},{n + 2},{60 + 500 * n},{90 + 700 * n}"))
    assert not flows.with_role(Role.BYTES)


@pytest.mark.parametrize("day", ["6", "Monday"])
def test_a_day_alone_is_no_time(load, day):
    assert not load("ts_day,bytes\n" + f"{day},60\n" * 5).with_role(Role.TIME)


def test_times_with_no_date_run_on_past_midnight(load, small_pieces):
    times = [86_390.5, 86_400.5, 86_399.5, *(86_410.5 + 7_000 * n for n in range(30))]
    lines = [f"{datetime.fromtimestamp(time, UTC):%H:%M:%S.%f},60\n" for time in times]
    text = "StartTime,bytes\n" + "".join(lines)
    assert list(seconds(load(text), Role.TIME)) == times
    log = LiveLog("log", text.encode())
    assert [seconds(log.read(line.encode()), Role.TIME)[0] for line in lines] == times


def test_shuffled_times_with_no_date_stay_on_one_day(load):
    hours = np.random.default_rng(0).permutation(24)
    flows = load("time,bytes\n" + "".join(f"{hour:02}:00:00,60\n" for hour in hours))
    assert list(seconds(flows, Role.TIME)) == list(hours * 3600)


def test_the_names_of_joined_files_are_kept_from_models(load):
    flows = load("bytes,origin_file\n1,Monday.pcap_ISCX.csv\n2,friday.pcap\n")
    assert flows.with_role(Role.TESTBED).name == "origin_file"


def test_a_clock_from_the_start_of_a_capture_has_its_names_unit(load, tmp_path):
    flows = load("first_seen_ms,last_seen_ms,bytes\n0,823,1\n90500,91000,2\n")
    hettui.convert(flows, tmp_path / "parts")
    for read in (
        flows,
        hettui.load(tmp_path / "parts"),
        load("start_ms,end_ms\n0,.823\n90.5,91\n"),
    ):
        assert list(seconds(read, Role.TIME)) == [0, 90.5]
        assert list(seconds(read, Role.END_TIME)) == [0.823, 91]


def test_a_lone_port_is_the_destinations(load):
    flows = load("From,To,Port\n" + "192.0.2.1,192.0.2.2,22\n" * 3)
    assert flows.with_role(Role.DESTINATION_PORT).name == "Port"


def test_a_time_of_day_is_found_with_no_header(load):
    flows = load("0:00:05,1,2,192.0.2.1,192.0.2.2,12:00:00\n" * 3)
    assert list(seconds(flows, Role.TIME)) == [43_200] * 3


@pytest.mark.parametrize("name", ["domain", "requested_server_name", "tls.sni", "HTTP_HOST"])
def test_a_column_of_server_names_is_the_domain(load, name):
    flows = load(f"source.domain,{name},bytes\n" + "pc.example,www.example,60\npc.example,,60\n")
    assert flows.with_role(Role.DOMAIN).name == name
    assert not load(f"{name},bytes\nWORKGROUP,60\n").with_role(Role.DOMAIN)


def test_a_relative_start_and_end_stay_in_one_unit(load):
    flows = load("start_ms,end_ms,n\n1000,1000.5,1\n2000,2000.5,1\n")
    assert seconds(flows, Role.END_TIME) == pytest.approx(seconds(flows, Role.TIME), rel=1e-3)
