import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hettui
from hettui.core.runners import Runner
from hettui.engine.features.connections.table import connections_of, gathered
from hettui.engine.features.portable.derive import portable
from tests.engine.connections.described import by_role, described, verdicts
from tests.engine.connections.logs import SENSORS, netflow, random_connections, truth
from tests.engine.portable.logs import random_log


@settings(max_examples=30)
@given(
    seed=st.integers(0, 1000),
    sensor=st.sampled_from(list(SENSORS)),
    count=st.integers(1, 40),
    ports=st.sampled_from([1, 10_000]),
    block=st.sampled_from([7, 1000]),
    order=st.sampled_from(["file", "time"]),
)
def test_the_rows_give_back_the_connections(seed, sensor, count, ports, block, order):
    connections = random_connections(seed, count, ports)
    log = SENSORS[sensor](connections).sample(frac=1, random_state=seed)
    flows = replace(hettui.load(log, order=order), runner=Runner(block_rows=block))
    joined = connections_of(flows)
    assert sorted(described(joined.flows)) == truth(connections)
    ports = ["source_port", "destination_port"]
    of_rows = joined.for_rows(by_role(joined.flows, ports).to_numpy())
    assert (np.sort(of_rows) == np.sort(by_role(flows, ports))).all()


def test_rows_that_are_connections_are_left_as_they_are():
    flows = hettui.load(random_log(0, 50))
    assert connections_of(flows).flows is flows


def test_suricatas_netflow_events_are_halves(tmp_path):
    def event(source, destination, flags):
        when = {"start": "2024-05-06T12:53:20.1+0000", "end": "2024-05-06T12:53:20.1+0000"}
        names = ["src_ip", "src_port", "dest_ip", "dest_port"]
        ends = dict(zip(names, source + destination, strict=True))
        kind = {"timestamp": when["end"], "flow_id": 1, "event_type": "netflow", "proto": "TCP"}
        counts = {"netflow": {"pkts": 1, "bytes": 60, **when}, "tcp": {"tcp_flags": flags}}
        return json.dumps(kind | ends | counts) + "\n"

    client = ["10.0.0.1", 81]
    server = ["10.0.0.2", 50_000]
    log = tmp_path / "eve.json"
    log.write_text(event(server, client, "14") + event(client, server, "02"))
    (connection,) = described(connections_of(hettui.load(log)).flows)
    assert connection[1:] == (*client, *server, 0, 1, 60, 1, 60, "rejected")


def test_argus_is_known_by_its_arrows_alone():
    udp = [one for one in random_connections(5, 40) if one.protocol == "udp"]
    flows = hettui.load(SENSORS["argus"](udp).drop(columns="State"))
    assert sorted(described(connections_of(flows).flows)) == truth(udp)


def test_portable_rows_keep_their_connections():
    rows = hettui.load(netflow(random_connections(6, 20)))
    joined = connections_of(portable(rows))
    assert verdicts(joined.flows) == verdicts(connections_of(rows).flows)
    features = portable(rows).features
    of_rows = joined.for_rows(joined.flows.read(slice(None), features).T)
    assert joined.flows.behaviour == features
    np.testing.assert_array_equal(of_rows, portable(rows).read(slice(None), features).T)


def test_a_filter_chooses_connections_and_splits_none():
    connections = random_connections(1, 30)
    joined = connections_of(hettui.load(netflow(connections), where="src_port=443"))
    replied = [c for c in connections if c.server_port == 443 and c.outcome != "unanswered"]
    assert sorted(described(joined.flows)) == truth(replied) != []


@pytest.mark.parametrize("places", [[], [5], [0, 3, 9, 17, 28], [28, 3, 3, 9]])
def test_gathered_connections_are_the_same_in_fewer_parts(places):
    flows = replace(hettui.load(netflow(random_connections(1, 30))), runner=Runner(block_rows=4))
    chosen = connections_of(flows).flows.select(np.array(places, int), "some")
    assert described(gathered(chosen)) == described(chosen)
    assert not places or len(gathered(chosen).store.sizes) <= 2


def test_a_sensor_that_sees_one_direction_does_not_call_flows_unanswered():
    log = netflow(random_connections(2, 40))
    outward = hettui.load(log[log["src_port"] >= 40_000])
    assert set(verdicts(connections_of(outward).flows)) == {"answered", "unknown"}
    assert "is_unanswered" not in portable(outward).features


@pytest.mark.parametrize("blank", ["", "-", None])
def test_a_missing_address_is_no_host(blank):
    log = netflow(random_connections(3, 10))
    nameless = pd.concat([log[:1]] * 5).assign(src_ip=blank, dst_ip=blank)
    flows = hettui.load(pd.concat([log, nameless]), order="file")
    assert len(connections_of(flows).flows) == 15
    counts = portable(flows).frame(columns=["host_flows_2s", "client_flows_last100"])
    assert (counts[-5:] == 1).all(axis=None)


def test_every_row_has_its_connections_portable_features_whatever_the_sensor():
    connections = random_connections(4, 40)
    tables = []
    for sensor in ("netflow", "argus"):
        rows = hettui.load(SENSORS[sensor](connections), order="time")
        derived = pickle.loads(pickle.dumps(portable(rows)))
        assert len(derived) == len(rows)
        names = ["duration", "source_packets", "is_unanswered", "is_rejected", "host_flows_2s"]
        features = derived.frame(columns=names).groupby(connections_of(rows).of_rows)
        assert (features.nunique() == 1).all(axis=None)
        tables.append(sorted(features.first().itertuples(index=False)))
    assert tables[0] == tables[1]
    assert len(tables[0]) == 40


@pytest.mark.parametrize(
    ("case", "count", "initiator", "rejected"),
    [
        ("nfdump_scan.csv", 1005, "192.168.1.10", 995),
        ("nfdump_scan_bidirectional.csv", 1005, "192.168.1.10", 995),
        ("argus_scan_default.csv", 1013, "192.168.1.10", 995),
        ("argus_scan_z.csv", 1013, "192.168.1.10", 995),
        ("nfdump_browsing.csv", 34, "141.142.220.118", 0),
        ("argus_one_ssh_session.csv", 1, "10.0.0.1", 0),
    ],
)
def test_the_sensors_own_output(shared, case, count, initiator, rejected):
    connections = connections_of(hettui.load(shared / "cases" / case)).flows
    assert len(connections) == count
    assert by_role(connections, ["source"])["source"].mode()[0] == initiator
    assert verdicts(connections).count("rejected") == rejected
