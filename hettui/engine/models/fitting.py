"""Fit any model on chosen rows, and apply it to any table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints, Rows, slices
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.features.encoder import FeatureEncoder
from hettui.engine.features.portable.derive import supplying
from hettui.engine.models.contract import BLOCK_ROWS, Examples, Fit, Model, Prediction, TrainingLog
from hettui.engine.models.fingerprints import Fingerprints
from hettui.engine.models.sampling import sample
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets
from hettui.flows.columns import IDENTIFIERS, Column
from hettui.flows.table import Flows

MOST_CLASSES = 250
_NO_PLACES = np.zeros(0, int)


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    """A fitted model with all that it needs to read new data."""

    name: str
    encoder: FeatureEncoder
    classes: tuple[str, ...]
    """The classes that had training rows: the columns of every prediction."""
    model: Model
    rows: int
    families: bool = False
    """Whether its classes are KDD's families."""
    fingerprints: Fingerprints | None = field(default=None, metadata={"optional": True})
    """What it knows its training rows by."""

    def __repr__(self) -> str:
        return f"<{self.name} model: {len(self.classes)} classes, trained on {self.rows:,} rows>"

    def inputs(self, flows: Flows, progress: Progress = silent) -> Flows:
        """`flows`, with portable features and `barred` columns if the model reads those."""
        flows = _as_features(flows, self.barred(flows))
        return supplying(flows, [feature.name for feature in self.encoder.features], progress)

    def barred(self, flows: Flows) -> list[Column]:
        """The columns that it was trained on, and that are labels or identifiers in `flows`."""
        read = {feature.name.casefold() for feature in self.encoder.features}
        return [one for one in flows.columns if not one.is_feature and one.name.casefold() in read]

    def predictions(
        self, flows: Flows, rows: Ints | None = None, progress: Progress = silent
    ) -> Iterator[tuple[slice, Prediction]]:
        """Each block of `rows`, or of all rows, with its prediction."""
        read = self.encoder.reader(flows)
        runner = flows.runner.here
        blocks = slices(len(flows if rows is None else rows), runner.block_rows or BLOCK_ROWS)

        def predict(block: slice) -> tuple[slice, Prediction]:
            return block, self.model.predict(read(block if rows is None else rows[block]))

        return runner.run(predict, [(block,) for block in blocks], "Predicting", progress)


def _as_features(flows: Flows, barred: Sequence[Column]) -> Flows:
    """Identifiers are stored without codes, so they are added anew."""
    if not barred:
        return flows
    cells = flows.frame(columns=[one.name for one in barred if one.role in IDENTIFIERS])
    kept = (one for one in flows.columns if one.name not in cells)
    columns = tuple(replace(one, role=None) if one in barred else one for one in kept)
    return replace(flows, columns=columns).with_columns({str(n): cells[n] for n in cells})


def fit_model(
    name: str,
    fit: Fit,
    flows: Flows,
    rows: Ints,
    targets: Targets,
    settings: ModelSettings,
    log: TrainingLog,
) -> Trained:
    """Fit on `rows`, whose labels are `targets`."""
    kept = sample(targets.set_of, settings.max_rows, settings.seed)
    if len(kept) < len(rows):
        log.notes.append(
            f"Trained on {len(kept):,} of {len(rows):,} training rows, sampled by class."
            " Raise --max-rows to use more."
        )
    rows = rows[kept]
    targets = targets.take(kept).compact()
    check_learnable(targets.classes, flows.behaviour)
    if len(rows) < 2:
        raise InputError("every training row has the same features", "Exclude fewer columns")
    log.progress("Encoding", 0, 0)
    encoder = FeatureEncoder.fit(flows, rows, flows.behaviour)
    examples = Examples(encoder.features, encoder.reader(flows)(rows), targets)
    model = fit(examples, settings, log)
    return Trained(name, encoder, targets.classes, model, len(rows))


def check_learnable(classes: Sequence[str], columns: Sequence[str]) -> None:
    """Raise `InputError` unless a model can learn these classes from these columns."""
    if len(classes) < 2:
        has = f"only {classes[0]}" if classes else "none"
        cause = f"training needs at least two classes, and the rows have {has}"
        raise InputError(cause, "Add rows of another class, or check --label and --where")
    if len(classes) > MOST_CLASSES:
        cause = f"training takes at most {MOST_CLASSES} classes, and there are {len(classes):,}"
        raise InputError(cause, "Name the column of classes with --label")
    if not columns:
        cause = "there is no feature to learn from: addresses, source ports and times are left out"
        raise InputError(cause, "Exclude fewer columns")


@dataclass(frozen=True, eq=False)
class PredictedLabels:
    """A model's labels for many rows, in a few bytes a row."""

    classes: tuple[str, ...]
    sets: Bools
    """Label sets by classes: each class alone, then the larger sets that were given."""
    set_of: Ints
    """Each row's place in `sets`."""
    main: Ints
    """The likeliest of each row's labels."""
    probabilities: Floats
    """The probabilities of only the rows that were asked for."""

    def names(self, places: Rows = slice(None)) -> "pd.Series[str]":
        """Each row's labels, joined by `+`."""
        classes = np.array(self.classes, object)
        codes, names = pd.factorize(np.array(["+".join(classes[line]) for line in self.sets]))
        return pd.Series(pd.Categorical.from_codes(codes[self.set_of[places]], pd.Index(names)))


def predict_labels(
    trained: Trained,
    flows: Flows,
    rows: Ints | None,
    progress: Progress,
    scored: Ints = _NO_PLACES,
) -> PredictedLabels:
    """Label `rows`, or all rows, and keep the probabilities at the rising places `scored`."""
    width = len(trained.classes)
    number_of = {line.tobytes(): place for place, line in enumerate(np.eye(width, dtype=bool))}
    set_of = np.empty(len(flows if rows is None else rows), np.int32)
    main = np.empty(len(set_of), np.min_scalar_type(width))
    probabilities = np.empty((len(scored), width))
    for block, (block_probabilities, chosen) in trained.predictions(flows, rows, progress):
        numbers = np.where(chosen, block_probabilities, -np.inf).argmax(axis=1)
        main[block] = numbers
        for row in np.flatnonzero(chosen.sum(axis=1) > 1):
            numbers[row] = number_of.setdefault(chosen[row].tobytes(), len(number_of))
        set_of[block] = numbers
        wanted = slice(*scored.searchsorted([block.start, block.stop]))
        probabilities[wanted] = block_probabilities[scored[wanted] - block.start]
    sets = np.frombuffer(b"".join(number_of), bool).reshape(-1, width)
    return PredictedLabels(trained.classes, sets, set_of, main, probabilities)
