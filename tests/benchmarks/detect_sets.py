"""The labelled logs that the detector is measured on, and the cases made from each."""

import numpy as np
import pandas as pd

import hettui
from hettui.engine.evaluation.truth import judged_labels
from hettui.flows.columns import Role
from tests import real_data
from tests.real_data import SHARED

THINNED_SHARE = 0.02
THINNINGS = 3
TTL = ("sttl", "dttl", "ct_state_ttl")
FILES = {
    "UNSW": real_data.UNSW,
    "IoT-23": real_data.IOT23,
    "Argus": real_data.ARGUS,
    "CIC web": real_data.CIC_WEB,
    "KDD": real_data.KDD,
    "NSL test": real_data.NSL_TEST,
}
ATTACKS = {
    "data/pcap/evilfingers_nmap_syn_scan.pcap": ("192.168.1.10", "192.168.1.25", "*"),
    "data/pcap/zeek_ftp-bruteforce.pcap": ("192.168.56.1", "192.168.56.101", "tcp/21"),
    "data/flows/zeek_ssh-bruteforce_conn.log": ("192.168.64.6", "192.168.64.28", "tcp/22"),
}
ZEEK = {
    Role.TIME: "ts",
    Role.SOURCE: "id.orig_h",
    Role.SOURCE_PORT: "id.orig_p",
    Role.DESTINATION: "id.resp_h",
    Role.DESTINATION_PORT: "id.resp_p",
    Role.PROTOCOL: "proto",
    Role.DURATION: "duration",
    Role.SOURCE_BYTES: "orig_ip_bytes",
    Role.DESTINATION_BYTES: "resp_ip_bytes",
    Role.SOURCE_PACKETS: "orig_pkts",
    Role.DESTINATION_PACKETS: "resp_pkts",
}


def labelled_set(name, **options):
    flows = hettui.load(SHARED / FILES[name], **options)
    if name == "UNSW":  # its three TTL columns give the label away
        return flows.exclude(TTL)
    return flows.select(np.arange(150_000), "the first 150,000") if name == "KDD" else flows


def families():
    """The labelled logs in time order, by family. Each of the six sets is a family by itself."""
    found = {name: [labelled_set(name)] for name in FILES}
    for family in ("iot23", "ctu_normal", "westermo"):
        paths = sorted((SHARED / "data/networks").glob(f"{family}_*"))
        found[family] = [hettui.load(path, order="time") for path in paths]
    return found


def benign(flows):
    return flows.select(np.flatnonzero(judged_labels(flows) == 0), "normal rows")


def thinned(flows, seed):
    """Every row but the attacks, and at most 2% as many attack rows as normal ones, in order."""
    labels = judged_labels(flows)
    attacks = np.flatnonzero(labels > 0)
    count = min(round(THINNED_SHARE * np.sum(labels == 0)), len(attacks))
    kept = np.random.default_rng(seed).choice(attacks, count, False)
    return flows.select(np.sort(np.append(np.flatnonzero(labels <= 0), kept)), "thinned")


def baseline_and_rest(flows):
    """The first 30% of the normal rows, or 10,000 at most, and all the other rows."""
    normal = np.flatnonzero(judged_labels(flows) == 0)
    first = normal[: min(10_000, int(0.3 * len(normal)))]
    rest = np.setdiff1d(np.arange(len(flows)), first)
    return flows.select(first, "baseline"), flows.select(rest, "the rest")


def common_columns(flows):
    """Flows of any sensor under Zeek's names, so that two sensors' flows can be mixed."""
    names = {
        flows.with_role(role).name: name for role, name in ZEEK.items() if flows.with_role(role)
    }
    table = flows.frame(columns=list(names)).rename(columns=names)
    return table.assign(proto=table["proto"].str.lower())


def mixed(attack, ordinary):
    """The attack's flows, moved in time to start in the middle of the ordinary ones."""
    attack, ordinary = common_columns(attack), common_columns(ordinary)
    attack["ts"] += ordinary["ts"].median() - attack["ts"].median()
    both = pd.concat([ordinary, attack], join="inner")
    return hettui.load(both.sort_values("ts", kind="stable", ignore_index=True))
