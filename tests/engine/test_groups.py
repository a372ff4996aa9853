import json

import numpy as np
import pandas as pd
import pytest

import hettui
from hettui.engine.listing import grouping
from hettui.engine.listing.groups import group_flows
from hettui.engine.listing.settings import ListSettings
from tests.engine.blocks import in_blocks

KEYS = ["id.orig_h", "id.resp_p", "service", "duration", "wide", "far", "uid", "ts:1h", "class"]


def random_log(seed, rows=300):
    random = np.random.default_rng(seed)

    def of(*values):
        return [values[at] for at in random.integers(len(values), size=rows)]

    return pd.DataFrame(
        {
            "ts": np.sort(1.7e9 + random.random(rows) * 20_000) + of(*[0] * 20, np.nan),
            "uid": [f"C{n}" for n in random.integers(250, size=rows)],
            "id.orig_h": of(None, *(f"10.0.0.{n}" for n in range(9))),
            "id.resp_h": of(None, "::1", *(f"8.0.0.{n}" for n in range(20))),
            "id.resp_p": of(np.nan, 0, 22, 65_535),
            "service": of(None, "dns", "ssl", 'a"; --'),
            "duration": of(np.nan, 0.0, -0.0, 0.5, 1e3, np.inf),
            "orig_bytes": of(np.nan, 0, 40, 3e9),
            "resp_bytes": of(np.nan, 7),
            "wide": pd.array(of(None, 0, 2**64 - 1, 2**64 - 2, 2**53 + 1, 2**53), "UInt64"),
            "far": of(-(2**50), 2**50, 1),
            "label": of("normal", "normal", "scan", "dos"),
        }
    )


@pytest.mark.parametrize("seed", range(24))
def test_groups_equal_those_of_pandas(seed, monkeypatch):
    monkeypatch.setattr(grouping, "SMALL_TABLE", [0, 1 << 22][seed % 2])
    log = random_log(seed)
    others = np.random.default_rng(seed).choice(KEYS, seed % 3)
    by = list(dict.fromkeys([KEYS[seed // 2 % len(KEYS)], *map(str, others)]))
    flows = in_blocks(hettui.load(log, order="file", label="label"), 64)
    result = group_flows(flows, ListSettings(group_by=by, sort="flows"))
    log["ts:1h"] = log["ts"] // 3600 * 3600
    log["class"] = log["label"]
    log["size"] = log[["orig_bytes", "resp_bytes"]].sum(axis=1)
    log["is_scan"] = log["label"] == "scan"
    groups = log.groupby(by, dropna=False, sort=False)
    expected = groups.agg(
        flows=("size", "size"),
        bytes=("size", "sum"),
        destinations=("id.resp_h", "nunique"),
        first=("ts", "min"),
        last=("ts", "max"),
        scan_share=("is_scan", "mean"),
    )
    expected = expected.reset_index().sort_values("flows", kind="stable")
    for name in expected.columns.drop("scan_share" if "class" in by else []):
        cells = [[None if pd.isna(c) else c for c in t[name]] for t in (result.groups, expected)]
        assert cells[0] == cells[1], name
    numbers = groups.ngroup().to_numpy()
    assert result.rows_of(0).tolist() == np.flatnonzero(numbers == expected.index[0]).tolist()


def test_a_timeline_shows_when_a_group_was_busy():
    times = [0] * 8 + [160] + [75] * 2 + [np.nan]
    log = pd.DataFrame({"ts": 1.7e9 + np.array(times), "service": list("aaaaaaaaabbc")})
    listing = group_flows(hettui.load(log), ListSettings(group_by="service")).listing
    assert listing.frame()["timeline"].tolist() == [f"▇{'':14}▁", f"{'':7}▇{'':8}", " " * 16]


def test_the_command_filters_sorts_and_keeps_its_keys(cli):
    words = ["--group-by=bytes", "--group-by=time:1d", "--having=flows>2", "--sort=bytes_"]
    groups = json.loads(cli("flows", hettui.sample_file(), *words, "--format=json").out)["groups"]
    assert {"bytes", "time:1d", "flows", "bytes_", "first", "last"} < groups[0].keys()
    assert all(g["flows"] > 2 and g["bytes_"] == g["bytes"] * g["flows"] for g in groups)
    assert [g["bytes_"] for g in groups] == sorted(g["bytes_"] for g in groups)


def test_flows_without_bytes_or_times():
    flows = hettui.load(pd.DataFrame({"kind": list("abb")}))
    groups = group_flows(flows, ListSettings(group_by="kind")).groups
    assert groups["flows"].tolist() == [2, 1]
    assert groups[["bytes", "first", "last"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("name", "words"),
    [("host", "one of them"), ("time:0s", "no length"), ("src:1h", "no times"), ("dprot", "dport")],
)
def test_a_bad_key_is_explained(cli, name, words):
    run = cli("flows", hettui.sample_file(), "--group-by", name)
    assert run.code == 2
    assert words in run.err


def test_shares_are_rounded_for_people_only(tmp_path):
    frame = pd.DataFrame({"load_share": [0.12345] * 3, "label": ["normal", "dos", "dos"]})
    groups = hettui.group(frame, "load_share")
    hettui.save(groups, tmp_path / "groups.md")
    hettui.save(groups, tmp_path / "groups.csv")
    assert {"0.12345", "0.667"} <= set((tmp_path / "groups.md").read_text().split())
    assert str(2 / 3) in (tmp_path / "groups.csv").read_text()
