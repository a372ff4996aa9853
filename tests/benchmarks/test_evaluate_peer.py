"""The script that `evaluate` is timed against gives the same figures."""

import pytest

import hettui
from tests.benchmarks.peers.evaluate import DETECTORS, grid
from tests.engine.grid.made_up import traffic


def test_the_peer_gives_the_same_figures():
    frame = traffic().drop(columns=["src_ip", "dst_ip"])
    ours = hettui.evaluate(frame, detector=DETECTORS).results.set_index("detector")
    for name, (figures, _) in grid(frame, resamples=0, jobs=1).items():
        if name != "random":
            assert figures[:3] == pytest.approx(ours.loc[name, ["ap", "auc", "recall"]].tolist())
