"""From what a user names or hands over to the grid's columns."""

import functools
import importlib
import importlib.util
import pkgutil
import re
from collections.abc import Mapping

from hettui.core.errors import SettingError
from hettui.core.plugins import Plugin, installed_names
from hettui.core.wording import first_few
from hettui.engine.grid.detectors import classic, own
from hettui.engine.grid.detectors.adapters import Adapter
from hettui.engine.grid.detectors.base import GridDetector

ENTRY_POINTS = "hettui.detectors"
BUILT_IN: Mapping[str, GridDetector] = {
    "isolation-forest": classic.isolation_forest,
    "lof": classic.lof,
    "knn": classic.knn,
    "pca": classic.pca,
    "dbscan": own.sliding_dbscan,
    "mtsc": own.mtsc,
    "hettui": own.flow_score,
    "hettui-point": functools.partial(own.flow_score, component="point"),
    "hettui-contextual": functools.partial(own.flow_score, component="contextual"),
    "hettui-collective": functools.partial(own.flow_score, component="collective"),
    "random": own.random_scores,
    "best-column": own.best_column,
}
SLOW = ("lof", "knn")
"""They search every row's neighbours, which takes several times as long as any other."""


def named_detector(text: str) -> GridDetector:
    """The detector for a built-in name, an entry point, `module:Class` or a name of PyOD's.

    All but the first may end in parameters, as in `sklearn.svm:OneClassSVM(nu=0.1)`.
    """
    if text in BUILT_IN:
        return BUILT_IN[text]
    plugin = Plugin.parse(text)
    if plugin.name in BUILT_IN:
        fix = "Name the class instead, as in sklearn.ensemble:IsolationForest(n_estimators=50)."
        raise SettingError(f"The built-in {plugin.name} takes no parameters. {fix}")
    found = plugin.load(ENTRY_POINTS, _pyod_class)
    if found is None:
        raise _unknown(text)
    return Adapter.of(found, plugin.parameters, plugin.name)


def _pyod_class(name: str) -> type | None:
    """PyOD keeps each detector in a module of its name, give or take case and underscores."""
    if importlib.util.find_spec("pyod") is None:
        return None
    wanted = _folded(name)
    folders = importlib.import_module("pyod.models").__path__
    for module in pkgutil.iter_modules(folders):
        if _folded(module.name) == wanted:
            members = vars(importlib.import_module(f"pyod.models.{module.name}"))
            classes = (one for one in members.values() if isinstance(one, type))
            return next((one for one in classes if _folded(one.__name__) == wanted), None)
    return None


def _folded(name: str) -> str:
    return re.sub("[-_]", "", name.casefold())


def _unknown(text: str) -> SettingError:
    names = ", ".join(BUILT_IN)
    installed = installed_names(ENTRY_POINTS)
    others = f" Installed: {first_few(installed)}." if installed else ""
    return SettingError(
        f"There is no detector {text!r}. Built in: {names}.{others} "
        "Or give module:Class, a file of scores, or a name of PyOD's if that is installed."
    )
