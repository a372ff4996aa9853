"""Which ends of flows are on the user's own network."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools, Rows
from hettui.flows.columns import Role
from hettui.flows.table import Flows

LOCAL_FLAGS = {Role.SOURCE: Role.LOCAL_SOURCE, Role.DESTINATION: Role.LOCAL_DESTINATION}
_TRUE = ("t", "true", "1", "yes", "y")


def flagged_local(flows: Flows, end: Role, rows: Rows) -> Bools | bool:
    """Where the sensor says that the source or destination is local. False if it never says.

    An end is inside if this holds, or if `addresses.is_inside(address, flows.local)` does.
    """
    column = flows.with_role(LOCAL_FLAGS[end])
    if column is None:
        return False
    if not column.is_coded:
        return np.asarray(flows.read(rows, [column.name])[0] > 0)
    is_true = pc.is_in(pc.utf8_lower(flows.values(column.name)), pa.array(_TRUE))
    return np.asarray(is_true).take(flows.codes(rows, column.name))
