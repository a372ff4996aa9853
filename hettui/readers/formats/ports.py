"""Ports that a sensor printed by name, such as `https`, as numbers again."""

import socket
import threading
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from hettui.readers.formats.reader import Cells
from hettui.readers.profiles.profile import key, keys
from hettui.readers.repairs import RepairLog
from hettui.readers.values.cells import encode, holds_strings
from hettui.readers.values.numbers import matches

_LOOKUP = threading.Lock()  # the C library answers in one shared buffer


def with_port_numbers(cells: Cells, names: Sequence[str], log: RepairLog) -> Cells:
    columns = dict(cells.columns)
    wanted = keys(names)
    for name, ports in cells.columns.items():
        if key(name) in wanted and holds_strings(ports):
            coded = encode(ports)
            named = matches(coded.dictionary, r"^[a-z][\w-]*$")
            if named.any():
                texts = np.array(coded.dictionary.to_pylist(), object)
                texts[named] = [_number(text) for text in texts[named]]
                columns[name] = pa.array(texts).take(coded.indices)
                log.add("port given by name, looked up", cells.lines[named[coded.indices]], name)
    return Cells(columns, cells.lines)


def _number(service: str) -> str:
    """From this computer's list of services. An unknown name stays, and is counted as a stray."""
    try:
        with _LOOKUP:
            return str(socket.getservbyname(service))
    except OSError:
        return service
