"""Addresses against networks, with `ipaddress` as the oracle."""

import ipaddress

import pyarrow as pa

from hettui.flows.addresses import has_address, is_inside


def test_ipv6_is_inside_up_to_a_networks_very_ends():
    network = ipaddress.ip_network("2001:db8:100::/40")
    ends = [network[0] - 1, network[0], network[256], network[-1], network[-1] + 1]
    texts = [spelling for end in ends for spelling in (str(end), end.exploded.upper())]
    expected = [ipaddress.ip_address(text) in network for text in texts]
    assert is_inside(pa.array(texts), [str(network)]).tolist() == expected


def test_ipv6_has_other_spellings():
    inside = ["::", "fe80::1%eth0", "::ffff:10.0.0.0", "::ffff:a00:1"]
    others = ["::ffff:8.8.8.0", "::fffe:10.0.0.1", "12:30", "fd00::1::2", "fd00::\0", "é:"]
    assert is_inside(pa.array(inside)).all()
    assert not is_inside(pa.array(others)).any()


def test_what_pandas_and_spreadsheets_write_for_nothing_is_no_address():
    assert not has_address(pa.array(["<NA>", "#N/A", "NaT"])).any()
