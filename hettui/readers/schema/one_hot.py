"""Classes that are spread over columns of 0 and 1, as `pandas.get_dummies` writes them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import pyarrow as pa

from hettui.core.arrays import Bools
from hettui.flows.labels import NORMAL_NAME
from hettui.readers.profiles.profile import common, key, keys


def marks_normal(name: str) -> bool:
    """Whether a flag of this name, such as `is_benign`, is 1 on the normal rows."""
    return re.sub("^(is|label)", "", key(name)) in keys(common().normal) - {"background"}


def are_exclusive(marks: Iterable[Bools]) -> bool:
    """Whether no row has two of these marks."""
    return bool(np.sum(list(marks), axis=0).max(initial=0) <= 1)


def prefixed_classes(
    flags: Iterable[str], is_label: Callable[[str], bool], marked: Callable[[str], Bools]
) -> dict[str, str]:
    """The class that each column marks, among the `flags` that start with one label's name.

    No row may be `marked` by two of them.
    """
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for name in flags:
        for gap in re.finditer(r"[_ .=:-]+(?=.)", name):
            if is_label(name[: gap.start()]):
                families[name[: gap.start()]][name] = name[gap.end() :]
    for prefix in sorted(families, key=lambda prefix: (-len(families[prefix]), -len(prefix))):
        family = families[prefix]
        if len(family) > 1 and are_exclusive(map(marked, family)):
            return family
    return {}


def one_hot_labels(classes: Mapping[str, str], marked: Mapping[str, Bools]) -> pa.Array:
    """Each row's class. An unmarked row is an attack if a column marks the normal rows."""
    normal = {*keys(common().normal), "0"}
    ordered = sorted(classes, key=lambda name: key(classes[name]) in normal)  # attacks come first
    unmarked = "attack" if key(classes[ordered[-1]]) in normal else NORMAL_NAME
    codes = np.select([marked[name] for name in ordered], range(len(ordered)), len(ordered))
    return pa.array([*(classes[name] for name in ordered), unmarked]).take(codes)
