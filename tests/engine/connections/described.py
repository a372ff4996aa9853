"""Connections in plain terms, to compare."""

import numpy as np

from hettui.engine.features.connections import outcomes
from hettui.engine.features.connections.table import outcomes_of
from hettui.flows.columns import Role

ENDS = ["time", "source", "source_port", "destination", "destination_port"]
SIZES = ["source_packets", "source_bytes", "destination_packets", "destination_bytes"]
_WORDS = {
    "rejected": outcomes.REJECTED,
    "unanswered": outcomes.UNANSWERED,
    "half a handshake": outcomes.FAILED,
    "answered": outcomes.ANSWERED,
    "unknown": outcomes.UNKNOWN,
}


def verdicts(connections):
    bits = outcomes_of(connections)(slice(None))
    return np.select([bits & bit > 0 for bit in _WORDS.values()], list(_WORDS), "").tolist()


def by_role(connections, roles):
    names = [connections.with_role(Role(role)).name for role in roles]
    return connections.frame(columns=names).set_axis(roles, axis=1).reset_index(drop=True)


def described(connections):
    """A tuple for each connection, in their order."""
    frame = by_role(connections, [*ENDS, "duration", *SIZES]).assign(outcome=verdicts(connections))
    return list(frame.itertuples(index=False, name=None))
