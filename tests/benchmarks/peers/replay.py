"""scikit-learn's DBSCAN, fitted afresh on each of a sample of the sliding windows."""

import time

import numpy as np
from sklearn.cluster import DBSCAN
from threadpoolctl import ThreadpoolController

from tests.benchmarks.peers.tables import numbers

SAMPLED_FLOWS, SLIDE = 12_000, 10
PAPER_DENSITIES = [(3, 10), (1.5, 2), (1.5, 5), (0.95, 2)]


def replay(data, eps=3, min_pts=10, window=1000):
    return _unsampled_seconds(projected(data.frame), eps, min_pts, window)


def sweep(data):
    z = projected(data.frame)
    return sum(_unsampled_seconds(z, *density, 1000) for density in PAPER_DENSITIES)


def projected(frame):
    z = numbers(frame).to_numpy(float)
    z = z[:, z.std(axis=0) > 0]
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    loadings = np.abs(np.linalg.eigh(z.T @ z).eigenvectors[:, -1])
    return np.ascontiguousarray(z[:, loadings >= 0.05])


def fit_seconds(windows, eps, min_pts):
    """The mean time of a fit, on one thread or on all, whichever is quicker."""
    # The k-d tree that scikit-learn would choose for few features is several times as slow here.
    model = DBSCAN(eps, min_samples=min_pts, algorithm="brute")
    pools, times = ThreadpoolController(), []
    for threads in (1, None):
        with pools.limit(limits=threads):
            model.fit(windows[0][:100])  # a first call's set-up is not paid for each window
            start = time.perf_counter()
            for points in windows:
                model.fit(points)
            times.append(time.perf_counter() - start)
    return min(times) / len(windows)


def _unsampled_seconds(z, eps, min_pts, window):
    count, begun = max(len(z) - window, 0) // SLIDE + 1, time.perf_counter()
    starts = SLIDE * np.linspace(0, count - 1, max(SAMPLED_FLOWS // window, 1)).astype(int)
    each = fit_seconds([z[start : start + window] for start in starts], eps, min_pts)
    return each * count - (time.perf_counter() - begun)
