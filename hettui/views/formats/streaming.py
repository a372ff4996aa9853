"""CSV of any length, made and saved a block at a time."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from hettui.core.progress import Progress
from hettui.core.saving import saving
from hettui.flows.table import Flows
from hettui.views.formats.csv import csv_chunks


def save_csv(
    path: Path,
    lines_of: Callable[[slice], pd.DataFrame],
    count: int,
    flows: Flows,
    progress: Progress,
) -> None:
    """Save `count` lines that come from `flows`, whose own files are never overwritten."""
    chunks = csv_chunks(lines_of, count, len(flows.columns), progress)
    with saving(path, flows.origin.paths) as file:
        file.writelines(chunk.encode() for chunk in chunks)
