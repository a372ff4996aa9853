"""The models by name. Light to import, so that `--help` can list them."""

from __future__ import annotations

import pkgutil
import typing
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from hettui.core.errors import SettingError
from hettui.core.extras import missing_extra

if TYPE_CHECKING:
    from hettui.core.progress import Progress
    from hettui.engine.models.contract import Fit, Model
    from hettui.flows.table import Flows

DEFAULT_MODEL = "boosted"
_NEURAL = ("jax", "optax")


class Entry(NamedTuple):
    where: str
    """The function that fits it, as `module:name` inside this package."""
    holdout: float = 0.3
    view: str | None = None
    """A function `(flows, progress) -> flows` that gives the table that it learns from."""
    extra: tuple[str, ...] = ()
    """The packages of the `neural` extra that training needs."""

    @property
    def fit(self) -> Fit:
        self.require_installed()
        function: Fit = _resolved(self.where)
        return function

    def table(self, flows: Flows, progress: Progress) -> Flows:
        return _resolved(self.view)(flows, progress) if self.view else flows

    def require_installed(self) -> None:
        if not all(map(find_spec, self.extra)):
            raise missing_extra("training mld", "neural")

    @property
    def model_class(self) -> type[Model]:
        """What `fit` returns. A model file names only its entry, and so can choose no code."""
        returned: type[Model] = typing.get_type_hints(_resolved(self.where))["return"]
        return returned


MODELS = {
    "boosted": Entry("boosting:fit_boosted"),
    "mld": Entry("mld.model:fit_mld", extra=_NEURAL),
    "mld-no-gan": Entry("mld.model:fit_without_gan", extra=_NEURAL),
    "mld-no-pretraining": Entry("mld.model:fit_without_pretraining", extra=_NEURAL),
    "binary-relevance": Entry("transformations:fit_relevance"),
    "classifier-chains": Entry("transformations:fit_chain"),
    "calibrated-label-ranking": Entry("transformations:fit_ranking"),
    "ml-knn": Entry("ml_knn:fit_ml_knn"),
    "single-label": Entry("boosting:fit_single_label"),
    "enhanced-adaboost": Entry("enhanced:fit_enhanced"),
    "adaboost": Entry("forests:fit_adaboost"),
    "forest": Entry("forests:fit_forest"),
    "lm-network": Entry(
        "lm_network.model:fit_lm_network", holdout=0.25, view="lm_network.inputs:input_flows"
    ),
}


def entry(name: str) -> Entry:
    if name not in MODELS:
        raise SettingError(f"model must be one of {', '.join(MODELS)}, not {name!r}.")
    return MODELS[name]


def _resolved(where: str) -> Any:
    return pkgutil.resolve_name(f"hettui.engine.models.{where}")
