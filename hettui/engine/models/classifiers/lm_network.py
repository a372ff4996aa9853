"""`lm-network` (Guillén et al., 2015): a small network for each attack class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.archive import require
from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import Progress
from hettui.engine.features.portable.derive import portable
from hettui.engine.features.standardise import signed_log
from hettui.engine.models.classifiers import marquardt
from hettui.engine.models.classifiers.marquardt import WeightedRows
from hettui.engine.models.classifiers.scaling import UnitScale
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.sampling import split
from hettui.engine.models.settings import ModelSettings
from hettui.flows.columns import Role
from hettui.flows.labels import NORMAL_NAME
from hettui.flows.table import Flows

_VALIDATION = 1 / 3  # of the 75% that is not held out: the paper's 50/25/25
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


@dataclass(frozen=True, eq=False)
class LmNetworks:
    """A network for each attack class, which tells it from all other rows."""

    columns: Ints
    scale: UnitScale
    weights: Floats
    """A line for each class but the normal one."""
    normal: int | None

    def __post_init__(self) -> None:
        shape = self.columns.shape
        require(self.columns.dtype.kind == "i" and len(shape) == 1, "the inputs are no columns")
        require(self.scale.low.shape == self.scale.span.shape == shape, "the scale does not fit")
        whole_units = self.weights.ndim == 2 and self.weights.shape[1] % (shape[0] + 2) == 1
        require(whole_units, "the weights do not fit the inputs")

    def predict(self, x: Floats) -> Prediction:
        """Each network's output, clipped to 0..1. Normal has what the attacks leave."""
        scaled = self.scale(x[:, self.columns])
        outputs = np.clip([marquardt.outputs(line, scaled) for line in self.weights], 0, 1)
        if self.normal is not None:
            rest = np.maximum(1 - outputs.sum(axis=0), 0)
            outputs = np.insert(outputs, self.normal, rest, axis=0)
        return Prediction.likeliest(outputs.T)


def fit_lm_network(examples: Examples, settings: ModelSettings, log: TrainingLog) -> LmNetworks:
    """Choose eight inputs, and train each network by Levenberg–Marquardt."""
    classes = examples.targets.classes
    labels = examples.targets.main
    columns = _choose(examples, settings, log)
    scale = UnitScale.fit(examples.x[:, columns])
    records, record_of = _merged(scale(examples.x[:, columns]))
    normal = classes.index(NORMAL_NAME) if NORMAL_NAME in classes else None
    attacks = [label for label in range(len(classes)) if label != normal]
    weights = []
    for done, label in enumerate(attacks):

        def report(error: float, done: int = done, name: str = classes[label]) -> None:
            log.record(f"{name}: validation MSE", error)
            log.progress("Training the networks", done, len(attacks))

        training, validation = _parted(records, record_of, labels == label, settings.seed)
        random = np.random.default_rng([settings.seed, label])
        start = marquardt.first_weights(len(columns), settings.hidden, random)
        weights.append(marquardt.train(start, training, validation, settings.lm_epochs, report))
    return LmNetworks(columns, scale, np.array(weights), normal)


def _choose(examples: Examples, settings: ModelSettings, log: TrainingLog) -> Ints:
    names = [feature.name for feature in examples.features]
    chosen = paper_inputs(names) if settings.select == "paper" else []
    if (found := len(chosen)) < len(PAPER_INPUTS):
        ranked = by_critical_eigenvalue(signed_log(examples.x)).tolist()
        chosen = list(dict.fromkeys(chosen + ranked))[: len(PAPER_INPUTS)] or [0]
        read = ", ".join(names[place] for place in chosen)
        lack = (
            f"has {found} of the paper's 8 inputs here, and " if settings.select == "paper" else ""
        )
        log.notes.append(f"lm-network {lack}chose by critical eigenvalue. It reads {read}.")
    return np.array(chosen)


def _merged(scaled: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, and each row's place among them."""
    groups = pd.DataFrame(scaled).groupby(list(range(scaled.shape[1])), sort=False)
    record_of = groups.ngroup().to_numpy()
    records = np.empty((groups.ngroups, scaled.shape[1]))
    records[record_of] = scaled
    return records, record_of


def _parted(
    records: Floats, record_of: Ints, is_attack: Bools, seed: int
) -> tuple[WeightedRows, WeightedRows]:
    """Training and validation rows. Equal rows are one record, so none stands on both sides."""
    counts = np.bincount(record_of).astype(float)
    shares = np.bincount(record_of, is_attack) / counts
    training, validation = split((shares >= 0.5).astype(int), _VALIDATION, seed)
    if not len(validation):
        validation = training
    return (
        WeightedRows.of(records[training], shares[training], counts[training]),
        WeightedRows.of(records[validation], shares[validation], counts[validation]),
    )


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
