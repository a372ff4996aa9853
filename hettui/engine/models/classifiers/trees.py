"""Decision trees as plain arrays, and the one kernel that every tree model predicts with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hettui.core.archive import require
from hettui.core.arrays import Bools, Floats, Ints
from hettui.core.kernels import kernel

Singles = NDArray[np.float32]
_TILE = 256


def as_singles(x: Floats | Singles) -> Singles:
    """The precision that scikit-learn's trees split in. Fit and predict both go through it."""
    return np.ascontiguousarray(x, np.float32)


class Tree(NamedTuple):
    """One tree, an entry per node, with every parent before its children."""

    is_leaf: Bools
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    values: Floats | Singles
    """Nodes by width: what a leaf adds to the outputs from `output` on."""
    output: int = 0

    @classmethod
    def constant(cls, value: float, output: int) -> "Tree":
        """A single leaf."""
        unused = np.zeros(1, int)
        return cls(unused == 0, unused, np.zeros(1), unused, unused, np.array([[value]]), output)


@dataclass(frozen=True, eq=False)
class Trees:
    """A sum of trees. A link from 0 up is a split, and a negative one is the leaf `~link`."""

    inputs: int
    start: Floats
    """Each output before any tree adds to it."""
    roots: Ints
    outputs: Ints
    feature: Ints
    threshold: Singles
    links: Ints
    """Splits by 2: where a row goes when at most the threshold, and when above it."""
    leaves: Singles

    @classmethod
    def of(cls, trees: Sequence[Tree], inputs: int, start: Floats) -> "Trees":
        """Join trees that read `inputs` features and add to `start`."""
        roots = []
        all_links = []
        splits = 0
        leaves = 0
        for tree in trees:
            leaf = tree.is_leaf
            inner = ~tree.is_leaf
            link = np.where(leaf, ~(np.cumsum(leaf) - 1 + leaves), np.cumsum(inner) - 1 + splits)
            links = np.column_stack([link[tree.left[inner]], link[tree.right[inner]]])
            roots.append(link[0])
            all_links.append(links)
            splits += len(links)
            leaves += len(leaf) - len(links)
        return cls(
            inputs=inputs,
            start=start,
            roots=np.array(roots, np.int32),
            outputs=np.array([tree.output for tree in trees], np.int32),
            feature=np.concatenate([t.feature[~t.is_leaf] for t in trees], dtype=np.int32),
            threshold=_rounded_down(np.concatenate([t.threshold[~t.is_leaf] for t in trees])),
            links=np.concatenate(all_links, dtype=np.int32),
            leaves=np.concatenate([t.values[t.is_leaf] for t in trees], dtype=np.float32),
        )

    def __post_init__(self) -> None:
        """The kernel checks no bounds, so every index is checked here."""
        whole = (self.roots, self.outputs, self.feature, self.links)
        splits = len(self.feature)
        require(all(a.dtype == np.int32 for a in whole), "tree indices are not 32-bit integers")
        require(self.threshold.dtype == self.leaves.dtype == np.float32, "trees are not float32")
        require(
            self.start.ndim == self.roots.ndim == self.feature.ndim == self.leaves.ndim - 1 == 1
            and self.outputs.shape == self.roots.shape
            and self.threshold.shape == (splits,)
            and self.links.shape == (splits, 2),
            "the trees' arrays do not fit each other",
        )
        last_output = len(self.start) - self.leaves.shape[1]
        require(_within(self.outputs, 0, last_output + 1), "a tree adds to no output")
        require(_within(self.feature, 0, self.inputs), "a tree splits on no feature")
        for links in (self.roots, self.links):
            require(_within(links, -len(self.leaves), splits), "a tree links to no node")
        onwards = (self.links < 0) | (self.links > np.arange(splits)[:, None])
        require(onwards.all(), "a tree has a loop")

    def sums(self, x: Floats | Singles) -> Floats:
        """Rows by outputs."""
        require(x.shape[1] == self.inputs, "the trees expect other features")
        out = np.tile(self.start.astype(float), (len(x), 1))
        splits = (self.feature.view(np.uint32), self.threshold, self.links)
        _add_leaves(as_singles(x), self.roots, self.outputs, *splits, self.leaves, out)
        return out


def _within(numbers: Ints, low: int, stop: int) -> bool:
    return not numbers.size or bool(low <= numbers.min() and numbers.max() < stop)


def _rounded_down(threshold: Floats) -> Singles:
    """The float32 thresholds that send every float32 the same way as these do."""
    nearest = threshold.astype(np.float32)
    return np.where(nearest > threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel
def _add_leaves(
    x: Singles,
    roots: Ints,
    outputs: Ints,
    feature: Ints,
    threshold: Singles,
    links: Ints,
    leaves: Singles,
    out: Floats,
) -> None:
    """Walk a tile of rows down each tree a level at a time.

    The rows' steps do not wait on each other and take no branch, which is several times as fast
    as following one row to its leaf. Unsigned indices spare numba's test for negative ones.
    """
    at = np.empty(_TILE, np.int32)
    walking = np.empty(_TILE, np.uint32)
    for first in range(0, len(x), _TILE):
        tile = x[first : first + _TILE]
        sums = out[first : first + _TILE]
        for tree in range(len(roots)):
            for row in range(len(tile)):
                at[row] = roots[tree]
                walking[row] = row
            count = len(tile) if roots[tree] >= 0 else 0
            while count:
                left = np.uint64(0)
                for place in range(count):
                    walker = walking[place]
                    split = np.uint32(at[walker])
                    link = links[split, np.uint8(tile[walker, feature[split]] > threshold[split])]
                    at[walker] = link
                    walking[left] = walker
                    left += np.uint64(link >= 0)
                count = np.int64(left)  # type: ignore[assignment]
            for column in range(leaves.shape[1]):
                output = np.uint32(outputs[tree] + column)
                for row in range(len(tile)):
                    sums[row, output] += leaves[np.uint32(~at[row]), column]
