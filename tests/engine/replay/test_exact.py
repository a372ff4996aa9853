"""The fast replay gives scikit-learn's noise flags, in every window."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hettui
from hettui.engine.replay.analysis import replay
from hettui.engine.replay.settings import Density, ReplaySettings
from hettui.engine.replay.sliding import WindowLayout, find_noise
from hettui.engine.replay.window import open_window
from tests.engine.blocks import in_blocks
from tests.engine.replay import oracle

seeds = st.integers(0, 2**32 - 1)


def fast_noise(points, density, window, slide):
    windows = WindowLayout.over(len(points), window, slide)
    held = windows.holding(np.arange(len(points)))
    ((_, runs),) = find_noise(points, windows.size, held, [density])
    flags = np.zeros((windows.count, windows.size), int)
    for row, start, stop in zip(*runs, strict=True):
        for index in range(start, stop):
            flags[index, row - index * slide] += 1
    return flags


def traffic(seed, rows):
    """Clumps with duplicates, a timestamp, a constant, and a flood in the middle."""
    random = np.random.default_rng(seed)
    clump = random.integers(3, size=(rows, 1))
    numbers = clump * random.normal(size=4) + random.normal(size=(rows, 4)).round(1)
    labels = random.choice(["normal", "scan"], rows, p=[0.8, 0.2]).astype(object)
    numbers[rows // 3 : rows // 2], labels[rows // 3 : rows // 2] = numbers[0], "flood"
    labels[0] = "normal"
    frame = pd.DataFrame(numbers, columns=list("abcd"))
    return frame.assign(clock=1.7e9 + np.arange(rows) // 3, fixed=0.1, label=labels)


@given(
    seed=seeds,
    rows=st.integers(1, 260),
    features=st.integers(1, 11),
    eps=st.sampled_from([1e-9, 1, 2, 3, 5, 40]),
    min_pts=st.sampled_from([1, 2, 3, 5, 12]),
    window=st.integers(1, 200),
    slide=st.sampled_from([1, 2, 7, 64, 250]),
    offset=st.sampled_from([0, -37, 1e9]),
)
def test_flags_on_a_grid_full_of_ties(seed, rows, features, eps, min_pts, window, slide, offset):
    side = max(60 // features**2, 2)
    points = np.random.default_rng(seed).integers(side, size=(rows, features)) + float(offset)
    expected = oracle.sliding_noise(points, eps, min_pts, window, slide)
    assert np.array_equal(fast_noise(points, Density(eps, min_pts), window, slide), expected)


@pytest.mark.parametrize("min_pts", [2, 4, 9])
def test_flags_when_a_flow_lies_in_several_words_of_windows(min_pts):
    points = np.random.default_rng(min_pts).standard_t(2, size=(420, 3))
    expected = oracle.sliding_noise(points, 0.8, min_pts, 200, 1)
    assert 0.1 < expected.mean() < 0.9
    assert np.array_equal(fast_noise(points, Density(0.8, min_pts), 200, 1), expected)


@pytest.mark.parametrize(("eps", "noise"), [(5, False), (5 - 1e-9, True)])
def test_eps_is_inclusive(eps, noise):
    flags = fast_noise(np.array([[0.0, 0.0], [3.0, 4.0]]), Density(eps, 2), 2, 1)
    assert flags.tolist() == [[noise, noise]]


replays = given(
    seed=seeds,
    rows=st.integers(8, 150),
    eps=st.sampled_from([0.3, 0.9, 1.7]),
    min_pts=st.integers(1, 6),
    window=st.integers(12, 70),
    slide=st.integers(3, 11),
    block_rows=st.integers(1, 160),
)


@replays
def test_counts_whatever_the_block_size(seed, rows, eps, min_pts, window, slide, block_rows):
    frame = traffic(seed, rows)
    settings = ReplaySettings(eps=eps, min_pts=min_pts, window=window, slide=slide)
    result = replay(in_blocks(hettui.load(frame), block_rows), settings)

    points, kept = oracle.reduced(frame.drop(columns="label").to_numpy())
    noise = oracle.sliding_noise(points, eps, min_pts, window, slide)
    labels = np.array([frame.label[at * slide :][:window] for at in range(len(noise))])
    attack = labels != "normal"
    assert list(result.features) == list(frame.columns[kept])
    cells = {"tp": noise & attack, "fp": noise & ~attack, "fn": ~noise & attack}
    for name, flags in {**cells, "tn": ~noise & ~attack}.items():
        assert result.windows[name].tolist() == flags.sum(axis=1).tolist()
    shares = {name: noise[labels == name].mean() for name in np.unique(labels)}
    assert dict(result.classes[["class", "flagged_share"]].to_numpy()) == pytest.approx(shares)
    assert np.array_equal(open_window(result, len(noise) - 1).clusters() == -1, noise[-1])


@pytest.mark.parametrize("strict", [False, True])
@replays
def test_collective_mode(strict, seed, rows, eps, min_pts, window, slide, block_rows):
    frame = traffic(seed, rows)
    settings = ReplaySettings(
        eps=eps,
        min_pts=min_pts,
        window=window,
        slide=slide,
        mode="collective",
        strict_normal=strict,
    )
    result = replay(in_blocks(hettui.load(frame), block_rows), settings)

    points, _ = oracle.reduced(frame.drop(columns="label").to_numpy())
    if strict:
        reported = oracle.strict_reports(points, eps, min_pts, window, slide)
    else:
        reported = oracle.sliding_noise(points, eps, min_pts, window, slide)[:, -slide:].any(axis=1)
    attack = (frame.label != "normal").to_numpy()
    has_attack = [attack[: window + at * slide][-slide:].any() for at in range(len(reported))]
    assert (result.windows.flagged > 0).tolist() == reported.tolist()
    assert result.windows.tp.tolist() == (reported & has_attack).tolist()
    assert result.windows.fn.tolist() == (~reported & has_attack).tolist()
    on_screen = [len(open_window(result, at).flagged) > 0 for at in range(len(reported))]
    assert on_screen == reported.tolist()
