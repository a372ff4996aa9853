"""`hettui map` against a pandas script and a Polars one, as whole commands.

The scripts give only the scores. hettui also resamples them; `wide` has a peer that does so too.
"""

import sys

from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    clear_dataset_cache,
    compare,
    repeated_unsw,
    whole_command,
)

PEERS = {"pandas": "unsw", "Polars": "unsw_polars"}


def run(sizes=(20_000, FULL_UNSW_ROWS)):
    for rows in sizes:
        path = repeated_unsw(rows)
        first = whole_command(*HETTUI, "map", path, runs=3, before=clear_dataset_cache)
        cached = whole_command(*HETTUI, "map", path, runs=3)
        for name, module in PEERS.items():
            script = f"tests.benchmarks.peers.{module}"
            peer = whole_command(sys.executable, "-m", script, path, runs=2)
            for how, ours in (("first read", first), ("cached", cached)):
                memory = f"{ours.megabytes:,.0f} MB against {peer.megabytes:,.0f} MB"
                compare(f"`map`, {rows:,} rows, {how}", ours.seconds, name, peer.seconds, memory)
