"""A feature's normal and attack values, counted in the same bins.

Flow features span many magnitudes, so bins of one width would put nearly every row in the first.
Here an evenly spaced sample of both groups places the bins, and then every row is counted.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.progress import Progress
from hettui.core.runners import LOCAL
from hettui.flows.columns import Kind
from hettui.flows.table import Flows

_SAMPLE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Bins:
    starts: Floats
    """The least value of each bin. The first is minus infinity."""
    codes: Ints | None = None
    """For text, the code in each bin but the last, which holds all others."""


@dataclass(frozen=True, eq=False)
class Counts:
    """By feature and bin: the rows, and their least and greatest value."""

    rows: Ints
    low: Floats
    high: Floats

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.rows + other.rows, np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        )


def place_bins(flows: Flows, groups: list[Ints], most: int) -> list[Bins]:
    """Bins for each feature, with each group of rows given the same weight."""
    spaced = [rows[np.arange(_SAMPLE_ROWS) * len(rows) // _SAMPLE_ROWS] for rows in groups]
    sample = flows.read(np.sort(np.concatenate(spaced)), flows.features)
    return [
        (_text_bins if flows.column(name).kind is Kind.TEXT else _number_bins)(values, most)
        for name, values in zip(flows.features, sample, strict=True)
    ]


def _number_bins(sample: Floats, most: int) -> Bins:
    """Bins of about equal mass, in which a value that is common has one to itself."""
    values, counts = np.unique(sample, return_counts=True)
    ends = np.cumsum(counts)
    starts = [0]
    for left in range(most, 1, -1):
        done = ends[starts[-1]] - counts[starts[-1]]
        start = int(np.searchsorted(ends, done + (ends[-1] - done) / left, "right"))
        start = max(min(start, len(values) - left + 1), starts[-1] + 1)
        if start >= len(values):
            break
        starts.append(start)
    return Bins(np.append(-np.inf, values[starts[1:]]))


def _text_bins(sample: Floats, most: int) -> Bins:
    codes, counts = np.unique(sample.astype(np.int64), return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")[: most - 1]]
    return Bins(np.arange(len(commonest) + 1.0), commonest)


def count_in_bins(matrix: Floats, bins: list[Bins], most: int) -> Counts:
    """`matrix` has a line per feature, and is overwritten."""
    rows = np.zeros((len(bins), most), np.int64)
    low, high = np.full((2, len(bins), most), np.nan)
    for feature, (line, own) in enumerate(zip(matrix, bins, strict=True)):
        line.sort()
        if own.codes is not None:
            found = np.searchsorted(line, own.codes, "right") - np.searchsorted(line, own.codes)
            rows[feature, : len(found) + 1] = *found, len(line) - found.sum()
            continue
        cuts = np.append(np.searchsorted(line, own.starts), len(line))
        rows[feature, : len(own.starts)] = np.diff(cuts)
        held = np.flatnonzero(rows[feature])
        low[feature, held] = line[cuts[held]]
        high[feature, held] = line[cuts[held + 1] - 1]
    return Counts(rows, low, high)


def distribution_frame(
    flows: Flows, bins: list[Bins], normal: Counts, attack: Counts
) -> pd.DataFrame:
    """A row per bin that holds a flow. Text has a `value`, or none for all other values."""
    both = normal + attack
    texts = np.full(both.rows.shape, None, object)
    for line, name, own in zip(texts, flows.features, bins, strict=True):
        if own.codes is not None:
            line[: len(own.codes)] = flows.values(name).take(own.codes).to_pylist()
    held = both.rows > 0
    return pd.DataFrame(
        {
            "feature": np.repeat(flows.features, held.sum(axis=1)),
            "kind": np.repeat(
                [flows.column(name).kind for name in flows.features], held.sum(axis=1)
            ),
            "value": pd.Series(texts[held], dtype=object),
            "low": both.low[held],
            "high": both.high[held],
            "normal_rows": normal.rows[held],
            "attack_rows": attack.rows[held],
        }
    )


def rows_in_bin(
    flows: Flows, rows: Ints, bins: pd.DataFrame, place: int, progress: Progress
) -> Ints:
    """Those of `rows` in one of a feature's `bins`, which are rows of `distribution_frame`."""
    name, value, low, high = bins[["feature", "value", "low", "high"]].iloc[place]
    kept = [rows[:0]]
    for block in LOCAL.blocks(len(rows), 1):
        progress("Finding rows", block.start, len(rows))
        cells = flows.read(rows[block], [name])[0]
        if flows.column(name).kind is Kind.TEXT:
            texts = bins["value"].dropna() if value is None else [value]
            codes = [flows.values(name).index(text).as_py() for text in texts]
            kept.append(rows[block][np.isin(cells, codes, invert=value is None)])
        else:
            kept.append(rows[block][(cells >= low) & (cells <= high)])
    return np.concatenate(kept)
