"""A key=value log and a Zeek folder with context, both synthetic, against pandas."""

import re

import numpy as np
import pandas as pd

import hettui
from tests.benchmarks.harness import WORK, best_of, compare

PAIR = re.compile(r'([\w.-]+)=(?:"([^"]*)"|(\S*))')


def addresses(rng, rows):
    return "10.9." + pd.Series(rng.integers(0, 2_500, rows)).map(lambda n: f"{n // 250}.{n % 250}")


def write_pairs(path, rows):
    rng = np.random.default_rng(0)
    ends = zip(addresses(rng, rows), addresses(rng, rows), strict=True)
    path.write_text(
        "".join(
            f'<189>eventtime={1_715_000_000 + n} devname="gate" type="traffic" srcip={source}'
            f' srcport={1_024 + n % 60_000} dstip={target} dstport=443 proto=6 action="accept"'
            f' policyname="Out to web" duration={n % 90} sentbyte={n % 9_001} rcvdbyte={n % 701}\n'
            for n, (source, target) in enumerate(ends)
        )
    )


def read_pairs(path):
    with path.open() as lines:
        frame = pd.DataFrame([{k: a or b for k, a, b in PAIR.findall(line)} for line in lines])
    numbers = ["eventtime", "srcport", "dstport", "proto", "duration", "sentbyte", "rcvdbyte"]
    return frame.astype(dict.fromkeys(numbers, int))


def write_zeek(folder, rows):
    rng = np.random.default_rng(0)
    ends = {"id.orig_h": addresses(rng, rows), "id.resp_h": addresses(rng, rows)}
    base = pd.DataFrame({"ts": 1.7e9 + np.arange(rows) / 100, "uid": "C", **ends})
    base["uid"] += pd.Series(rng.permutation(rows) + 10**15).astype(str)
    names = "site" + pd.Series(rng.integers(0, 5_000, rows)).astype(str) + ".example"
    logs = {
        "conn": base.assign(conn_state="SF", orig_bytes=np.arange(rows)),
        "ssl": base.assign(server_name=names)[::3],
        "dns": base.assign(query=names, answers=addresses(rng, rows))[1::3],
    }
    folder.mkdir(exist_ok=True)
    for name, log in logs.items():
        header = "\t".join(["#fields", *log])
        body = log.to_csv(sep="\t", header=False, index=False)
        (folder / f"{name}.log").write_text(f"#path\t{name}\n{header}\n{body}")


def read_domains(folder):
    def log(name):
        path = folder / f"{name}.log"
        names = pd.read_csv(path, sep="\t", skiprows=1, nrows=0).columns[1:]
        return pd.read_csv(path, sep="\t", skiprows=2, names=names, engine="pyarrow", header=None)

    dns = log("dns")[["ts", "query", "answers"]]
    dns = dns.assign(**{"id.resp_h": dns["answers"].str.split(",")}).explode("id.resp_h")
    conn = log("conn").merge(log("ssl")[["uid", "server_name"]], how="left").sort_values("ts")
    dns = dns.astype({"id.resp_h": conn["id.resp_h"].dtype}).sort_values("ts")
    conn = pd.merge_asof(conn, dns, on="ts", by="id.resp_h")
    return conn["server_name"].fillna(conn["query"]).str.lower()


def run(rows=1_000_000):
    pairs, folder = WORK / "pairs.log", WORK / "zeek"
    write_pairs(pairs, rows)
    write_zeek(folder, rows)
    domains = hettui.load(folder, no_cache=True).frame(columns=["domain"])["domain"]
    assert domains.fillna("").tolist() == read_domains(folder).fillna("").tolist()
    for what, path, peer in [
        ("key=value log", pairs, read_pairs),
        ("Zeek folder with domains", folder, read_domains),
    ]:
        ours = best_of(3, lambda path=path: hettui.load(path, no_cache=True))
        theirs = best_of(3, lambda path=path, peer=peer: peer(path))
        compare(f"first read of a {what}, {rows:,} rows", ours, "pandas", theirs)
