"""The histogram-based outlier score, in NumPy, which spares a script PyOD's slow start."""

import numpy as np

BINS = 10


def histograms(frame):
    return {name: np.histogram(cells, BINS) for name, cells in frame.items()}


def rarity(frame, known):
    total = np.zeros(len(frame))
    for name, (counts, edges) in known.items():
        places = (frame[name].to_numpy() - edges[0]) * (BINS / (edges[-1] - edges[0]))
        total -= np.log2(counts + 1).take(places.astype(int), mode="clip")
    return total
