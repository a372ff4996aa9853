"""Two passes over 2.54M loaded flows: as blocks of floats, and as an Arrow stream.

The input repeats the real UNSW-NB15 slice. The peers start from the same table in pandas.
"""

import numpy as np
import pyarrow as pa

import hettui
from hettui.core.runners import LOCAL
from tests.benchmarks.harness import FULL_UNSW_ROWS, best_of, compare
from tests.real_data import SHARED, UNSW


def run(rows=FULL_UNSW_ROWS):
    real = hettui.load(SHARED / UNSW).frame()
    table = real.iloc[np.arange(rows) % len(real)].reset_index(drop=True)
    flows = hettui.load(table)
    names = [name for name in flows.features if table[name].dtype.kind == "f"]
    blocks = LOCAL.blocks(rows, len(names))
    numbers = table[names]

    def by_hettui():
        return sum(m.size for m in LOCAL.stream(flows.read, [(block, names) for block in blocks]))

    def by_pandas():
        return sum(np.nan_to_num(numbers[block].to_numpy()).size for block in blocks)

    compare(f"Blocks, {rows:,} flows", best_of(3, by_hettui), "pandas", best_of(3, by_pandas))
    ours = best_of(3, lambda: sum(map(len, flows.batches())))
    peer = best_of(3, lambda: pa.Table.from_pandas(table))
    compare(f"Arrow stream, {rows:,} flows", ours, "pa.Table.from_pandas", peer)
