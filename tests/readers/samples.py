"""One small, made-up set of flows, written in each format."""

import io
import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd

import hettui

START = 1_710_403_200  # 14 March 2024, 08:00 UTC
ROWS = 24
ZEEK_FIELDS = {
    "ts": "time",
    "uid": "string",
    "id.orig_h": "addr",
    "id.orig_p": "port",
    "id.resp_h": "addr",
    "id.resp_p": "port",
    "proto": "enum",
    "service": "string",
    "duration": "interval",
    "orig_bytes": "count",
    "resp_bytes": "count",
    "conn_state": "string",
    "local_orig": "bool",
    "local_resp": "bool",
    "missed_bytes": "count",
    "history": "string",
    "orig_pkts": "count",
    "orig_ip_bytes": "count",
    "resp_pkts": "count",
    "resp_ip_bytes": "count",
    "tunnel_parents": "set[string]",
}


def table(rows=ROWS):
    n = np.arange(rows)
    return pd.DataFrame(
        {
            "time": [stamp(START + 61 * one) for one in n],
            "src_ip": [f"192.168.100.{100 + one % 5}" for one in n],
            "dst_port": np.array([80, 443, 8080])[n % 3],
            "proto": np.array(["tcp", "udp"])[n % 2],
            "duration": n * 0.25 + 0.125,
            "src_bytes": n * 1_111,
            "label": np.array(["normal", "normal", "Flood", "Déni"])[n % 4],
        }
    )


def stamp(seconds, spelling="%Y-%m-%d %H:%M:%S"):
    return datetime.fromtimestamp(seconds, UTC).strftime(spelling)


def csv(frame=None, **options):
    return (table() if frame is None else frame).to_csv(**{"index": False} | options)


def zeek_records(rows=ROWS, start=START):
    """Written as they end, so out of order. Odd ones lack what Zeek leaves unset."""
    for n in range(rows):
        record = {
            "ts": start + 10 * n - 15.5 * (n % 3 == 2),
            "uid": f"C{n}x",
            "id.orig_h": f"10.0.0.{n % 7}",
            "id.orig_p": 40_000 + n,
            "id.resp_h": "2001:db8::1",
            "id.resp_p": 53,
            "proto": "udp",
            "conn_state": "S0" if n % 2 else "SF",
            "local_orig": True,
            "missed_bytes": 0,
            "history": "Dd"[n % 2],
            "orig_pkts": 1,
            "orig_ip_bytes": 60 + n,
            "resp_pkts": 0,
            "resp_ip_bytes": 0,
        }
        answered = {"service": "dns", "duration": 0.5, "orig_bytes": 32, "resp_bytes": n}
        yield record if n % 2 else record | answered


def zeek(records=None, path="conn", fields=ZEEK_FIELDS):
    def cell(value):
        return "-" if value is None else "T" if value is True else str(value)

    head = ["#separator \\x09", "#empty_field\t(empty)", "#unset_field\t-", f"#path\t{path}"]
    head += ["\t".join(["#fields", *fields]), "\t".join(["#types", *fields.values()])]
    rows = ["\t".join(cell(one.get(name)) for name in fields) for one in records or zeek_records()]
    return "\n".join([*head, *rows, "#close\t2024-03-14-09-00-00", ""])


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def suricata_events(rows=ROWS):
    for n in range(rows):
        start, end = (stamp(START + n + gap, "%Y-%m-%dT%H:%M:%S.250000+0100") for gap in (0, 2))
        counts = {"pkts_toserver": 2, "pkts_toclient": 1, "bytes_toserver": n, "bytes_toclient": 9}
        yield {
            "timestamp": end,
            "flow_id": 2**53 + n,
            "event_type": "alert" if n % 4 == 0 else "flow",
            "src_ip": "10.0.0.1",
            "src_port": 1_000 + n,
            "dest_ip": "10.0.0.2",
            "dest_port": 22,
            "proto": "TCP",
            "flow": counts | {"start": start, "end": end, "state": "closed", "alerted": False},
        }


def arff():
    head = """% made up
@RELATION flows
@ATTRIBUTE time DATE "yyyy-MM-dd HH:mm:ss"
@attribute 'src_ip' string
@attribute dst_port integer
@attribute proto {tcp, udp}
@attribute duration real
@attribute src_bytes numeric
@attribute label {normal,Flood,'Déni'}

@data
"""
    return head + csv(header=False, quoting=2, quotechar="'")


def binary(writer, frame=None, **options):
    sink = io.BytesIO()
    getattr(table() if frame is None else frame, writer)(sink, **options)
    return sink.getvalue()


def content(flows):
    """All that an analysis can see, whatever the case and order of the columns."""
    cells = {
        name.casefold(): (flows.column(name).kind, flows.column(name).role, line.tolist())
        for name, line in zip(flows.features, flows.read(slice(None), flows.features), strict=True)
    }
    return cells, [flows.classes.names[label] for label in flows.labels()]


def clean():
    return content(hettui.load(table()))


def repairs(flows):
    return {(r.kind, r.column): (r.count, r.line) for r in flows.origin.repairs}
