"""The detector's statistics, written for one conversation or one flow at a time."""

import math
from collections import Counter
from itertools import pairwise

import numpy as np


def totals(rows, gap):
    """Of one conversation's rows, which are in time order."""
    times = rows["time"].tolist()
    sizes = (rows["src_bytes"] + rows["dst_bytes"]).tolist()
    ends = np.maximum.accumulate(rows["time"] + rows["duration"]).tolist()
    calls = times[:1]
    for before, time in pairwise(times):
        last_gap = calls[-1] - calls[-2] if len(calls) > 1 else 0
        if time - before >= 0.5 and time - calls[-1] >= min(last_gap / 10, 10):
            calls.append(time)
    gaps = [b - a for a, b in pairwise(calls)]
    contrasts = [abs(a - b) / (a + b - 1) for a, b in pairwise(gaps)]
    steady = [b for b, contrast in zip(gaps[1:], contrasts, strict=True) if contrast <= 0.28]
    alike = [abs(a - b) <= 0.1 * (a + b) for a, b in pairwise(sizes)]
    return {
        "flows": len(rows),
        "failed": (rows["dst_packets"] == 0).sum(),
        "sent": rows["src_bytes"].sum(),
        "received": rows["dst_bytes"].sum(),
        "longest": rows["duration"].max(),
        "mean_seconds": rows["duration"].mean(),
        "episodes": 1 + sum(t - end > gap for t, end in zip(times[1:], ends, strict=False)),
        "calls": len(calls),
        "contrast": np.mean(np.square(contrasts)) if contrasts else 0,
        "period": np.mean(steady) if steady else 0,
        "period_variance": np.var(steady) if steady else 0,
        "alike": np.mean(alike) if alike else 0,
        "peak": max(Counter(time // 60 for time in times).values()),
    }


def outlier_components(table, columns, kinds, has_hosts):
    """Each flow's point, contextual and collective score, where no behaviour explains any."""
    signatures = [tuple(map(_bin, row)) for row in table[columns].itertuples(index=False)]
    repeats = Counter(signatures)
    weights = np.array([repeats[one] ** (-0.5 if has_hosts else -1) for one in signatures])
    if has_hosts:
        talks = list(zip(table["src_ip"], table["dst_ip"], table["dst_port"], strict=True))
        sums = _sums(talks, weights)
        weights /= np.sqrt([max(sums[talk], 1) for talk in talks])
    counts = [_sums(column, weights) for column in zip(*signatures, strict=True)]
    bits = np.array([_surprisal(one, counts, weights.sum()) for one in signatures])
    mean = np.average(bits, weights=weights)
    spread = math.sqrt(np.average((bits - mean) ** 2, weights=weights)) + 1
    z = np.minimum((bits - mean) / spread, 8)
    local = np.array([_local(signatures, row) for row in range(len(table))])
    point = (z + _means(kinds, z, weights, 0)) / 2
    contextual = np.clip((local - bits) / spread - 2, 0, 4) / 2
    if has_hosts:
        return point, contextual + _means(table["src_ip"].tolist(), z, weights, 1), 0 * z
    return point, contextual, np.clip((np.maximum(bits, mean) - local) / spread - 0.5, 0, 8)


def _bin(cell):
    if isinstance(cell, str) or not cell:
        return cell
    return cell < 0, math.floor(math.log2(abs(cell)))


def _sums(keys, values):
    sums = Counter()
    for key, value in zip(keys, values, strict=True):
        sums[key] += value
    return sums


def _surprisal(signature, counts, flows):
    pairs = zip(signature, counts, strict=True)
    return sum(math.log2((flows + 0.5) / (count[cell] + 0.5)) for cell, count in pairs)


def _local(signatures, row):
    stop = min(row // 200 * 200 + 200, len(signatures))
    others = signatures[stop - 200 : row] + signatures[row + 1 : stop]
    return _surprisal(signatures[row], [Counter(one) for one in zip(*others, strict=True)], 200)


def _means(groups, z, weights, prior):
    totals = _sums(groups, z * weights)
    sizes = _sums(groups, weights)
    return np.array([totals[group] / (sizes[group] + prior) for group in groups])
