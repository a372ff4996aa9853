"""Judging anomaly scores: ROC-AUC, average precision and recall, overall and by attack.

Each figure is exact, from the sorted scores. Its resamples come from counts by block and by range
of score, and are shifted to agree with it. With few distinct scores they are exact too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.evaluation.bands import Band, bands_of
from hettui.engine.evaluation.bootstrap import Bootstrap, Estimate, Stratum, ratio
from hettui.engine.evaluation.confusion import mcc_of
from hettui.engine.evaluation.roc import ScoreArray
from hettui.flows.labels import NORMAL

Figures = dict[str, Estimate]

_EDGES = 64
_CHUNK = 1 << 18


@dataclass(frozen=True, eq=False)
class Judgement:
    """How well one detector's scores tell attacks from normal rows."""

    overall: Figures
    """`auc`, `ap` and `recall`. With flags, also `mcc`, `own_recall` and `own_false_alarms`."""
    attacks: dict[int, Figures]
    """By class number, against the normal rows: `auc` and `recall`; with flags, `own_recall`."""
    threshold: float
    """Every score above this is flagged at the false-alarm rate that was asked for."""
    curve: pd.DataFrame
    """Points of both curves, highest score first: `false_alarms`, `recall` and `precision`."""
    bands: tuple[Band, Band]
    """Around the ROC curve, and around the precision-recall curve."""

    @classmethod
    def pooled(cls, seeds: Sequence["Judgement"]) -> "Judgement":
        """Runs with different seeds as one. The threshold and the curves are the first run's."""
        first = seeds[0]
        attacks = {k: _pooled([seed.attacks[k] for seed in seeds]) for k in first.attacks}
        return replace(first, overall=_pooled([seed.overall for seed in seeds]), attacks=attacks)


def judge(
    scores: ScoreArray, bootstrap: Bootstrap, false_alarms: float, flagged: Bools | None = None
) -> Judgement:
    """Judge finite scores, high for anomalies, of rows that hold both attacks and normal ones.

    `flagged` marks the rows that pass the detector's own threshold, if it has one.
    """
    labels = [label for label in bootstrap.strata if label != NORMAL]
    strata = [bootstrap.strata[label] for label in labels]
    normal = _sorted(scores, [bootstrap.strata[NORMAL]])
    attack = _sorted(scores, strata)
    edges = _edges(normal, attack, false_alarms)

    normal_counts = bootstrap.strata[NORMAL].resampled(
        _binned(scores, bootstrap.strata[NORMAL], edges)
    )
    normal_reaching = _reaching(normal_counts)
    above = normal_reaching - normal_counts
    credits = _credits(above, normal_counts, normal_reaching[:, :1], false_alarms)

    attack_counts = np.zeros_like(normal_counts)
    exact_sums = np.zeros(2)
    attacks = {}
    for label, stratum in zip(labels, strata, strict=True):
        binned = _binned(scores, stratum, edges)
        bins = np.flatnonzero(binned.any(axis=0))
        counts = stratum.resampled(binned[:, bins])
        attack_counts[:, bins] += counts
        sums = _credit_sums(_sorted(scores, [stratum]), normal, false_alarms)
        exact_sums += sums
        attacks[label] = {
            name: _estimate(bootstrap, name, [label], exact, _mean(credit[:, bins], counts))
            for name, exact, credit in zip(
                ("auc", "recall"), sums / len(stratum.rows), credits, strict=True
            )
        }

    attack_reaching = _reaching(attack_counts)
    precision = ratio(attack_reaching, attack_reaching + normal_reaching)
    auc, recall = exact_sums / len(attack)
    figures = {
        "auc": (auc, credits[0]),
        "ap": (_average_precision(attack, normal), np.nan_to_num(precision)),
        "recall": (recall, credits[1]),
    }
    overall = {
        name: _estimate(bootstrap, name, labels, exact, _mean(credit, attack_counts))
        for name, (exact, credit) in figures.items()
    }
    if flagged is not None:
        own, own_by_attack = judge_flags(flagged, bootstrap)
        overall |= own
        for label, estimate in own_by_attack.items():
            attacks[label]["own_recall"] = estimate

    used = np.flatnonzero(attack_counts[0] + normal_counts[0])[::-1]
    curve = {
        "false_alarms": normal_reaching[0, used] / len(normal),
        "recall": attack_reaching[0, used] / len(attack),
        "precision": precision[0, used],
    }
    allowed = int(_allowed(len(normal), false_alarms))
    bands = bands_of(normal_reaching, attack_reaching, overall["auc"])
    return Judgement(overall, attacks, float(normal[-allowed - 1]), pd.DataFrame(curve), bands)


