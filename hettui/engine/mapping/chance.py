"""What the scores come to by chance: each attack's, if its label were dealt at random.

Point and contextual: as many normal rows stand in for the attack, each judged as an attack row in
its place would be. The collective score reads only the labels, so the attack's is dealt again
among its own rows and the normal ones. Shuffling all rows would ask too little where those clump.

A mean z grows with the number of rows, as rarer values turn up. A sample cannot show that for an
attack too large for it, so part of that attack is compared, and the draws gain what the rest adds.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import perm

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.mapping.rule import scores_of
from hettui.engine.mapping.settings import MapSettings

_SAMPLED = 4_096
_DRAWS_PER_SAMPLE = 4  # larger draws would be too much alike
_GOLDEN = (5**0.5 - 1) / 2
_STRETCHES = 8
_LARGEST_POISSON_MEAN = 1e15


@dataclass(frozen=True, eq=False)
class StandIns:
    """A random sample of the normal rows, from which every draw of every attack is made.

    A draw is eight stretches of the shuffled sample, so running totals give its means at once.
    """

    size: int
    most_drawn: int
    totals: Floats
    """By row, running on past the end: outlying rows, prior z and post z; then by feature."""

    @classmethod
    def of(cls, deviations: Floats, most_drawn: int, least_z: float) -> "StandIns":
        """`deviations` is laid out as `totals` is, and its rows are in random order."""
        size = len(deviations)
        wrapped = deviations[: -(-size // _STRETCHES)]
        totals = np.concatenate([np.zeros_like(deviations[:1]), deviations, wrapped])
        # A z this high settles any draw that holds it. A higher one would swamp the totals.
        np.minimum(totals, max(2 * least_z * size, 1), out=totals)
        return cls(size, most_drawn, np.cumsum(totals, axis=0, out=totals))

    def starts(self, settings: MapSettings) -> Ints:
        """By stretch and draw: where it starts. All attacks share these."""
        random = np.random.default_rng([settings.seed, 2])
        return random.integers(self.size, size=(_STRETCHES, settings.permutations))

    def means(self, starts: Ints, rows: int) -> Floats:
        """By draw: the mean deviations of so many rows, which is at most `size`."""
        lengths = (rows + np.arange(_STRETCHES)) // _STRETCHES
        sums = (
            self.totals[first + length] - self.totals[first]
            for first, length in zip(starts, lengths, strict=True)
        )
        return np.asarray(sum(sums) / rows)


def sample_ranks(normal_rows: int, seed: int) -> Ints:
    """Which of the normal rows stand in, in random order."""
    random = np.random.default_rng([seed, 1])
    return random.choice(normal_rows, min(_SAMPLED, normal_rows), replace=False)


def largest_draw(sampled: int, normal_rows: int) -> int:
    """The most rows that one draw from such a sample takes."""
    return sampled if sampled == normal_rows else sampled // _DRAWS_PER_SAMPLE


def is_compared(positions: Ints, shares: Floats) -> Bools:
    """Picks those `shares` of the rows, evenly, and in step with no period in the data."""
    return positions * _GOLDEN % 1 < shares


def draw_scores(
    stand_ins: StandIns,
    class_rows: Ints,
    dealt_pairs: Floats,
    settings: MapSettings,
    kept: Bools | slice = slice(None),
) -> Floats:
    """By draw, attack and score: what chance gives on the `kept` features."""
    scores = np.zeros((settings.permutations, len(class_rows), 3))
    starts = stand_ins.starts(settings)
    sizes = np.minimum(class_rows, stand_ins.most_drawn)
    for size in np.unique(sizes).tolist():
        means = stand_ins.means(starts, size)[..., kept]
        drawn = scores_of(means[:, 0], means[:, 1:], np.zeros(len(means)), settings)
        scores[:, sizes == size] = drawn[:, None]
    for attack, (mean, variance) in enumerate(dealt_pairs):
        scores[:, attack, 1] = 2 * _drawn_pairs(mean, variance, settings) / class_rows[attack]
    return scores


def pairs_by_chance(class_rows: int, rows: int, reach: int) -> tuple[float, float]:
    """The mean and variance, over all shuffles, of a class's pairs at most `reach` rows apart."""
    return _join_count(class_rows, rows, *_pairs_in_line(rows, reach))


def pairs_when_dealt(
    class_rows: int, places: int, pairs: int, rows: int, reach: int
) -> tuple[float, float]:
    """The same, if the class is dealt among some `places` of the rows, with `pairs` among them.

    The mean is exact. The variance is an upper bound, as if the places clumped as much as they can.
    """
    sharing_a_row = min(2 * pairs * (2 * reach - 1), _pairs_in_line(rows, reach)[1])
    return _join_count(class_rows, places, pairs, sharing_a_row)


def repetition_by_chance(class_rows: Ints, rows: int, reach: int) -> Floats:
    """The collective score that a class has, on average, once the rows are shuffled."""
    return np.array([2 * pairs_by_chance(n, rows, reach)[0] / n for n in class_rows.tolist()])


def _pairs_in_line(rows: int, reach: int) -> tuple[int, int]:
    """The pairs at most `reach` apart, and the ordered couples of such pairs that share a row."""
    places = np.arange(min(rows, 2 * reach + 1), dtype=float)  # both ends, and one row between
    near = np.minimum(places, reach) + np.minimum(places[::-1], reach)
    inner = rows - len(places)
    pairs = int(near.sum()) // 2 + inner * reach
    return pairs, int((near * (near - 1)).sum()) + inner * 2 * reach * (2 * reach - 1)


def _join_count(chosen: int, places: int, pairs: int, sharing_a_row: int) -> tuple[float, float]:
    """The mean and variance of the pairs whose ends are both chosen, without replacement."""
    two, three, four = (Fraction(perm(chosen, k), perm(places, k) or 1) for k in (2, 3, 4))
    mean = pairs * two
    square = mean + sharing_a_row * three + (pairs * (pairs - 1) - sharing_a_row) * four
    return float(mean), float(square - mean**2)


def _drawn_pairs(mean: float, variance: float, settings: MapSettings) -> Floats:
    """Draws of a Poisson count, scaled to this mean and variance."""
    if not mean:
        return np.zeros(settings.permutations)
    scale = max(variance / mean, mean / _LARGEST_POISSON_MEAN)
    random = np.random.default_rng([settings.seed, 3])
    pairs: Floats = np.round(scale * random.poisson(mean / scale, settings.permutations))
    return pairs
