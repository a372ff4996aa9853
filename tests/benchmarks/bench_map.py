"""`hettui map` against a pandas script, as whole commands."""

import sys

from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    clear_dataset_cache,
    compare,
    repeated_unsw,
    whole_command,
)

PEER = [sys.executable, "-m", "tests.benchmarks.peers.unsw"]


def run():
    for rows in (20_000, FULL_UNSW_ROWS):
        path = repeated_unsw(rows)
        peer = whole_command(*PEER, path, runs=2)
        first = whole_command(*HETTUI, "map", path, runs=3, before=clear_dataset_cache)
        cached = whole_command(*HETTUI, "map", path, runs=3)
        for how, ours in (("first read", first), ("cached", cached)):
            memory = f"{ours.megabytes:,.0f} MB against {peer.megabytes:,.0f} MB"
            compare(f"`map`, {rows:,} rows, {how}", ours.seconds, "pandas", peer.seconds, memory)