def judge_flags(flagged: Bools, bootstrap: Bootstrap) -> tuple[Figures, dict[int, Estimate]]:
    """`mcc`, `own_recall` and `own_false_alarms` of these flags, and each attack's recall.

    A figure is left out if it needs attacks, or normal rows, and there are none.
    """
    totals = {}
    for label, stratum in bootstrap.strata.items():
        hits = [np.count_nonzero(flagged[rows]) for rows in stratum.blocks()]
        totals[label] = stratum.resampled(np.column_stack([hits, stratum.sizes])).T

    def share(part: Floats, whole: Floats, side: list[int]) -> Estimate:
        shares = ratio(part, whole)
        return bootstrap.share(shares[0], shares, side)

    normal = totals.pop(NORMAL, None)
    labels = list(totals)
    overall = {}
    if labels:
        caught, attacks = np.sum(list(totals.values()), axis=0)
        overall["own_recall"] = share(caught, attacks, labels)
    if normal is not None:
        alarms, normals = normal
        overall["own_false_alarms"] = share(alarms, normals, [NORMAL])
        if labels:
            mcc = mcc_of(caught, alarms, attacks, normals)
            overall["mcc"] = bootstrap.estimate(mcc[0], mcc, labels, [NORMAL], least=-1.0)
    return overall, {label: share(hit, rows, [label]) for label, (hit, rows) in totals.items()}


def _credits(
    above: Floats | Ints, tied: Floats | Ints, normals: Floats | int, false_alarms: float
) -> tuple[Floats, Floats]:
    """What an attack adds to ROC-AUC and to recall, given the normal rows above it and tied.

    Tied rows count by their expected share, were the tie broken at random.
    """
    total = np.asarray(normals, float)
    room = _allowed(total, false_alarms) - above
    flagged = np.where(tied > 0, (room / np.maximum(tied, 1)).clip(0, 1), room >= 0)
    return 1 - ratio(above + tied / 2, total), np.where(total > 0, flagged, np.nan)


def _allowed(normals: Floats | int, false_alarms: float) -> Floats:
    return np.asarray(np.round(normals * false_alarms, 6))  # 100 * 0.29 is just under 29


def _credit_sums(attack: Floats, normal: Floats, false_alarms: float) -> Floats:
    sums = np.zeros(2)
    for start in range(0, len(attack), _CHUNK):
        chunk = attack[start : start + _CHUNK]
        not_above = normal.searchsorted(chunk, "right")
        tied = not_above - normal.searchsorted(chunk)
        sums += np.sum(_credits(len(normal) - not_above, tied, len(normal), false_alarms), axis=1)
    return sums


def _average_precision(attack: Floats, normal: Floats) -> float:
    total = 0.0
    for start in range(0, len(attack), _CHUNK):
        chunk = attack[start : start + _CHUNK]
        caught = len(attack) - attack.searchsorted(chunk)
        alarms = len(normal) - normal.searchsorted(chunk)
        total += float((caught / (caught + alarms)).sum())
    return total / len(attack)


def _sorted(scores: ScoreArray, strata: Sequence[Stratum]) -> Floats:
    values = np.empty(sum(len(stratum.rows) for stratum in strata))
    start = 0
    for stratum in strata:
        for first in range(0, len(stratum.rows), _CHUNK):
            chunk = scores[stratum.rows[first : first + _CHUNK]]
            values[start : start + len(chunk)] = chunk
            start += len(chunk)
    values.sort()
    return values


def _edges(normal: Floats, attack: Floats, false_alarms: float) -> Floats:
    """Quantiles of both kinds of score, and more where the threshold can fall."""
    tail = normal[-int(4 * false_alarms * len(normal)) - _EDGES :]
    picks = [
        one[np.linspace(0, len(one) - 1, _EDGES).astype(int)] for one in (normal, attack, tail)
    ]
    return np.unique(np.concatenate(picks))


def _binned(scores: ScoreArray, stratum: Stratum, edges: Floats) -> Ints:
    """Rows by block and by bin, from low scores up. Each edge is a bin, and so is each gap."""
    below = np.empty((len(stratum.sizes), len(edges), 2), np.int64)
    for line, rows in zip(below, stratum.blocks(), strict=True):
        values = np.sort(scores[rows]).astype(float)
        line[:, 0] = values.searchsorted(edges)
        line[:, 1] = values.searchsorted(edges, "right")
    return np.diff(below.reshape(len(below), -1))


def _reaching(counts: Floats) -> Floats:
    """The rows in each bin or a higher one."""
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1]


def _mean(credit: Floats, counts: Floats) -> Floats:
    return ratio(np.einsum("rb,rb->r", credit, counts), counts.sum(axis=1))


def _estimate(
    bootstrap: Bootstrap, name: str, labels: list[int], exact: float, binned: Floats
) -> Estimate:
    shifted = (binned + (exact - binned[0])).clip(0, 1)
    estimate = bootstrap.share if name == "recall" else bootstrap.estimate
    return estimate(exact, shifted, labels, [NORMAL])


def _pooled(seeds: Sequence[Figures]) -> Figures:
    return {name: Estimate.pooled([seed[name] for seed in seeds]) for name in seeds[0]}
