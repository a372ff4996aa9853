"""What the cache holds."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hettui.core.wording import counted, first_few
from hettui.readers.cache.space import Entry
from hettui.views.document import Table, View
from hettui.views.text import time_text


def cache_view(folder: Path, entries: Sequence[Entry], capacity: float) -> View:
    """The cache's place and size, and a line for each dataset in it."""
    rows = [(*entry.contents(), entry.bytes, time_text(entry.used)) for entry in entries]
    frame = pd.DataFrame(rows, columns=["files", "rows", "bytes", "used"])
    total = sum(entry.bytes for entry in entries)
    shown = {
        "dataset": frame["files"].map(_name),
        "rows": frame["rows"],
        "MB": frame["bytes"] / 1e6,
        "last used (UTC)": frame["used"],
    }
    size = f"{total / 1e6:,.1f} MB of {capacity / 1e9:g} GB, in {counted(len(entries), 'dataset')}"
    return View(
        title="The cache of parsed files",
        facts={"Folder": str(folder), "Size": size},
        tables=(Table("", pd.DataFrame(shown)),) if entries else (),
        data={"folder": folder, "bytes": total, "capacity": capacity, "entries": frame},
        records=frame,
    )


def _name(files: Sequence[str]) -> str:
    return first_few([Path(file).name for file in files], 1) or "(damaged)"
