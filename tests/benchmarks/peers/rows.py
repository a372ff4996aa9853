"""Listing and rewriting rows."""

import tempfile
from ipaddress import ip_address, ip_network
from pathlib import Path

import numpy as np


def listed(data, file):
    """Each distinct address is looked up once for each length of prefix in the list."""
    networks = set(map(ip_network, Path(file).read_text().split()))
    starts = {(32 - one.prefixlen, int(one.network_address)) for one in networks}
    shifts = {shift for shift, _ in starts}
    addresses = {text: int(ip_address(text)) for text in data.frame.dst_ip.unique()}
    hits = [t for t, n in addresses.items() if any((s, n >> s << s) in starts for s in shifts)]
    data.frame.iloc[np.flatnonzero(data.frame.dst_ip.isin(hits))[:20]].to_string()


def filtered(data):
    frame = data.frame
    kept = (frame.proto == "tcp") & (frame.dst_port < 1024) & (frame.src_bytes > 500)
    frame.iloc[np.flatnonzero(kept & (frame.label != "normal"))[:20]].to_string()


def sorted_top(data):
    """The 20 rows that a command shows need no full sort."""
    data.frame.loc[data.frame.src_bytes.nlargest(20).index].to_string()


def sorted_all(data):
    """A table that scrolls needs the whole order."""
    order = data.frame.src_bytes.sort_values(ascending=False, kind="stable").index
    data.frame.loc[order[:20]].to_string()


def convert(data):
    with tempfile.TemporaryDirectory(dir=data.path.parent) as folder:
        data.frame.to_parquet(f"{folder}/flows.parquet", compression="zstd")
