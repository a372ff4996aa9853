import json

import pandas as pd
import pytest

import hettui
from hettui.flows.columns import Role
from tests.real_data import IOT23, KDD, UNSW

FILES = {
    "unsw/UNSW-NB15_1_first20000.csv": ("UNSW-NB15", 20_000, 47),
    "unsw/UNSW-NB15_4_excerpt10.csv": ("UNSW-NB15", 10, 47),
    "unsw/UNSW_NB15_partition_82k.zip": ("UNSW-NB15 partition", 82_332, 42),
    "unsw": ("UNSW-NB15", 20_010, 47),
    "kdd/kddcup.data_10_percent.gz": ("KDD Cup 99", 494_021, 41),
    "kdd/KDDTrain+_20Percent.txt": ("NSL-KDD", 25_192, 41),
    "kdd/KDDTest+.txt": ("NSL-KDD", 22_544, 41),
    "kdd/KDDTest-21.arff": ("NSL-KDD", 11_850, 41),
    "cic/ids2017-ml_Friday-DDos_head9998.csv": ("CIC-IDS2017", 9_998, 78),
    "cic/ids2017-ml_Thursday-Infilteration_head999_plus7webattack.csv": ("CIC-IDS2017", 1_006, 78),
    "cic/ids2017-ml_Tuesday_head999.csv": ("CIC-IDS2017", 999, 78),
    "cic/ids2017-trafficlabelling_Friday-DDos_head.csv": ("CIC-IDS2017", 299, 83),
    "cic/ids2017_webattacks_thinned.csv": ("CIC-IDS2017", 7_267, 82),
    "cic/ids2018_shuffled_sample.csv": ("CSE-CIC-IDS2018", 180, 79),
    "flows/iot23_conn.log.labeled": ("Zeek", 23_145, 20),
    "flows/argus_labelled_tabs.binetflow": ("Argus", 6_724, 15),
    "flows/ctu13_slice.csv": ("Argus", 531, 14),
    "flows/zeek_conn.json.log": ("Zeek", 1_000, 20),
    "flows/zeek_horizontal-scan_conn.log": ("Zeek", 41, 20),
    "flows/zeek_ssh-bruteforce_conn.log": ("Zeek", 63, 21),
    "flows/suricata_eve.json": ("Suricata", 3_512, 22),
    "flows/nfdump.csv": ("nfdump", 4_593, 48),
    "flows/nf-bot-iot-v2_shuffled_head5000.csv": ("NF NetFlow", 5_000, 43),
    "pcap/evilfingers_nmap_syn_scan.pcap": ("Capture", 1_005, 20),
    "pcap/lgog_networking_commands.pcapng": ("Capture", 18, 20),
    "pcap/zeek_ftp-bruteforce.pcap": ("Capture", 30, 20),
    "andmal/andmal2020_dynamic.csv.gz": ("CCCS-CIC-AndMal-2020", 28_380, 141),
}
ENDPOINTS = [Role.SOURCE, Role.SOURCE_PORT, Role.DESTINATION, Role.DESTINATION_PORT, Role.PROTOCOL]


@pytest.mark.parametrize("name", FILES)
def test_it_loads_with_no_options(shared, name):
    flows = hettui.load(shared / "data" / name)
    assert (flows.origin.format, len(flows), len(flows.features)) == FILES[name]
    if name.startswith(("flows", "pcap")):
        assert all(map(flows.with_role, [*ENDPOINTS, Role.DURATION, Role.SOURCE_BYTES]))


def test_the_wikipedia_capture_gives_zeeks_flows(shared):
    def summary(name):
        flows = hettui.load(shared / "data/pcap" / name)
        roles = [*ENDPOINTS, Role.SOURCE_PACKETS, Role.SOURCE_BYTES, Role.STATE]
        return sorted(flows.frame()[[flows.with_role(r).name for r in roles]].to_numpy().tolist())

    ours = summary("zeek_wikipedia.pcap")
    assert (len(ours), ours) == (34, summary("zeek_wikipedia.conn.log"))


def test_iot23_maps_as_expected(shared):
    expected = json.loads((shared / "expected/map_iot23.json").read_text())
    result = hettui.map(shared / IOT23)
    attacks = pd.DataFrame(expected["attacks"])
    for name, cells in attacks.items():
        found = [list(one) if isinstance(one, tuple) else one for one in result.attacks[name]]
        assert found == (pytest.approx(list(cells)) if cells.dtype == float else list(cells))


@pytest.mark.parametrize(("path", "column"), [(UNSW, "sttl"), (KDD, "count")])
def test_the_audit_finds_the_known_leaks(shared, path, column):
    assert hettui.info(shared / path).leaks.set_index("column")["leak"][column]
