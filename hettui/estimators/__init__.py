"""hettui's methods as scikit-learn estimators, over the same code that the commands run.

>>> import pandas as pd
>>> from sklearn.pipeline import make_pipeline
>>> import hettui
>>> from hettui.estimators import EnhancedAdaBoost, PortableFeatures
>>> log = pd.read_csv(hettui.sample_file())
>>> labels = log.pop("label")
>>> model = make_pipeline(PortableFeatures(), EnhancedAdaBoost(trees=5, stages=5, random_state=0))
>>> model.fit(log, labels).predict(log).shape
(4000,)
"""

from hettui.estimators.classifiers import EnhancedAdaBoost, LMNetwork, MLDModel
from hettui.estimators.detectors import MTSC, FlowDetector, SlidingDBSCAN
from hettui.estimators.features import PortableFeatures

__all__ = [
    "MTSC",
    "EnhancedAdaBoost",
    "FlowDetector",
    "LMNetwork",
    "MLDModel",
    "PortableFeatures",
    "SlidingDBSCAN",
]
