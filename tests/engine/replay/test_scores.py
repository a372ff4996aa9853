"""Each flow's share of noisy windows, against scikit-learn's DBSCAN on every window."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN

import hettui
from hettui.core.runners import Runner
from hettui.engine.replay.scores import noise_shares
from hettui.engine.replay.settings import ReplaySettings


@pytest.mark.parametrize(("rows", "block_rows"), [(20, None), (153, None), (153, 50)])
def test_a_score_is_the_share_of_windows_with_the_flow_as_noise(rows, block_rows):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["a", "b"])
    points = ((frame - frame.mean()) / frame.std(ddof=0)).to_numpy()
    size = min(rows, 40)
    noise = np.full((rows, rows), np.nan)
    for start in range(0, rows - size + 1, 7):
        noise[start, start : start + size] = DBSCAN(0.6).fit_predict(points[start:][:size]) < 0
    left = np.isnan(noise).all(axis=0)
    noise[-1, left] = (DBSCAN(0.6).fit_predict(points[-size:]) < 0)[left[-size:]]

    flows = replace(hettui.load(frame), runner=Runner(block_rows=block_rows))
    found = noise_shares(flows, ReplaySettings(window=40, slide=7, eps=0.6, min_pts=5))
    np.testing.assert_allclose(found, np.nanmean(noise, axis=0))
