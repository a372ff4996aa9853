"""Other people's classifiers: anything with scikit-learn's `fit` and `predict`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.errors import InputError, SettingError
from hettui.engine.features.standardise import Standardiser
from hettui.engine.models.contract import Examples, Fit, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings


@dataclass(frozen=True, eq=False)
class Outside:
    """A fitted outside classifier. It learnt each class as its number, from 0."""

    estimator: Any
    standardiser: Standardiser
    learnt: Ints
    """The class that each of its numbers stands for."""
    classes: int
    _alone: threading.Lock = field(default_factory=threading.Lock)

    def predict(self, x: Floats) -> Prediction:
        """Its own labels, and its probabilities, or else whatever ranks the rows."""
        inputs = _inputs(self.estimator, self.standardiser, x)
        with self._alone, _blamed("predicting"):
            labels = np.asarray(self.estimator.predict(inputs)).reshape(len(x))
            chosen = labels[:, None] == np.arange(len(self.learnt))
            if not chosen.any(axis=1).all():
                raise ValueError("it gave a class that it was not trained on")
            scores = self._scores(inputs, chosen.astype(float))
            if scores.shape != chosen.shape or not np.isfinite(scores).all():
                raise ValueError("its probabilities are not a number for each class")
        shape = (len(x), self.classes)
        prediction = Prediction(np.zeros(shape), np.zeros(shape, bool))
        prediction.probabilities[:, self.learnt] = scores
        prediction.chosen[:, self.learnt] = chosen
        return prediction

    def _scores(self, inputs: Any, otherwise: Floats) -> Floats:
        if hasattr(self.estimator, "predict_proba"):
            return np.asarray(self.estimator.predict_proba(inputs), float)
        if not hasattr(self.estimator, "decision_function"):
            return otherwise
        margins = np.asarray(self.estimator.decision_function(inputs), float)
        return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def fit_of(given: Any, parameters: dict[str, Any]) -> Fit:
    """How to fit a copy of a classifier, or what a class or function makes of `parameters`."""
    is_made = hasattr(given, "fit") and not isinstance(given, type)
    if not is_made and not callable(given):
        raise SettingError(f"{given!r:.60} is no model's name, and has no fit and predict.")
    if is_made and parameters:
        raise SettingError(f"This {type(given).__name__} is already made, and takes no options.")
    return partial(_fit, (lambda: given) if is_made else partial(given, **parameters))


def _fit(make: Any, examples: Examples, settings: ModelSettings, log: TrainingLog) -> Outside:
    from sklearn.base import clone

    from hettui.engine.features.outside import is_frozen, seed_open

    log.progress("Fitting", 0, 0)
    standardiser = Standardiser.fit(examples.features, examples.x)
    # A class that is never a record's commonest has no rows, and libraries refuse such gaps.
    learnt, y = np.unique(examples.targets.main, return_inverse=True)
    with _blamed("fitting"):
        estimator = clone(make(), safe=False)
        if is_frozen(estimator):
            raise ValueError("a frozen classifier cannot learn this split's rows and classes")
        seed_open(estimator, settings.seed)
        _number_weights(estimator, [examples.targets.classes[at] for at in learnt])
        estimator.fit(_inputs(estimator, standardiser, examples.x), y)
    return Outside(estimator, standardiser, learnt, len(examples.targets.classes))


def _number_weights(estimator: Any, classes: list[str]) -> None:
    """It learns each class as a number, so a `class_weight` that names classes must too."""
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    for name, weights in parameters.items():
        if name.split("__")[-1] == "class_weight" and isinstance(weights, dict):
            numbered = {classes.index(k) if k in classes else k: w for k, w in weights.items()}
            estimator.set_params(**{name: numbered})


def _inputs(estimator: Any, standardiser: Standardiser, x: Floats) -> Floats | pd.DataFrame:
    from hettui.engine.features.outside import wants_frame

    if not wants_frame(estimator):
        return standardiser.transform(x)
    columns = {
        one.name: np.array([*one.categories, ""], object)[line.astype(int)] if one.is_text else line
        for one, line in zip(standardiser.features, x.T, strict=True)
    }
    return pd.DataFrame(columns)


@contextmanager
def _blamed(stage: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:  # someone else's code may raise anything
        said = " ".join(str(error).split()).rstrip(".")[:300]
        raise InputError(f"{stage} failed ({type(error).__name__}: {said})") from error
