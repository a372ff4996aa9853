"""Portable features for 2.54M flows, against pandas `groupby().rolling()`.

The input repeats the real UNSW-NB15 slice, each copy later than the last. Both sides start from
loaded data and end with every column as numbers, and their answers are compared.
"""

import numpy as np

import hettui
from hettui.core.runners import LOCAL
from hettui.engine.features.portable.derive import portable
from hettui.flows.columns import Role
from tests.benchmarks.harness import FULL_UNSW_ROWS, best_of, compare
from tests.benchmarks.peers.portable import COUNTS, portable_features
from tests.real_data import SHARED, UNSW

ROLES = [
    *("time", "duration", "source", "destination", "destination_port", "protocol", "state"),
    *COUNTS,
]


def run(rows=FULL_UNSW_ROWS):
    real = hettui.load(SHARED / UNSW)
    names = {real.with_role(Role(role)).name: role for role in ROLES}
    table = _repeated(real.frame(columns=[*names, "sloss", "dloss"]), next(iter(names)), rows)
    flows = hettui.load(table)
    table = table.rename(columns=names)
    for name in ("source", "destination", "protocol", "state"):
        table[name] = table[name].astype("category")

    answers = {}
    peer = best_of(1, lambda: answers.update(portable_features(table)))
    ours = best_of(3, lambda: by_hettui(flows))
    derived = portable(flows)
    assert set(derived.features) == set(answers)
    for name, expected in answers.items():
        np.testing.assert_allclose(derived.read(slice(None), [name])[0], expected, atol=1e-9)
    compare(f"Portable features, {rows:,} flows", ours, "pandas groupby().rolling()", peer)


def _repeated(table, time, rows):
    copies, places = np.divmod(np.arange(rows), len(table))
    repeated = table.iloc[places].reset_index(drop=True)
    repeated[time] += copies * (np.ptp(table[time]) + 1)
    return repeated


def by_hettui(flows):
    derived = portable(flows)
    jobs = [(block, derived.features) for block in LOCAL.blocks(len(flows), len(derived.features))]
    return sum(block.size for block in LOCAL.stream(derived.read, jobs))
