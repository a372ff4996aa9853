"""The flows behind a line of the audit."""

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.flows.filters import quoted
from hettui.flows.table import Flows
from hettui.tui.widgets.columns import Row

_AROUND = 5


def split_filter(leak: Row) -> str:
    """The filter that keeps what a column's best split picks out."""
    value = leak["value"]
    written = quoted(value) if isinstance(value, str) else repr(float(value))
    return f"{quoted(leak['column'])}{leak['test']}{written}"


def rows_near(flows: Flows, file: str, line: int, progress: Progress) -> tuple[Ints, Ints]:
    """The positions read from around this line of a file, and any read from the line itself."""

    def in_block(block: slice) -> tuple[Ints, Ints]:
        places = flows.places(block)
        distance = np.abs(places["line"].to_numpy() - line)
        near = np.flatnonzero(distance <= _AROUND)
        near = near[places["file"].iloc[near].to_numpy() == file]
        return near + block.start, near[distance[near] == 0] + block.start

    jobs = [(block,) for block in LOCAL.blocks(len(flows), 1)]
    near, exact = zip(*LOCAL.run(in_block, jobs, "Finding the line", progress), strict=True)
    return np.concatenate(near), np.concatenate(exact)
