"""`lm-network`: one detector for each attack class, which tells it from all other rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.archive import require
from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.models.contract import Examples, Log, Prediction
from hettui.engine.models.lm_network import inputs, marquardt
from hettui.engine.models.lm_network.inputs import PAPER_INPUTS
from hettui.engine.models.lm_network.marquardt import Rows
from hettui.engine.models.sampling import split
from hettui.engine.models.scaling import UnitScale, signed_log
from hettui.engine.models.settings import ModelSettings
from hettui.flows.labels import NORMAL_NAME

_VALIDATION = 1 / 3  # of the 75% that is not held out: the paper's 50/25/25


@dataclass(frozen=True, eq=False)
class Detectors:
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
        scaled = self.scale(x[:, self.columns])
        answers = np.clip([marquardt.outputs(line, scaled) for line in self.weights], 0, 1)
        if self.normal is not None:
            answers = np.insert(
                answers, self.normal, np.maximum(1 - answers.sum(axis=0), 0), axis=0
            )
        return Prediction.likeliest(answers.T)


def fit_lm_network(examples: Examples, settings: ModelSettings, log: Log) -> Detectors:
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
    return Detectors(columns, scale, np.array(weights), normal)


def _choose(examples: Examples, settings: ModelSettings, log: Log) -> Ints:
    names = [feature.name for feature in examples.features]
    chosen = inputs.paper_inputs(names) if settings.select == "paper" else []
    if (found := len(chosen)) < len(PAPER_INPUTS):
        ranked = inputs.by_critical_eigenvalue(signed_log(examples.x)).tolist()
        chosen = list(dict.fromkeys(chosen + ranked))[: len(PAPER_INPUTS)] or [0]
        read = ", ".join(names[place] for place in chosen)
        lack = f"has {found} of the paper's 8 inputs here, and " * (settings.select == "paper")
        log.notes.append(f"lm-network {lack}chose by critical eigenvalue. It reads {read}.")
    return np.array(chosen)


def _merged(scaled: Floats) -> tuple[Floats, Ints]:
    """The distinct rows, and each row's place among them."""
    groups = pd.DataFrame(scaled).groupby(list(range(scaled.shape[1])), sort=False)
    record_of = groups.ngroup().to_numpy()
    records = np.empty((groups.ngroups, scaled.shape[1]))
    records[record_of] = scaled
    return records, record_of


def _parted(records: Floats, record_of: Ints, is_attack: Bools, seed: int) -> tuple[Rows, Rows]:
    """Training and validation rows. Equal rows are one record, so none stands on both sides."""
    counts = np.bincount(record_of).astype(float)
    shares = np.bincount(record_of, is_attack) / counts
    training, validation = split((shares >= 0.5).astype(int), _VALIDATION, seed)
    parts = (training, validation if len(validation) else training)
    first, second = (Rows.of(records[part], shares[part], counts[part]) for part in parts)
    return first, second
