"""Map network attacks to anomaly types, replay sliding-window DBSCAN, and detect intrusions.

>>> import hettui
>>> result = hettui.map(hettui.sample_file())
>>> result.attacks["type"].nunique()
7
"""

import os
from typing import TYPE_CHECKING

from hettui.core.errors import Cancelled, HettuiError, InputError, SettingError
from hettui.core.paths import sample_file
from hettui.version import VERSION as __version__

# Arrow's allocator would reserve a gigabyte at once, and a memory limit counts that.
os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "32MiB")

__all__ = [
    "Cancelled",
    "Flows",
    "HettuiError",
    "InputError",
    "SettingError",
    "__version__",
    "compare",
    "compare_mappings",
    "convert",
    "detect",
    "evaluate",
    "explain",
    "figure",
    "figures",
    "firmness",
    "group",
    "host",
    "info",
    "load",
    "map",
    "overlap",
    "predict",
    "rare",
    "related_records",
    "replay",
    "report",
    "run",
    "sample_file",
    "save",
    "sweep",
    "train",
    "transfer",
    "watch",
    "without_shortcuts",
]


def _public(name: str) -> object:
    """A public name, imported on first use so that `hettui --help` pays for none of them."""
    if name not in __all__:
        raise AttributeError(f"module 'hettui' has no attribute {name!r}")
    if name in ("detect", "watch"):
        from hettui.api.detect import detect, watch

        return detect if name == "detect" else watch
    if name == "report":
        from hettui.api.report import report

        return report
    if name == "run":
        from hettui.cli.calls import run

        return run
    if name == "related_records":
        from hettui.readers.context.related import related_records

        return related_records
    if name == "without_shortcuts":
        from hettui.api.shortcuts import without_shortcuts

        return without_shortcuts
    if name in ("figure", "figures", "save"):
        from hettui.api import results

        return getattr(results, name)
    from hettui.api import calls

    return getattr(calls, name)


def __dir__() -> list[str]:
    return __all__


if TYPE_CHECKING:
    from hettui.api.calls import (
        compare,
        compare_mappings,
        convert,
        evaluate,
        explain,
        firmness,
        group,
        host,
        info,
        load,
        map,
        overlap,
        predict,
        rare,
        replay,
        sweep,
        train,
        transfer,
    )
    from hettui.api.detect import detect, watch
    from hettui.api.report import report
    from hettui.api.results import figure, figures, save
    from hettui.api.shortcuts import without_shortcuts
    from hettui.cli.calls import run
    from hettui.flows.table import Flows
    from hettui.readers.context.related import related_records
else:  # hidden from type checkers, so that they catch a misspelt call
    __getattr__ = _public
