"""The classes of a dataset. Class 0 is always the normal one, even when it has no rows."""

from dataclasses import dataclass

import numpy as np

from hettui.core.arrays import Ints
from hettui.core.wording import first_few

NORMAL = 0
NORMAL_NAME = "normal"


@dataclass(frozen=True, eq=False)
class Classes:
    """The classes' names, and the class of each spelling of a label."""

    names: tuple[str, ...]
    """`normal`, then the attacks in alphabetical order."""
    of_raw: Ints
    """The class of each label as it was spelled in the file."""

    @classmethod
    def from_names(cls, name_of_raw: list[str]) -> "Classes":
        """From the class name of each spelling, in the order of their codes."""
        names = (NORMAL_NAME, *sorted(set(name_of_raw) - {NORMAL_NAME}))
        number = {name: place for place, name in enumerate(names)}
        return cls(names, np.array([number[name] for name in name_of_raw], np.int32))

    @property
    def has_normal(self) -> bool:
        """Whether any label means normal."""
        return NORMAL in self.of_raw

    def listed(self) -> str:
        """The first few attacks' names, for a message."""
        return first_few(self.names[1:])
