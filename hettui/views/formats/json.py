"""A view as strict, unrounded JSON."""

import dataclasses
import json
import math
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from hettui.version import VERSION
from hettui.views.document import View


def as_json(view: View) -> str:
    document = {"version": VERSION, **view.data, "cautions": view.cautions}
    return json.dumps(jsonable(document), indent=1, allow_nan=False) + "\n"


def jsonable(value: Any) -> Any:
    """`value` in JSON's own types. A DataFrame is a list of records; NaN and inf are null."""
    match value:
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
        case float():
            return value if math.isfinite(value) else None
        case PurePath():
            return str(value)
        case _ if dataclasses.is_dataclass(value):
            return {f.name: jsonable(getattr(value, f.name)) for f in dataclasses.fields(value)}
        case _:
            return None if value is pd.NA else value
