"""Point rarity: a histogram outlier score, as in HBOS, with its means by kind and by source."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.kernels import kernel
from hettui.engine.detect.outliers.bins import BINS, Bins
from hettui.engine.detect.outliers.sample import Sample

LEAST_FLOWS = 100
"""With no baseline, fewer flows cannot show anything to be rare."""
MOST_DEVIATIONS = 8.0
_LEAST_SPREAD = 1.0  # bits; flows of one signature have none


def histograms(bins: Bins, weights: Floats | None = None) -> Floats:
    """The flows, or their weights, by column and bin."""
    return np.array([np.bincount(line, weights, BINS) for line in bins], float)


class Scale(NamedTuple):
    """The mean and standard deviation of surprisal, in bits."""

    mean: float
    spread: float

    @classmethod
    def of(cls, surprisals: Floats, weights: Floats) -> Self:
        """Of these flows."""
        mean = float(np.average(surprisals, weights=weights))
        variance = np.average((surprisals - mean) ** 2, weights=weights)
        return cls(mean, float(np.sqrt(variance)) + _LEAST_SPREAD)

    def deviations(self, surprisals: Floats) -> Floats:
        """Their z-scores."""
        return np.minimum((surprisals - self.mean) / self.spread, MOST_DEVIATIONS)


class Frequencies:
    """How common each column's bins are: by damped `counts` in scores, by `tallies` in words."""

    def __init__(self, counts: Floats, tallies: Floats | None = None) -> None:
        self.tallies = counts if tallies is None else tallies
        self.bits: Floats = np.log2((counts[:1].sum() + 0.5) / (counts + 0.5))

    def surprisals(self, bins: Bins) -> Floats:
        """For each flow, the sum of its bins' bits."""
        sums = np.zeros(bins.shape[1])
        _add_up(bins, self.bits, sums)
        return sums


class GroupMeans:
    """The weighted mean z of each group, drawn towards 0 as by `prior` more flows."""

    def __init__(self, keys: Ints, z: Floats, weights: Floats, prior: float) -> None:
        numbers, distinct = pd.factorize(keys)
        self._prior = prior
        self._index = pd.Index(distinct)
        self._index.get_indexer(self._index[:1])  # its table is built before threads share it
        self._means = np.bincount(numbers, z * weights) / (np.bincount(numbers, weights) + prior)

    def of(self, keys: Ints, z: Floats) -> Floats:
        """Each flow's group's. A flow whose group was not sampled is a group by itself."""
        places = self._index.get_indexer(pd.Index(keys))
        return np.where(places < 0, z / (1 + self._prior), np.append(self._means, 0)[places])


@dataclass(frozen=True, eq=False)
class Rarity:
    """All that scoring needs to know of other flows."""

    frequencies: Frequencies
    scale: Scale
    kinds: GroupMeans
    sources: GroupMeans

    @classmethod
    def alone(cls, sample: Sample, weights: Floats, prior: Floats | None = None) -> Self:
        """Each flow is measured against the others, and any counts from before them."""
        before = 0.0 if prior is None else prior
        counts = histograms(sample.bins, weights) + before
        frequencies = Frequencies(counts, histograms(sample.bins) + before)
        surprisals = frequencies.surprisals(sample.bins)
        return cls.of(frequencies, Scale.of(surprisals, weights), sample, surprisals, weights)

    @classmethod
    def of(
        cls,
        frequencies: Frequencies,
        scale: Scale,
        sample: Sample,
        surprisals: Floats,
        weights: Floats,
    ) -> Self:
        """With the means of this sample, whose flows have these surprisals."""
        z = scale.deviations(surprisals)
        kinds = GroupMeans(sample.kinds, z, weights, 0.0)
        # What all sources share, as when traffic has moved from a baseline, is no one's context.
        shared = np.average(z, weights=weights) if len(z) else 0.0
        return cls(frequencies, scale, kinds, GroupMeans(sample.sources, z - shared, weights, 1.0))


@kernel
def _add_up(bins: Bins, bits: Floats, sums: Floats) -> None:
    for column in range(bins.shape[0]):
        for at in range(bins.shape[1]):
            sums[at] += bits[column, bins[column, at]]
