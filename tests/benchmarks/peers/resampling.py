"""The mapping's measurements, and its types under a block bootstrap."""

import numpy as np
import pandas as pd

BLOCKS, RESAMPLES = 100, 200


def neighbours(names, reach):
    def count(rows):
        return (
            np.searchsorted(rows, rows + reach, "right") - np.searchsorted(rows, rows - reach) - 1
        )

    return names.index.to_series().groupby(names, observed=True).transform(count)


def passes(outlying, prior, post, repetition, sigmas=2):
    point = outlying > 0.5
    shares = [
        100 * chosen.mean(axis=1)
        for chosen in (point, (prior >= sigmas) & (post >= sigmas) & ~point)
    ]
    point, contextual = (share > max(12.5, 0.9 * share.mean()) + 1e-9 for share in shares)
    return np.column_stack([point, repetition > 20, contextual])


def draw_blocks():
    return np.random.default_rng(0).multinomial(BLOCKS, [1 / BLOCKS] * BLOCKS, RESAMPLES)


def resampled_types(normal, attacks, names, sides, near, draws):
    """Summed by block once, as hettui does, so that no resample reads the rows again."""
    cuts = np.arange(1, BLOCKS) * (len(normal) + len(attacks)) // BLOCKS
    by_block = normal.astype(float).groupby(np.searchsorted(cuts, normal.index, "right"))
    sizes, centres = by_block.size(), by_block.mean().to_numpy()
    shares = draws[:, sizes.index] * sizes.to_numpy()
    shares = shares / shares.sum(axis=1, keepdims=True)
    mean, offsets = shares @ centres, centres - centres[0]
    variance = shares @ (by_block.var(ddof=0).to_numpy() + offsets**2) - (shares @ offsets) ** 2
    reach = 2 * np.sqrt(variance.clip(0)) + 1e-9

    codes, classes = pd.factorize(names, sort=True)
    cell = codes * BLOCKS + np.searchsorted(cuts, attacks.index, "right")
    cells = len(classes) * BLOCKS

    def totals(values):
        return draws @ np.bincount(cell, values, cells).reshape(-1, BLOCKS).T

    def at_least(values, limits):
        order = limits.argsort()
        missed = len(limits) - np.searchsorted(limits[order], values, "right")
        counts = np.bincount(cell * (len(limits) + 1) + missed, minlength=cells * (len(limits) + 1))
        counts = counts.reshape(len(classes), BLOCKS, -1).cumsum(axis=2)[..., -2::-1]
        return np.einsum("cbr,rb->rc", counts, draws[order])[order.argsort()]

    far = [
        at_least(values, middle + span) + at_least(-values, span - middle)
        for values, middle, span in zip(attacks.to_numpy(float).T, mean.T, reach.T, strict=True)
    ]
    rows = totals(None).clip(1)
    z = [[totals(values) for _, values in side.items()] for side in sides]
    means = [np.stack(sums, axis=-1) / rows[..., None] for sums in (far, *z)]
    return np.array([passes(*one) for one in zip(*means, totals(near) / rows, strict=True)])
