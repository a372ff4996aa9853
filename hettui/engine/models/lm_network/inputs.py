"""Which columns the networks read."""

import re
from collections.abc import Sequence

import numpy as np

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.features.portable.derive import portable
from hettui.flows.columns import Role
from hettui.flows.table import Flows

# The paper's inputs: the portable column, then the nearest in KDD and in UNSW-NB15's partitions.
PAPER_INPUTS = (
    ("service_flows", "srv_count", "ct_srv_dst"),
    ("syn_error_rate", "serror_rate"),
    ("reject_rate", "rerror_rate"),
    ("host_flows", "count", "ct_dst_ltm"),
    ("mean_payload", "src_bytes", "smean"),
    ("client_flows", "dst_host_count", "ct_src_ltm"),
    ("client_host_rate", "dst_host_same_srv_rate", "ct_dst_src_ltm"),
    ("host_unanswered_rate", "dst_host_serror_rate"),
)
_WINDOW = re.compile(r"_(last\d+|[\d.e+]+s)$")


def input_flows(flows: Flows, progress: Progress) -> Flows:
    """The flows that hold the paper's inputs: portable ones, if they can be derived."""
    is_log = all(flows.with_role(role) for role in (Role.TIME, Role.SOURCE, Role.DESTINATION))
    return portable(flows, progress) if is_log else flows


def paper_inputs(names: Sequence[str]) -> list[int]:
    """The places in `names` of as many of the paper's inputs as are there."""
    places = {_WINDOW.sub("", name): place for place, name in enumerate(names)}
    found = ([places[name] for name in choices if name in places] for choices in PAPER_INPUTS)
    return [choices[0] for choices in found if choices]


def by_critical_eigenvalue(x: Floats) -> Ints:
    """The columns that vary, heaviest first in the components whose eigenvalue is critical."""
    varying = np.flatnonzero(np.ptp(x, axis=0) > 0)
    if len(varying) < 2:
        return varying
    eigenvalues, vectors = np.linalg.eigh(np.corrcoef(x[:, varying], rowvar=False))
    kept = eigenvalues > min(len(varying) ** 0.6 / 15, np.nextafter(eigenvalues[-1], 0))
    weights = np.square(vectors[:, kept]) @ eigenvalues[kept]
    return varying[np.argsort(-weights.round(12), kind="stable")]
