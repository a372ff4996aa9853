import ipaddress
import operator
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.flows.filters import FilterError, all_of, filtered, matching, narrow, quoted
from tests.engine.blocks import in_blocks
from tests.real_data import ARGUS, IOT23, UNSW

NOON = datetime(2021, 3, 4, 12, tzinfo=UTC).timestamp()
ZEEK = pd.DataFrame(
    {
        "ts": NOON + np.array([0, 0.5, 59.9, 60, 43_000, 43_300]),
        "uid": ["Ca", "Cb", "Cc", "Cd", "Ce", "Cf"],
        "id.orig_h": ["10.0.0.1", "10.255.0.2", "11.0.0.1", "fe80::1", "FE80:0::2", "10.0.0.10"],
        "id.orig_p": [50_000, 50_001, 53, 50_003, 50_004, 50_005],
        "id.resp_h": ["8.8.8.8", "8.8.8.8", "10.0.0.1", "ff02::fb", "2001:db8::1", "1.1.1.1"],
        "id.resp_p": [53, 80, 1024, 5353, 443, 0],
        "proto": ["udp", "tcp", "udp", "udp", "TCP", "icmp"],
        "service": ["dns", "http", None, "dns", "ssl,http", None],
        "duration": [0.003, 2.5, np.nan, 90, 7200, 0],
        "orig_bytes": [40, 1500, np.nan, 10, 2e6, np.nan],
        "resp_bytes": [60, 500, np.nan, np.nan, 1, 0],
        "conn_state": ["SF", "SF", "S0", "S0", "RSTO", "OTH"],
        "history": ["Dd", "ShADad", "D", "d", "Sr", "a_b"],
        "label": ["Benign", "Web Attack", "Benign", "Scan", "Benign", "Scan"],
    }
)
CIC = pd.DataFrame(
    {
        "Destination Port": [80, 53, 22],
        "Protocol": [6, 17, 6],
        "Flow Duration": [3, 1_500_000, 70_000_000],
        "Total Fwd Packets": [2, 1, 9],
        "Total Backward Packets": [0, 1, 9],
        "Total Length of Fwd Packets": [12, 40, 900],
        "Total Length of Bwd Packets": [0, 80, 900],
        "Flow Bytes/s": [np.inf, 80.0, 25.7],
        "Flow IAT Mean": 1,
        "Label": ["BENIGN", "DDoS", "BENIGN"],
    }
)


