"""The papers' classifiers. Their parameters are the options of `hettui train`."""

from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_is_fitted, column_or_1d

from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.progress import silent
from hettui.engine.models.contract import TrainingLog
from hettui.engine.models.fitting import fit_model
from hettui.engine.models.registry import MODELS
from hettui.engine.models.settings import ModelSettings
from hettui.engine.models.targets import Targets, distinct_records
from hettui.estimators.base import FlowEstimator, TableLike, flows_of, in_given_order, value_errors
from hettui.flows.labels import NORMAL_NAME
from hettui.readers.profiles.profile import common

Seed = int | np.random.RandomState | None

_TARGET = "the class in y"
_MOST_SEED = 2**31 - 1


class _Classifier(ClassifierMixin, FlowEstimator):  # type: ignore[misc]
    MODEL: ClassVar[str]
    normal: object = None
    random_state: Seed

    @value_errors()
    def fit(self, X: TableLike, y: ArrayLike) -> Self:
        """Learn from every row. Equal rows are one record, which may so have several labels."""
        spec = MODELS[self.MODEL]
        spec.require_installed()
        settings = self._settings(ModelSettings, seed=_seed(self.random_state))
        frame = self._frame(X, fitting=True)
        if y is None:
            raise ValueError("A classifier requires y to be passed, but the target y is None.")
        check_consistent_length(frame, y)
        rows, labels = self._labels(y)
        labelled = frame.iloc[rows].assign(**{_TARGET: labels})
        flows = spec.table(flows_of(labelled, label=_TARGET), silent)
        records = distinct_records(flows, flows.behaviour)
        training = flows, records.groups.first_rows, Targets.of_records(records)
        log = TrainingLog()
        self.model_ = fit_model(self.MODEL, spec.fit, *training, settings, log)
        self.notes_ = log.notes
        return self

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's share of the model's outputs."""
        return _shares(self._outputs(X)[0])

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        classes: NDArray[Any] = self.classes_[likeliest]
        return classes

    def _labels(self, y: Any) -> tuple[Ints, NDArray[Any]]:
        """Rows, and for each the name of a class that it has."""
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        self._name_classes(self._normal_place())
        return np.arange(len(y)), self.names_[places]

    def _normal_place(self) -> int | None:
        classes = self.classes_.tolist()
        if self.normal is not None:
            if self.normal not in classes:
                raise ValueError(f"No row has the class {self.normal!r}, which normal names.")
            return int(classes.index(self.normal))
        usual = {word.casefold() for word in common().normal}
        is_usual = [not one or str(one).casefold().removesuffix(".") in usual for one in classes]
        return is_usual.index(True) if any(is_usual) else None

    def _name_classes(self, normal: int | None) -> None:
        """Names in the classes' order, which no reader takes for spellings of one another."""
        places = range(len(self.classes_))
        self.names_ = np.array([NORMAL_NAME if k == normal else f"class {k:06}" for k in places])

    @value_errors()
    def _outputs(self, x: TableLike) -> tuple[Floats, Bools]:
        """The model's probabilities and the labels that it gives, by `classes_`."""
        flows = flows_of(self._frame(x))
        flows = self.model_.inputs(flows)
        blocks = [prediction for _, prediction in self.model_.predictions(flows)]

        def by_class(parts: list[NDArray[Any]]) -> NDArray[Any]:
            table = pd.DataFrame(np.concatenate(parts), columns=self.model_.classes)
            ordered = table.reindex(columns=self.names_, fill_value=0).to_numpy(parts[0].dtype)
            return in_given_order(flows, ordered)

        return by_class([b.probabilities for b in blocks]), by_class([b.chosen for b in blocks])


class EnhancedAdaBoost(_Classifier):
    """A forest and AdaBoost vote on rows that carry MTSC's two scores.

    >>> rows, labels = [[1.0], [2], [3], [70], [80], [90]], ["normal"] * 3 + ["dos"] * 3
    >>> EnhancedAdaBoost(random_state=0).fit(rows, labels).predict([[2.5], [75]]).tolist()
    ['normal', 'dos']
    """

    MODEL = "enhanced-adaboost"

    def __init__(
        self,
        *,
        trees: int = ModelSettings.trees,
        stages: int = ModelSettings.stages,
        depth: int = ModelSettings.depth,
        step: float = ModelSettings.step,
        support: float = ModelSettings.support,
        max_rows: int = ModelSettings.max_rows,
        random_state: Seed = None,
    ) -> None:
        self.trees = trees
        self.stages = stages
        self.depth = depth
        self.step = step
        self.support = support
        self.max_rows = max_rows
        self.random_state = random_state


