"""Whether a separate test file repeats the rows that were trained on."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.features.encoder import Encoder
from hettui.flows.table import Flows


def rows_seen_in_training(
    encoder: Encoder, flows: Flows, rows: Ints, test: Flows, progress: Progress
) -> int:
    """How many rows of `test` the model cannot tell from one of `rows`."""
    known = np.sort(_as_bytes(encoder.reader(flows)(rows)))
    read = encoder.reader(test)

    def count(block: slice) -> int:
        lines = _as_bytes(read(block))
        nearest = known.take(known.searchsorted(lines), mode="clip")
        return int(np.count_nonzero(nearest == lines))

    runner = test.runner.here
    jobs = [(block,) for block in runner.blocks(len(test), len(encoder.features))]
    return sum(runner.run(count, jobs, "Looking for training rows in the test", progress))


def _as_bytes(x: Floats) -> NDArray[Any]:
    lines = np.add(x, 0.0, order="C")  # -0.0 + 0.0 is 0.0
    return lines.view(f"V{x.shape[1] * x.itemsize}").ravel()
