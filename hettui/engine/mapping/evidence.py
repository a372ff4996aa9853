"""Why one attack has its type: a row of evidence for each feature, its histograms and its runs.

Flow features span many magnitudes, so bins of one width would put nearly every row in the first.
An evenly spaced sample of normal and attack rows places the bins, and then every row is counted.
"""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from hettui.core.arrays import Floats, Ints
from hettui.core.errors import InputError, SettingError
from hettui.core.progress import Progress, silent
from hettui.core.runners import LOCAL
from hettui.engine.mapping.analysis import MapResult, map_attacks
from hettui.engine.mapping.positions import class_rows, run_lengths
from hettui.engine.mapping.rule import counting_features
from hettui.engine.mapping.settings import ExplainSettings
from hettui.engine.moments import Moments
from hettui.flows.columns import Kind
from hettui.flows.labels import NORMAL
from hettui.flows.table import Flows

_SAMPLE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """What lies behind one attack's three scores."""

    attack: str
    features: pd.DataFrame
    """Point features, then contextual ones, then the rest; the strongest of each first."""
    distributions: pd.DataFrame
    """Each feature's bins, with the normal and attack rows in each."""
    runs: pd.DataFrame
    """Runs of consecutive rows of the attack, by length."""
    settings: ExplainSettings
    mapping: MapResult

    @property
    def place(self) -> int:
        """The attack's position in the mapping."""
        return self.mapping.measures.attacks.index(self.attack)

    @property
    def scores(self) -> "pd.Series[Any]":
        """The attack's row of the mapping."""
        return self.mapping.attacks.iloc[self.place]


@dataclass(frozen=True, eq=False)
class HistogramBins:
    """The bins of one feature's histogram."""

    starts: Floats
    """The least value of each bin. The first is minus infinity."""
    codes: Ints | None = None
    """For text, the code in each bin but the last, which holds all others."""


@dataclass(frozen=True, eq=False)
class Histograms:
    """By feature and bin: the rows, and their least and greatest value."""

    rows: Ints
    low: Floats
    high: Floats

    def __add__(self, other: "Histograms") -> "Histograms":
        return Histograms(
            self.rows + other.rows, np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        )


def explain_attack(
    flows: Flows,
    settings: ExplainSettings,
    progress: Progress = silent,
    mapping: MapResult | None = None,
) -> Evidence:
    """One pass, after the two of the mapping if that is not handed in."""
    label = _label_of(flows, settings)
    attack = flows.classes.names[label]
    mapping = mapping or map_attacks(flows, settings, progress)
    rows = class_rows(flows, label, progress)
    bins = place_bins(flows, [class_rows(flows, NORMAL, progress), rows], settings.bins)
    blocks = flows.runner.blocks(len(flows), len(flows.features))
    jobs = [(flows, block, label, bins, settings.bins) for block in blocks]
    normal_counts, attack_counts, moments = reduce(
        lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2]),
        flows.runner.run(_describe_block, jobs, "Gathering evidence", progress),
    )
    features = feature_evidence(mapping, attack)
    features.insert(5, "attack_mean", pd.Series(moments.mean))
    features.insert(6, "attack_std", pd.Series(moments.std))
    distributions = distribution_frame(flows, bins, normal_counts, attack_counts)
    features = features.reset_index(drop=True)
    return Evidence(attack, features, distributions, _runs_frame(rows), settings, mapping)


def feature_evidence(mapping: MapResult, attack: str) -> pd.DataFrame:
    """As much of the evidence as the mapping holds, indexed by each feature's place."""
    measures = mapping.measures
    place = mapping.measures.attacks.index(attack)
    outlying = measures.outlying_share[place]
    z = measures.mean_z[place]
    point, contextual = counting_features(outlying, z, mapping.settings)
    features = pd.DataFrame(
        {
            "feature": measures.features,
            "counts_as": np.where(point, "point", np.where(contextual, "contextual", "")),
            "is_text": measures.is_text,
            "normal_mean": measures.normal.mean,
            "normal_std": measures.normal.std,
            "deviating_share": outlying,
            "prior_z": z[0],
            "post_z": z[1],
            "out_of_context_share": measures.out_of_context_share[place],
            "flat_prior": measures.flat_windows[place, 0],
            "flat_post": measures.flat_windows[place, 1],
        }
    )
    strength = np.where(point, outlying, z.min(axis=0))
    return features.iloc[np.lexsort([-strength, ~contextual, ~point])].copy()


def place_bins(flows: Flows, groups: list[Ints], most: int) -> list[HistogramBins]:
    """Bins for each feature, with each group of rows given the same weight."""
    spaced = [rows[np.arange(_SAMPLE_ROWS) * len(rows) // _SAMPLE_ROWS] for rows in groups]
    sample = flows.read(np.sort(np.concatenate(spaced)), flows.features)
    return [
        (_text_bins if flows.column(name).kind is Kind.TEXT else _number_bins)(values, most)
        for name, values in zip(flows.features, sample, strict=True)
    ]


def count_in_bins(matrix: Floats, bins: list[HistogramBins], most: int) -> Histograms:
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
    return Histograms(rows, low, high)


def distribution_frame(
    flows: Flows, bins: list[HistogramBins], normal: Histograms, attack: Histograms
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


def _label_of(flows: Flows, settings: ExplainSettings) -> int:
    flows.require_labels("Mapping", normal=True)
    names = flows.classes.names
    listed = flows.classes.listed() or "none"
    if settings.attack is None:
        raise SettingError(f"Name the attack to explain with --attack (one of: {listed}).")
    folded = {name.casefold(): name for name in names[1:]}
    key = settings.attack.strip().casefold()
    name = settings.attack if settings.attack in names[1:] else folded.get(key)
    if name is None:
        near = " or ".join(folded[match] for match in get_close_matches(key, folded))
        fix = f"The nearest is {near}" if near else f"The attacks are: {listed}"
        raise InputError(f"there is no attack {settings.attack!r}", fix)
    rows = flows.class_counts[names.index(name)]
    if rows < settings.min_rows:
        fix = "Lower --min-rows to score it" if rows else "Widen the filter so that it keeps some"
        raise InputError(
            f"{name} is not scored, with only {rows:,} of {settings.min_rows} rows", fix
        )
    return names.index(name)


def _describe_block(
    flows: Flows, block: slice, label: int, bins: list[HistogramBins], most: int
) -> tuple[Histograms, Histograms, Moments]:
    labels = flows.labels(block)
    normal, attack = (
        flows.read(block.start + np.flatnonzero(labels == wanted), flows.features)
        for wanted in (NORMAL, label)
    )
    return (
        count_in_bins(normal, bins, most),
        count_in_bins(attack, bins, most),
        Moments.of(attack),
    )


def _runs_frame(rows: Ints) -> pd.DataFrame:
    """Lengths in bands that double: 1, 2 to 3, 4 to 7, and so on."""
    lengths = pd.Series(run_lengths(rows))
    bands = lengths.groupby(np.frexp(lengths.to_numpy())[1])
    columns = {"shortest": bands.min(), "longest": bands.max(), "runs": bands.size()}
    return pd.DataFrame({**columns, "rows": bands.sum()}).reset_index(drop=True)


def _number_bins(sample: Floats, most: int) -> HistogramBins:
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
    return HistogramBins(np.append(-np.inf, values[starts[1:]]))


def _text_bins(sample: Floats, most: int) -> HistogramBins:
    codes, counts = np.unique(sample.astype(np.int64), return_counts=True)
    commonest = codes[np.argsort(-counts, kind="stable")[: most - 1]]
    return HistogramBins(np.arange(len(commonest) + 1.0), commonest)