@pytest.fixture(scope="module")
def zeek():
    return hettui.load(ZEEK)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("proto=tcp dport<1024 src=10.0.0.0/8 label!=normal", [1]),
        ("  ", [0, 1, 2, 3, 4, 5]),
        ("proto = TCP", [1, 4]),
        ("proto=6,1", [1, 4, 5]),
        ("dport==0x35", [0]),
        ("dport=53, 80..1024", [0, 1, 2, 4]),
        ("dport=1,2,3,4,5,6,7,50..2000,60..70,5353", [0, 1, 2, 3, 4]),
        ("port=53", [0, 2]),
        ("port!=53", [1, 3, 4, 5]),
        ("host=10.0.0.1", [0, 2]),
        ('src="10.0.0.0/8"', [0, 1, 5]),
        ("src=10.0.0.2..10.255.0.2", [1, 5]),
        ("src=0.0.0.0/0", [0, 1, 2, 5]),
        ("host=::/0", [3, 4]),
        ("src=fe80::/10 dst!=ff00::/8", [4]),
        ("src=fe80::2", [4]),
        ('src=11.0.0.0/8,fe80::1,"10.0.0.1",*.10', [0, 2, 3, 5]),
        ("src=10.0.*", [0, 5]),
        ("service~HTTP", [1, 4]),
        ("service!~http,dns", [2, 5]),
        ('service=""', [2, 5]),
        ('service="ssl,http"', [4]),
        ("history=d", [2, 3]),
        ('history="d"', [3]),
        ("history=_", []),
        ("uid=cb,Cf", [1, 5]),
        ("bytes=100,2k,10", [0, 1, 3]),
        ("bytes>1.5M", [4]),
        ('bytes=""', [2]),
        ("duration<=3ms", [0, 5]),
        ("duration=1min..2h", [3, 4]),
        ("duration!=0", [0, 1, 2, 3, 4]),
        ("label='Web Attack'", [1]),
        ("label=benign", [0, 2, 4]),
        ("row=2..3,6", [1, 2, 5]),
        ("time=2021-03-04", [0, 1, 2, 3, 4]),
        ("time>2021-03-04", [5]),
        ("time<=2021-03-04T12:00", [0, 1, 2]),
        ("time>=2021-03-04 12:00:00.5 time<12:01 time>1:00", [1, 2]),
        ("time=2021-03-04T13:01+01:00", [3]),
        ("time=23:00..00:30", [4, 5]),
        ("time=2021-03-04T23:00..00:30", [4, 5]),
        (f"time={NOON}..{NOON + 0.5}", [0, 1]),
        ("dport=53 or dport=80 proto=udp", [0]),
        ("(dport=53 OR dport=80) and not proto=udp", [1]),
        ("!(dport=53||dport=80)&&state=S0", [2, 3]),
    ],
)
def test_a_filter_keeps(zeek, text, rows):
    assert matching(zeek, text).tolist() == rows


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("proto=tcp", [0, 2]),
        ("Flow Duration>3 Total Fwd Packets<5", [1]),
        ("flow_duration=3", [0]),
        ("duration=1.5,3us", [0, 1]),
        ('"Flow Bytes/s"=inf', [0]),
        ("Label!=normal", [1]),
        ("packets=2", [0, 1]),
    ],
)
def test_roles_hide_how_a_format_stores_them(text, rows):
    assert matching(hettui.load(CIC), text).tolist() == rows


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ("proto=tcp dprot<5", 10, "Did you mean dport"),
        ("label!=nromal", 7, "Did you mean normal"),
        ("label=Web Attack dport=80", 6, "no class 'Web'"),
        ("state=a b dport=80", 8, "spaces needs quotes"),
        ("tcp", 0, "needs ="),
        ("dport=", 6, "expected a value"),
        ("dport=>5", 6, "expected a value"),
        ("dport=http", 6, "holds numbers"),
        ("dport=9..1", 6, "backwards"),
        ("dport<1,2", 0, "a list goes with"),
        ("dport~8", 0, "looks inside text"),
        ("state<SF", 6, "has no order"),
        ("src=10.0.0.0/33", 4, "no network"),
        ("src!=10.0.0", 5, "no address"),
        ("dport=80-443", 6, "range as 80..443"),
        ("src=::1..10.0.0.1", 4, "same version"),
        ("time>2021-02-30", 5, "no time"),
        ("packets>1", 0, "have no packets"),
        ("state=S\udc80", 7, "no character"),
        ("(dport=1", 0, "never closed"),
        ("dport=1)", 7, "closes nothing"),
        ('state="SF', 6, "never closed"),
        ("dport=1 or", 10, "expected a condition"),
        ("__import__('os').getcwd()", 0, "needs ="),
        ("(" * 5000, 51, "nests at most"),
        ("x" * 200_000, 100_000, "at most 100,000"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_pointed_at(zeek, text, position, words):
    with pytest.raises(FilterError, match=words) as caught:
        matching(zeek, text)
    assert caught.value.position == position


PIECES = ["dport", "src", "time", "uid", "label", "=", "!=", "<", "~", "(", ")", '"', "..", ","]
PIECES += [" ", " or ", "not ", "1", "1e999999999", "::", "/", "*", "\\", "12:00", "é", "\udc80"]


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_a_filter_or_a_filter_error(zeek, text):
    for whole in (text, f"src={text}", f"time>{text}"):
        try:
            places, most = matching(zeek, whole), len(zeek) - 1
        except FilterError as error:
            places, most = [error.position], len(whole)
        assert all(0 <= place <= most for place in places)


SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "a": RANDOM.choice([-1.5, 0, 1, 2, np.nan], 200),
        "peer": [f"10.{x}.0.{y}" for x, y in RANDOM.integers(0, 256, (200, 2))],
    }
)
CONDITIONS = st.recursive(
    st.builds(
        lambda sign, at: (f"a{sign}{at}", lambda row: SIGNS[sign](row.a, at)),
        st.sampled_from(list(SIGNS)),
        st.sampled_from([-1.5, 0, 1, 3]),
    )
    | st.builds(
        lambda net: (f"peer={net}", lambda row: ipaddress.ip_address(row.peer) in net),
        st.builds(
            lambda x, bits: ipaddress.ip_network(f"10.{x}.0.0/{bits}", strict=False),
            st.integers(0, 255),
            st.integers(7, 12),
        ),
    ),
    lambda inner: (
        st.builds(lambda x: (f"not ({x[0]})", lambda row: not x[1](row)), inner)
        | st.builds(lambda x, y: (f"{x[0]} or {y[0]}", lambda r: x[1](r) or y[1](r)), inner, inner)
        | st.builds(lambda x, y: (all_of(x[0], y[0]), lambda r: x[1](r) and y[1](r)), inner, inner)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def table():
    return hettui.load(TABLE)


@given(CONDITIONS, st.sampled_from([7, 64, 1000]))
def test_filters_agree_with_a_row_by_row_check(table, condition, block_rows):
    text, holds = condition
    found = matching(in_blocks(table, block_rows), text)
    assert found.tolist() == [row.Index for row in TABLE.itertuples() if holds(row)]


@pytest.mark.parametrize("sign", ["<", "<=", "=", ">=", ">"])
@pytest.mark.parametrize("bound", ["-inf", "-1", "0", "1.5", "2", "255", "256", "1e30", "inf"])
def test_narrow_whole_numbers_compare_as_any_others(sign, bound):
    frame = pd.DataFrame({"n": [0, 1, 2, 255]})
    expected = frame.query(f"n {'==' if sign == '=' else sign} {bound}")
    assert matching(hettui.load(frame), f"n{sign}{bound}").tolist() == expected.index.tolist()


def test_a_column_that_is_worked_out_when_read_can_be_filtered():
    flows = hettui.load(hettui.sample_file(), features="portable")
    for name in flows.behaviour:
        cells = flows.read(slice(None), [name], raw=True)[0]
        assert matching(flows, f"{quoted(name)}>0").tolist() == np.flatnonzero(cells > 0).tolist()


def test_a_quoted_value_matches_only_itself():
    values = ['a"b', "a\\", "a\\\\", "it's", "a*", "A*", "x or y", "1..2", "10.0.0.0/8", "10.0.0.1"]
    flows = hettui.load(pd.DataFrame({'odd "name" (x)': values, "n": np.arange(10) / 3}))
    name = quoted(flows.columns[0].name)
    for row, value in enumerate(values):
        assert matching(flows, f"{name}={quoted(value)}").tolist() == [row]
        assert matching(flows, f"n={quoted(np.float64(row / 3))}").tolist() == [row]


def test_filtered_rows_keep_their_place_in_the_input(zeek):
    twice = filtered(filtered(zeek, "proto=udp"), "state=S0")
    assert twice.input_rows().tolist() == [3, 4]
    assert twice.narrowed == ("filtered by proto=udp", "filtered by state=S0")


def test_where_reports_no_match_and_bad_syntax_in_one_line(cli, tmp_path):
    ZEEK.to_csv(tmp_path / "conn.csv", index=False)
    nothing = cli("flows", tmp_path / "conn.csv", "--where", "dport=9")
    assert (nothing.code, nothing.out) == (1, "")
    assert "none of the 6 flows matches" in nothing.err.splitlines()[-1]
    faulty = cli("flows", tmp_path / "conn.csv", "--where", "dprot=9")
    assert (faulty.code, faulty.err.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("file", "protocol", "port"),
    [(UNSW, "proto", "dsport"), (IOT23, "proto", "id.resp_p"), (ARGUS, "Proto", "Dport")],
)
def test_one_filter_serves_every_real_format(shared, file, protocol, port):
    flows = hettui.load(shared / file)
    cells = flows.frame()
    wanted = (cells[protocol] == "tcp") & (cells[port] < 1024) & (flows.labels() != 0)
    found = matching(flows, "proto=tcp dport<1024 label!=normal")
    assert found.tolist() == np.flatnonzero(wanted).tolist() != []


def test_a_live_log_may_be_asked_for_a_class_that_it_has_not_shown():
    flows = hettui.load(pd.DataFrame({"size": [1, 2], "label": ["normal", "dos"]}))
    assert matching(flows, "label=worm or size=2", any_class=True).tolist() == [1]
    assert matching(flows, "label!=worm", any_class=True).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("state!=SFF", ["state is never 'SFF'. Did you mean SF?"]),
        ('not (state="sf" or dport=1)', ["state is never 'sf'. Did you mean SF?"]),
        ("service=dns,htpp", ["service is never 'htpp'. Did you mean http?"]),
        ("state!=X*", ["state is never 'X*'. Its values are OTH, RSTO, S0, SF."]),
        ("service!~smb", ["service never contains 'smb'."]),
        ("history!=q,r,s,t", [f"history is never {c!r}." for c in "qrs"]),
        ("src!=172.16.0.0/12", ["src is never '172.16.0.0/12'."]),
        ("uid!=Cz", ["uid is never 'Cz'."]),
        ("state=sf,S* service~ssl proto=6 dport!=1 label!=normal uid=ca", []),
        ('host=8.8.8.8,fe80::/10,external service!=""', []),
        ("state!=" + ",".join(f"S{n}" for n in range(21)), []),
    ],
)
def test_text_that_no_cell_holds_is_named_and_is_no_fault(zeek, text, notes):
    flows, rows = narrow(zeek, text)
    assert rows.tolist() == matching(zeek, text).tolist()
    assert len(flows.notes) == len(notes)
    assert all(map(str.startswith, flows.notes, notes)), flows.notes


def test_commands_name_a_mistyped_value_and_give_what_they_would(cli, tmp_path):
    log = tmp_path / "conn.csv"
    ZEEK.to_csv(log, index=False)
    note = "state is never 'SFF'. Did you mean SF?"
    every = cli("flows", log, "--format", "csv")
    typo = cli("flows", log, "--format", "csv", "--where", "state!=SFF")
    assert (typo.code, typo.out, typo.err) == (0, every.out, f"{every.err}hettui: {note}\n")
    nothing = cli("flows", log, "--where", "state=SFF")
    assert nothing.code == 1
    assert note in nothing.err
    groups = cli("flows", log, "--group-by", "state", "--having", "state!=SFF", "--format", "csv")
    assert groups.code == 0
    assert note in groups.err
    watched = cli("watch", log, "--once", "--where", "state!=SFF")
    assert watched.code == 0
    assert watched.err.count(note) == 1
