"""The outlier score, in its point, contextual and collective components."""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.hashing import Hashes
from hettui.engine.detect.outliers.rarity import MOST_DEVIATIONS, Rarity
from hettui.engine.detect.parameters import Parameters

COMPONENTS = ("point", "contextual", "collective")
POINT, CONTEXTUAL, COLLECTIVE = range(len(COMPONENTS))

_PLACE_FROM = 2.0
_MOST_PLACE = 4.0
_REPETITION_FROM = 0.5


def outlier_components(
    rarity: Rarity,
    surprisals: Floats,
    local: Floats,
    kinds: Ints,
    sources: Hashes | None,
    parameters: Parameters,
) -> tuple[Floats, Bools]:
    """A line for each of `COMPONENTS`, from flows' surprisals in all and among their neighbours.

    With addresses, behaviours find what repeats. Without, it is a flow that its neighbours predict
    better than the whole log does. Also gives which flows are out of place.
    """
    mean, spread = rarity.scale
    z = rarity.scale.deviations(surprisals)
    components = np.zeros((len(COMPONENTS), len(z)))
    components[POINT] = z + parameters.kind_share * (rarity.kinds.of(kinds, z) - z)
    out_of_place = np.fmax((local - surprisals) / spread - _PLACE_FROM, 0)
    components[CONTEXTUAL] = parameters.place * np.minimum(out_of_place, _MOST_PLACE)
    if sources is not None:
        components[CONTEXTUAL] += parameters.source * rarity.sources.of(sources, z)
    else:
        gain = np.fmax((np.maximum(surprisals, mean) - local) / spread - _REPETITION_FROM, 0)
        components[COLLECTIVE] = np.minimum(parameters.repetition * gain, MOST_DEVIATIONS)
    return components, out_of_place > 0
