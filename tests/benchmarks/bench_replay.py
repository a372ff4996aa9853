"""`hettui replay` and `sweep` as whole commands from the cache, against scikit-learn per window."""

import numpy as np

import hettui
from hettui.engine.replay.settings import PAPER_DENSITIES
from hettui.engine.replay.window import open_window
from tests.benchmarks.harness import (
    FULL_UNSW_ROWS,
    HETTUI,
    best_of,
    compare,
    repeated_unsw,
    whole_command,
)
from tests.benchmarks.peers.replay import fit_seconds

SAMPLED_WINDOWS = 60


def run(rows=FULL_UNSW_ROWS):
    path = repeated_unsw(rows)
    hettui.replay(repeated_unsw(20_000), mode="collective", strict_normal=True)  # compile
    default = hettui.replay(path)
    indexes = np.random.default_rng(0).integers(default.layout.count, size=SAMPLED_WINDOWS)
    windows = [np.ascontiguousarray(open_window(default, int(at)).points) for at in indexes]
    fits = {pair: min(fit_seconds(windows, *pair) for _ in range(2)) for pair in PAPER_DENSITIES}

    def per_window(what, fit, *options, runs=2):
        whole = whole_command(*HETTUI, "replay", path, *options, runs=runs).seconds
        compare(what, whole / default.layout.count, "scikit-learn", fit, f"{whole:.2f} s in all")
        return whole

    singles = [
        per_window(f"`replay`, eps {eps:g}, minPts {size}", fit, "--eps", eps, "--min-pts", size)
        for (eps, size), fit in fits.items()
    ]
    fit = fits[default.settings.density]
    per_window("`replay`, collective", fit, "--mode", "collective")
    per_window("`replay`, strict normal", fit, "--mode", "collective", "--strict-normal", runs=1)
    sweep = whole_command(*HETTUI, "sweep", path, runs=2).seconds
    compare("`sweep`, the four settings", sweep, "the slowest `replay`", max(singles))

    seeks = best_of(2, lambda: [open_window(default, int(at)).clusters() for at in indexes])
    compare("Seek to a window", seeks / SAMPLED_WINDOWS, "one scikit-learn fit", fit)
