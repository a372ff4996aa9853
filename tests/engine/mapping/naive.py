"""The mapping a row at a time, in exact arithmetic: the oracle for the block passes."""

from decimal import Decimal
from fractions import Fraction
from statistics import mean

import pandas as pd
from hypothesis import strategies as st

import hettui

TIE = 1e-13  # as docs/mapping.md states it

TYPES = {
    "": "contextual by default",
    "P": "point",
    "R": "collective",
    "C": "contextual",
    "PR": "serriform",
    "PC": "unitextual",
    "RC": "polytextual",
    "PRC": "polyform",
}
VALUES = [
    st.sampled_from([1.7976931348623157e308, 0.0, 5.0, 9.0]),
    st.sampled_from([0.0, 1.0]),  # exact ties at 2σ
    st.sampled_from([0.1, 0.1, 0.1, 0.7]),  # flat windows whose computed σ need not be 0
    st.just(0.3),
    st.integers(0, 5).map(lambda step: step - 1.7e15),  # below 0, or it would be read as a time
    st.integers(-4, 4).map(lambda step: step * 1e300),
    st.sampled_from([1e300, 0.0, 1e-12, 2e-12]),
    st.integers(-9_999, 9_999).map(lambda step: step / 7),
    st.sampled_from([1.0, 3.0, float("nan"), float("inf")]),
    st.sampled_from(["tcp", "udp", "icmp"]),
]


@st.composite
def tables(draw):
    """A small labelled frame with normal rows, and often a flood."""
    run = st.tuples(st.sampled_from(["normal", "normal", "a", "b"]), st.sampled_from([1, 2, 3, 14]))
    labels = [label for label, rows in draw(st.lists(run, max_size=9)) for _ in range(rows)]
    labels.insert(draw(st.integers(0, len(labels))), "normal")
    kinds = draw(st.lists(st.sampled_from(VALUES), min_size=1, max_size=4))
    columns = [draw(st.lists(kind, min_size=len(labels), max_size=len(labels))) for kind in kinds]
    return pd.DataFrame({f"f{n}": cells for n, cells in enumerate(columns)}).assign(label=labels)


def flows_of(labels, **columns):
    """Flows from a string of labels, in which a dot is normal."""
    names = ["normal" if label == "." else label for label in labels]
    return hettui.load(pd.DataFrame(columns).assign(label=names))


def numbers(cells):
    if isinstance(cells[0], str):
        codes = list(dict.fromkeys(cells))
        return [Fraction(codes.index(cell)) for cell in cells]
    return [Fraction(cell) if abs(cell) < float("inf") else Fraction(0) for cell in cells]


def root(square):
    return float((Decimal(square.numerator) / Decimal(square.denominator)).sqrt())


def moments(values):
    centre = mean(values)
    return centre, mean((value - centre) ** 2 for value in values)


def z_of(value, window):
    if len(set(window)) < 2:
        return 0.0
    centre, variance = moments(window)
    return min(root((value - centre) ** 2 / variance), 1e290)


class Naive:
    """Each row's neighbours come from the whole frame; `rows` says which count, and how often."""

    def __init__(self, frame, settings, rows=None):
        self.settings, self.labels = settings, frame["label"].tolist()
        self.columns = {name: numbers(frame[name].tolist()) for name in frame if name != "label"}
        self.numeric = [name for name in self.columns if frame[name].dtype.kind in "if"]
        self.rows = range(len(frame)) if rows is None else rows
        attacks = sorted(set(self.labels) - {"normal"})
        self.attacks = [name for name in attacks if len(self.of(name)) >= settings.min_rows]

    def of(self, label):
        return [row for row in self.rows if self.labels[row] == label]

    def outlying_share(self, attack, feature):
        cells = self.columns[feature]
        centre, variance = moments([cells[row] for row in self.of("normal")])
        squares = [(cells[row] - centre) ** 2 for row in self.of(attack)]
        reach = Fraction(self.settings.sigmas * (1 - TIE))
        far = [square for square in squares if square >= reach**2 * variance]
        return sum(bool(square or self.settings.count_constant) for square in far) / len(squares)

    def windows(self, row, feature):
        size = self.settings.context_window
        cells = list(zip(self.columns[feature], self.labels, strict=True))
        before = [cell for cell, label in cells[:row] if label == "normal"]
        return before[-size:], [cell for cell, label in cells[row:] if label == "normal"][:size]

    def z(self, attack, feature):
        """A list for each side."""
        cells = self.columns[feature]
        pairs = [[z_of(cells[r], w) for w in self.windows(r, feature)] for r in self.of(attack)]
        return list(zip(*pairs, strict=True))

    def mean_z(self, attack, feature, trimmed=False):
        drop = max(int(self.settings.trim * len(self.of(attack))), 1) if trimmed else 0
        return [mean(sorted(side, reverse=True)[drop:] or [0]) for side in self.z(attack, feature)]

    def repetition(self, attack):
        reach = self.settings.collective_window
        near = (self.labels[max(row - reach, 0) : row + reach + 1] for row in self.of(attack))
        return mean(labels.count(attack) - 1 for labels in near)

    def scores(self, attack, features=None, trimmed=False):
        features = list(self.columns) if features is None else features
        point = [f for f in features if self.outlying_share(attack, f) > self.settings.majority]
        least = self.settings.context_sigmas * (1 - TIE)
        others = [f for f in features if f not in point]
        contextual = [f for f in others if min(self.mean_z(attack, f, trimmed)) >= least]
        width = len(features) or 1
        return [100 * len(point) / width, self.repetition(attack), 100 * len(contextual) / width]

    def types(self, **how):
        scores = {attack: self.scores(attack, **how) for attack in self.attacks}
        point, contextual = (
            max(12.5, 0.9 * mean([own[lens] for own in scores.values()] or [0])) for lens in (0, 2)
        )
        limits = [point + 1e-9, self.settings.collective_threshold, contextual + 1e-9]
        return {
            attack: TYPES["".join(x for x, s, t in zip("PRC", own, limits, strict=True) if s > t)]
            for attack, own in scores.items()
        }
