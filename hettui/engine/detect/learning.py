"""Learning what known-good traffic looks like, and how high its own scores go."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from hettui.core.arrays import Floats
from hettui.core.kernels import kernel
from hettui.core.progress import Progress
from hettui.engine.detect import rarity, tables
from hettui.engine.detect.batch import Batch
from hettui.engine.detect.encoding import Encoder
from hettui.engine.detect.memory import Counts, Memory, Norm
from hettui.engine.detect.pacing import paces_of
from hettui.engine.detect.recipe import WITH_BASELINE
from hettui.engine.detect.scoring import Terms, score
from hettui.engine.detect.tables import LEVEL, Table
from hettui.engine.detect.tokens import TOKENS, Tokens

Tally = NDArray[np.int64]
"""Flows by column and token."""

FOLDS = 4
PEAK_SLOTS = 1 << 17
_LEAST_SPREAD = 1.0  # bits; a baseline of one shape has none


@dataclass(frozen=True, eq=False)
class Lesson:
    tallies: Tally
    """One for each fold, a fold being a quarter of the flows in a row."""
    norm: Norm
    held_out: Terms
    """The score of each flow, scored against the folds that it is not in."""


def learn(encoder: Encoder, progress: Progress) -> Lesson:
    rows, columns, recipe = len(encoder.flows), len(encoder.columns), WITH_BASELINE

    def folds(stage: str) -> Iterator[tuple[int, Batch]]:
        return _by_fold(encoder.batches(), rows, stage, progress)

    tallies = np.zeros((FOLDS, columns, TOKENS), np.int64)
    peaks, memory = np.zeros((FOLDS, PEAK_SLOTS), LEVEL), Memory.empty(columns)
    for fold, batch in folds("Learning the baseline"):
        add_tokens(batch.tokens, tallies[fold])
        paces_of(batch, memory, Norm.none(), recipe, peaks[fold])
    others = [np.arange(FOLDS) != fold for fold in range(FOLDS)]
    norms = [norm_of(tallies[kept].sum(axis=0), _highest(peaks[kept])) for kept in others]
    rare = (_surprises(batch.tokens, norms[fold].bits) for fold, batch in folds("Measuring it"))
    mean, squares = (np.sum([(bits.sum(), bits @ bits) for bits in rare], axis=0) / rows).tolist()
    spread = max(squares - mean**2, 0.0) ** 0.5 + _LEAST_SPREAD
    norms = [norm._replace(mean=mean, spread=spread) for norm in norms]
    memory, held_out = Memory.empty(columns), []
    for fold, batch in folds("Calibrating the threshold"):
        paces = paces_of(batch, memory, norms[fold], recipe)
        held_out.append(score(batch, paces, memory, norms[fold], recipe, np.inf)[0])
    norm = norm_of(tallies.sum(axis=0), _highest(peaks), mean, spread)
    return Lesson(tallies, norm, np.concatenate(held_out))


def norm_of(tally: Tally, peaks: Table, mean: float = 0.0, spread: float = 1.0) -> Norm:
    flows = float(tally[0].sum())
    return Norm(flows, rarity.log_units(flows) - rarity.log_units(tally), mean, spread, peaks)


@kernel
def add_tokens(tokens: Tokens, tally: Tally) -> None:
    for row in range(tokens.shape[0]):
        for column in range(tokens.shape[1]):
            tally[column, tokens[row, column]] += 1


def _by_fold(
    batches: Iterable[Batch], rows: int, stage: str, progress: Progress
) -> Iterator[tuple[int, Batch]]:
    edges = [rows * fold // FOLDS for fold in range(FOLDS + 1)]
    for batch in batches:
        progress(stage, batch.first, rows)
        for fold, ends in enumerate(pairwise(edges)):
            part = batch.part(*(max(end - batch.first, 0) for end in ends))
            if len(part.shape):
                yield fold, part


def _highest(peaks: Sequence[Table] | Table) -> Table:
    merged = np.zeros(PEAK_SLOTS, LEVEL)
    for table in peaks:
        _raise_all(merged, table)
    return merged


@kernel
def _raise_all(merged: Table, table: Table) -> None:
    for entry in table:
        if entry["key"]:
            tables.raise_level(merged, entry["key"], entry["level"])


def _surprises(tokens: Tokens, bits: Counts) -> Floats:
    rare = np.empty(len(tokens))
    _fill_surprises(tokens, bits, rare)
    return rare


@kernel
def _fill_surprises(tokens: Tokens, bits: Counts, rare: Floats) -> None:
    for row in range(len(tokens)):
        rare[row] = rarity.frozen_surprise(tokens[row], bits)
