"""The models by name: how each is fitted, and the class that its file is read into."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

from hettui.core.errors import SettingError, missing_extra
from hettui.core.plugins import Plugin
from hettui.core.progress import Progress
from hettui.engine.models.classifiers import (
    boosting,
    enhanced,
    forests,
    lm_network,
    ml_knn,
    outside,
    transformations,
)
from hettui.engine.models.classifiers.mld.model import Mld, fit_mld
from hettui.engine.models.contract import Fit, Model
from hettui.engine.models.settings import MODEL_NAMES
from hettui.flows.table import Flows

ENTRY_POINTS = "hettui.classifiers"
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


MODELS: dict[str, ModelSpec] = {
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


def named_models(given: object) -> dict[str, ModelSpec]:
    """The models that a user gave, by name: one, a list or a dict of names and classifiers."""
    if isinstance(given, Mapping):
        return {str(name): _spec(one) for name, one in given.items()}
    several: Sequence[object] = [given]
    if isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "fit"):
        several = list(given)
    specs = {}
    for one in several:
        name = stem = one if isinstance(one, str) else getattr(one, "__name__", type(one).__name__)
        number = 1
        while name in specs and not isinstance(one, str):
            number += 1
            name = f"{stem} {number}"
        specs[name] = _spec(one)
    return specs


def _spec(given: object) -> ModelSpec:
    if not isinstance(given, str):
        return ModelSpec(outside.fit_of(given, {}), outside.Outside)
    if given in MODELS:
        return MODELS[given]
    plugin = Plugin.parse(given)
    found = plugin.load(ENTRY_POINTS)
    if found is None:
        names = ", ".join(MODEL_NAMES)
        raise SettingError(f"model must be one of {names}, or module:Class, not {given!r}.")
    return ModelSpec(outside.fit_of(found, plugin.parameters), outside.Outside)
