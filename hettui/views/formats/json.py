"""A view as strict, unrounded JSON, and its main table as JSON Lines."""

import dataclasses
import json
import math
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.progress import Progress, silent
from hettui.version import VERSION
from hettui.views.document import Blocks, Numeral, View


def as_json(view: View, progress: Progress = silent) -> Iterator[str]:
    """The view's document. A long table in it is written a block at a time, a record to a line."""
    document = {"version": VERSION, **view.data, "cautions": view.cautions}
    opening = "{"
    for key, value in document.items():
        yield f"{opening}\n {json.dumps(key)}: "
        opening = ","
        if isinstance(value, Blocks):
            yield from _long_list(value, progress)
        else:
            yield json.dumps(jsonable(value), indent=1, allow_nan=False).replace("\n", "\n ")
    yield "\n}\n"


def as_json_lines(view: View, progress: Progress) -> Iterator[str]:
    """An object for each row of the main table."""
    return map(frame_as_json_lines, view.blocks.frames(progress))


def frame_as_json_lines(frame: pd.DataFrame) -> str:
    """An object for each row, on a line of its own."""
    return "".join(f"{record}\n" for record in _records(frame))


def jsonable(value: Any) -> Any:
    """`value` in JSON's own types. A DataFrame is a list of records; NaN and inf are null."""
    match value:
        case float():
            return float(value) if math.isfinite(value) else None
        case str() | int() | None:
            return value
        case _ if value is pd.NA or value is pd.NaT:
            return None
        case pd.DataFrame():
            return jsonable(value.to_dict("records"))
        case pd.Series():
            return jsonable(value.to_dict())
        case np.ndarray() | np.generic():
            return jsonable(value.tolist())
        case Mapping():
            return {str(key): jsonable(item) for key, item in value.items()}
        case list() | tuple():
            return [jsonable(item) for item in value]
        case PurePath() | Numeral():
            return str(value)
        case datetime():
            return value.isoformat()
        case _ if dataclasses.is_dataclass(value):
            return {f.name: jsonable(getattr(value, f.name)) for f in dataclasses.fields(value)}
        case _:
            return value


def _records(frame: pd.DataFrame) -> Iterator[str]:
    for record in jsonable(frame):
        yield json.dumps({name: _plain(cell) for name, cell in record.items()})


def _plain(cell: Any) -> Any:
    """A port is 80 and not 80.0, and empty text is missing."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)
    return None if cell == "" else cell


def _long_list(blocks: Blocks, progress: Progress) -> Iterator[str]:
    separator = "[\n  "
    for frame in blocks.frames(progress):
        yield separator + ",\n  ".join(_records(frame))
        separator = ",\n  "
    yield "\n ]"
