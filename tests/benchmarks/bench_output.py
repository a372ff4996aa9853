"""`flows -o` in each streamed format, against pandas writing the same rows from memory."""

import hettui
from tests.benchmarks.harness import HETTUI, WORK, best_of, compare, repeated_unsw, whole_command

PEERS = {
    "csv": lambda frame, path: frame.to_csv(path),
    "csv.gz": lambda frame, path: frame.to_csv(path),
    "parquet": lambda frame, path: frame.to_parquet(path, compression="zstd"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


def run(rows=500_000):
    source = repeated_unsw(rows)
    frame = hettui.load(source).frame()
    for ending, peer in PEERS.items():
        path = WORK / f"written.{ending}"
        cost = whole_command(*HETTUI, "flows", source, "-o", path)
        theirs = best_of(1, lambda peer=peer, path=path: peer(frame, path))
        note = f"whole command, {cost.megabytes:,.0f} MB"
        compare(f"flows -o .{ending}, {rows:,} rows", cost.seconds, "pandas", theirs, note)
        path.unlink()
