"""Writing any input as partitioned Parquet."""

from pathlib import Path
from typing import Any

from hettui.api.loading import Data, PathName, prepare
from hettui.core.progress import Progress, silent
from hettui.readers.partitions.settings import ConvertSettings
from hettui.readers.partitions.writing import write_partitions


def convert(
    data: Data, folder: PathName, *, progress: Progress = silent, **options: Any
) -> list[Path]:
    """Write the flows to a new folder, and list its files. `options` are `hettui convert`'s."""
    flows, settings = prepare(data, ConvertSettings, options, progress)
    return write_partitions(flows, Path(folder), settings, progress)
