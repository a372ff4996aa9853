"""Enhanced AdaBoost (Manjunatha and Gogoi, 2016): a forest and AdaBoost vote on scored rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.core.progress import Progress
from hettui.core.runners import side_by_side
from hettui.engine.features.encoder import Feature
from hettui.engine.models.classifiers.forests import Voters, fit_adaboost, fit_forest
from hettui.engine.models.classifiers.scaling import UnitScale
from hettui.engine.models.contract import Examples, Prediction, TrainingLog
from hettui.engine.models.settings import ModelSettings
from hettui.engine.rare.scorer import Scorer


@dataclass(frozen=True, eq=False)
class ScoredInputs:
    """The features from 0 to 1 on a log scale, then the MTSC and Canberra scores.

    On a straight scale, KDD's small byte counts would lie closer together than the 1e-7 that
    scikit-learn's trees can split.
    """

    categorical: Bools
    scale: UnitScale
    scorer: Scorer

    @classmethod
    def fit(cls, examples: Examples, settings: ModelSettings, log: TrainingLog) -> "ScoredInputs":
        """Learn the scale and the two scores from the training rows."""
        x = examples.x
        categorical = np.array([f.categorical for f in examples.features])
        parts = x[:, categorical], x[:, ~categorical]
        scorer = Scorer.fit(*parts, settings.support, progress=log.progress)
        return cls(categorical, UnitScale.fit(x), scorer)

    def apply(self, x: Floats) -> Floats:
        """The scaled rows, with their two scores as further columns."""
        scores = self.scorer.scores(x[:, self.categorical], x[:, ~self.categorical])
        return np.column_stack([self.scale(x), *scores])


@dataclass(frozen=True, eq=False)
class Enhanced:
    """A soft vote of a random forest and AdaBoost."""

    inputs: ScoredInputs
    voters: tuple[Voters, ...]

    def predict(self, x: Floats) -> Prediction:
        """The mean of the voters' probabilities."""
        scored = self.inputs.apply(x)
        probabilities = [voter.predict(scored).probabilities for voter in self.voters]
        return Prediction.likeliest(np.mean(probabilities, axis=0))

    def alone(self) -> dict[str, "Enhanced"]:
        """The model as it would be with one voter."""
        named = zip(("forest", "AdaBoost"), self.voters, strict=False)
        return {name: replace(self, voters=(voter,)) for name, voter in named}


def fit_enhanced(examples: Examples, settings: ModelSettings, log: TrainingLog) -> Enhanced:
    """Score the rows, then fit both voters side by side."""
    inputs = ScoredInputs.fit(examples, settings, log)
    features = (*examples.features, Feature("score1"), Feature("score2"))
    scored = Examples(features, inputs.apply(examples.x), examples.targets)

    def voter(fit: Callable[..., Voters], progress: Progress) -> Voters:
        return fit(scored, settings, replace(log, progress=progress))

    fits = [partial(voter, fit) for fit in (fit_forest, fit_adaboost)]
    return Enhanced(inputs, tuple(side_by_side(fits, log.progress)))
