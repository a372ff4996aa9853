"""Synthetic inputs, on seeds that nothing was tuned on."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import HETTUI, WORK, whole_command
from tests.benchmarks.peers.tables import with_times

CSV_SEED, PARQUET_SEED, MODEL_SEED = 91, 92, 93


def synthetic_log(rows, seed):
    path = WORK / f"synthetic-{rows}-{seed}.csv"
    if not path.exists():
        whole_command(*HETTUI, "sample", "--rows", rows, "--seed", seed, "-o", path)
    return path


def two_logs(rows):
    """One as CSV, and one of another seed as Parquet."""
    parquet = WORK / f"synthetic-{rows}-{PARQUET_SEED}.parquet"
    if not parquet.exists():
        with_times(synthetic_log(rows, PARQUET_SEED)).to_parquet(parquet)
    return synthetic_log(rows, CSV_SEED), parquet


def indicator_list(path, lines=10_000):
    """Addresses and networks, and among them some of the sample's destinations."""
    octets = np.random.default_rng(CSV_SEED).integers(11, 224, (lines, 4))
    random = [f"{a}.{b}.{c}.{d}" if d % 10 else f"{a}.{b}.{c}.0/24" for a, b, c, d in octets]
    path.write_text("\n".join([*random, "10.0.0.2", "203.0.113.0/24"]))


def study_of(log, by):
    """A study, beside the log, that maps its attacks and groups its flows."""
    log = Path(log)
    path = log.with_name(f"{log.name}.toml")
    steps = {"map": "", "flows": f"group-by = {json.dumps(by)}"}
    path.write_text(
        "version = 1\n"
        + "".join(
            f'[[steps]]\nname = "{name}"\ncommand = "{name}"\ndata = "{log.name}"\n{settings}\n'
            for name, settings in steps.items()
        )
    )
    return path


def clumps(rows, columns=40, attack_share=0.1, classes=5, spread=0.3, distinct=None):
    """Correlated clumps. A wide `spread` leaves no flow near another."""
    random = np.random.default_rng(CSV_SEED)
    size = distinct or rows
    centres = random.normal(size=(8, 1)) + random.normal(size=(8, columns))
    centres[:, :40] += 3 * random.normal(size=(8, 1))
    cells = centres[random.integers(8, size=size)] + spread * random.normal(size=(size, columns))
    frame = pd.DataFrame(np.resize(cells.round(3), (rows, columns))).add_prefix("f")
    names = np.array([f"attack{number}" for number in range(classes)])
    labels = np.where(random.random(rows) < attack_share, random.choice(names, rows), "normal")
    return frame.assign(label=labels)


def awkward_shapes(rows):
    """Each one's name and table, and any options that make it a case for the replay alone."""
    yield "80 columns", clumps(rows, 80), {}
    yield "1,000 columns, a tenth of the rows", clumps(rows // 10, 1000), {}
    yield "99% attacks", clumps(rows, attack_share=0.99), {}
    yield "Nearly all noise", clumps(rows, spread=4), {}
    yield "All duplicates of 3 rows", clumps(rows, distinct=3), {}
    yield "200 classes", clumps(rows, attack_share=0.5, classes=200), {}
    yield "A window of 10,000", clumps(rows), {"window": 10_000}
    yield "minPts 100", clumps(rows), {"min_pts": 100}
