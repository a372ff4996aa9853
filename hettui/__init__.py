"""Map network attacks to anomaly types, replay sliding-window DBSCAN, and detect intrusions.

>>> import hettui
>>> result = hettui.map(hettui.sample_file())
>>> result.attacks["type"].nunique()
7
"""

import functools
import os
import pkgutil
from typing import TYPE_CHECKING, Any

from hettui import api
from hettui.core.errors import Cancelled, HettuiError, InputError, SettingError
from hettui.core.paths import sample_file
from hettui.version import VERSION as __version__

# Arrow's allocator would reserve a gigabyte at once, and a memory limit counts that.
os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "32MiB")

if TYPE_CHECKING:  # for editors; a call that is not listed here works all the same
    from hettui.api.audit import info as info
    from hettui.api.comparison import compare_mappings as compare_mappings
    from hettui.api.convert import convert as convert
    from hettui.api.detect import detect as detect
    from hettui.api.detect import watch as watch
    from hettui.api.loading import load as load
    from hettui.api.mapping import explain as explain
    from hettui.api.mapping import firmness as firmness
    from hettui.api.mapping import map as map
    from hettui.api.models import compare as compare
    from hettui.api.models import predict as predict
    from hettui.api.overlap import overlap as overlap
    from hettui.api.rare import rare as rare
    from hettui.api.replay import replay as replay
    from hettui.api.replay import sweep as sweep
    from hettui.api.report import report as report
    from hettui.api.train import train as train
    from hettui.api.transfer import transfer as transfer

_CALLS = {api.python_name(name): name for name, one in api.COMMANDS.items() if one.module}

__all__ = ["Cancelled", "HettuiError", "InputError", "SettingError", "__version__", "sample_file"]


@functools.cache
def __getattr__(name: str) -> Any:
    """Calls are imported on first use, so that `hettui --help` pays for none of them."""
    if name == "load":
        return pkgutil.resolve_name("hettui.api.loading:load")
    if name not in _CALLS:
        raise AttributeError(f"module 'hettui' has no attribute {name!r}")
    from hettui.api.analysis import Analysis

    call = api.declared(_CALLS[name])
    return call.as_function(name) if isinstance(call, Analysis) else call


def __dir__() -> list[str]:
    return sorted([*__all__, "load", *_CALLS])
