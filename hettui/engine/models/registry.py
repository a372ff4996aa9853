"""The models by name: how each is fitted, and the class that its file is read into."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from hettui.core.errors import missing_extra
from hettui.core.progress import Progress
from hettui.engine.models.classifiers import (
    boosting,
    enhanced,
    forests,
    lm_network,
    ml_knn,
    transformations,
)
from hettui.engine.models.classifiers.mld.model import Mld, fit_mld
from hettui.engine.models.contract import Fit, Model
from hettui.engine.models.settings import ModelName
from hettui.flows.table import Flows

_NEURAL = ("jax", "optax")


@dataclass(frozen=True)
class ModelSpec:
    """What the pipeline knows of one kind of model."""

    fit: Fit
    model_class: type[Model]
    """What `fit` returns. A model file names only its kind, and so can choose no code."""
    holdout: float = 0.3
    table: Callable[[Flows, Progress], Flows] = lambda flows, _: flows
    """From the user's table to the one that the model learns from."""
    extra: tuple[str, ...] = ()
    """The packages of the `neural` extra that training needs."""

    def require_installed(self) -> None:
        """Raise `InputError` if training needs a package that is missing."""
        if not all(map(find_spec, self.extra)):
            raise missing_extra("training mld", "neural")


MODELS: dict[ModelName, ModelSpec] = {
    "boosted": ModelSpec(boosting.fit_boosted, boosting.Boosted),
    "mld": ModelSpec(fit_mld, Mld, extra=_NEURAL),
    "mld-no-gan": ModelSpec(partial(fit_mld, gan=False), Mld, extra=_NEURAL),
    "mld-no-pretraining": ModelSpec(partial(fit_mld, pretraining=False), Mld, extra=_NEURAL),
    "binary-relevance": ModelSpec(transformations.fit_relevance, transformations.BinaryRelevance),
    "classifier-chains": ModelSpec(transformations.fit_chain, transformations.ClassifierChain),
    "calibrated-label-ranking": ModelSpec(
        transformations.fit_ranking, transformations.LabelRanking
    ),
    "ml-knn": ModelSpec(ml_knn.fit_ml_knn, ml_knn.MlKnn),
    "single-label": ModelSpec(boosting.fit_single_label, boosting.Boosted),
    "enhanced-adaboost": ModelSpec(enhanced.fit_enhanced, enhanced.Enhanced),
    "adaboost": ModelSpec(forests.fit_adaboost, forests.Voters),
    "forest": ModelSpec(forests.fit_forest, forests.Voters),
    "lm-network": ModelSpec(
        lm_network.fit_lm_network, lm_network.LmNetworks, holdout=0.25, table=lm_network.input_flows
    ),
}
"""The names are declared with the settings, so that `--help` imports no model."""