class LMNetwork(_Classifier):
    """A small network for each attack, on eight inputs, trained by Levenberg–Marquardt.

    A DataFrame with times and addresses is first turned into portable features, which look at a
    row's neighbours. `normal` is the class that gets no network: by default 0, normal or benign.

    >>> rows, labels = [[size] for size in range(100)], [0] * 50 + [1] * 50
    >>> LMNetwork(random_state=0).fit(rows, labels).predict([[10], [90]])
    array([0, 1])
    """

    MODEL = "lm-network"

    def __init__(
        self,
        *,
        select: Literal["paper", "pca"] = ModelSettings.select,
        hidden: int = ModelSettings.hidden,
        lm_epochs: int = ModelSettings.lm_epochs,
        max_rows: int = ModelSettings.max_rows,
        normal: object = None,
        random_state: Seed = None,
    ) -> None:
        self.select = select
        self.hidden = hidden
        self.lm_epochs = lm_epochs
        self.max_rows = max_rows
        self.normal = normal
        self.random_state = random_state


class MLDModel(_Classifier):
    """MLD-Model: a network over label sets, pre-trained on real and on generated rows.

    It needs the extra `neural`. With a 0/1 matrix for `y`, a column for each attack, it predicts
    such a matrix. `normal` is the class that gets no generator: by default 0, normal or benign.

    >>> rows = [[size] for size in range(90)]
    >>> labels = [[0, 0]] * 30 + [[1, 0]] * 30 + [[1, 1]] * 30
    >>> model = MLDModel(gan_steps=1, random_state=0).fit(rows, labels)
    >>> model.predict([[5], [85]]).tolist()
    [[0, 0], [1, 1]]
    """

    MODEL = "mld"

    def __init__(
        self,
        *,
        epochs: int = ModelSettings.epochs,
        pretrain_epochs: int = ModelSettings.pretrain_epochs,
        gan_steps: int = ModelSettings.gan_steps,
        gradient_penalty: float = ModelSettings.gradient_penalty,
        other_attacks: float = ModelSettings.other_attacks,
        max_rows: int = ModelSettings.max_rows,
        normal: object = None,
        random_state: Seed = None,
    ) -> None:
        self.epochs = epochs
        self.pretrain_epochs = pretrain_epochs
        self.gan_steps = gan_steps
        self.gradient_penalty = gradient_penalty
        self.other_attacks = other_attacks
        self.max_rows = max_rows
        self.normal = normal
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def predict_proba(self, X: TableLike) -> Floats:
        """Each class's share or, after a matrix of labels, the probability of each label."""
        outputs = self._outputs(X)[0]
        return outputs if self.matrix_type_ else _shares(outputs)

    def predict(self, X: TableLike) -> NDArray[Any]:
        """Each row's likeliest class or, after a matrix of labels, its likeliest set of them."""
        check_is_fitted(self)
        if self.matrix_type_:
            return self._outputs(X)[1].astype(self.matrix_type_)
        return super().predict(X)

    def _labels(self, y: Any) -> tuple[Ints, NDArray[Any]]:
        """A row of a matrix is given once for each of its labels, or as normal if it has none."""
        self.matrix_type_ = None
        if not is_multilabel(y):
            return super()._labels(y)
        matrix = check_array(y, dtype=None, input_name="y")
        self.matrix_type_ = matrix.dtype.name
        self.classes_ = np.arange(matrix.shape[1])
        self._name_classes(None)
        rows, places = np.nonzero(np.column_stack([matrix > 0, ~(matrix > 0).any(axis=1)]))
        return rows, np.append(self.names_, NORMAL_NAME)[places]


def _shares(outputs: Floats) -> Floats:
    """Lines that sum to 1. Where no class has any output, all are equal."""
    outputs = np.where(outputs.any(axis=1, keepdims=True), outputs, 1)
    shares: Floats = outputs / outputs.sum(axis=1, keepdims=True)
    return shares


def _seed(random_state: Seed) -> Any:
    """A whole number is `--seed` itself."""
    if isinstance(random_state, Integral):
        return random_state
    return check_random_state(random_state).randint(_MOST_SEED)
