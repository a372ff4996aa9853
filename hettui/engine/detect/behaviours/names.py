"""Every name that an incident's `behaviour` can have."""

from hettui.engine.detect.behaviours.registry import BEHAVIOURS

OUTLIER = "outlier"
INDICATOR = "indicator"
NAMES = (*(behaviour.name for behaviour in BEHAVIOURS), OUTLIER, INDICATOR)
OUTLIERS = NAMES.index(OUTLIER)
INDICATORS = NAMES.index(INDICATOR)
