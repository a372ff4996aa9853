"""Counting repairs as they are made."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from hettui.core.arrays import Ints
from hettui.flows.origin import Repair

CUT_SHORT = "last line cut short, left out"
EMPTY_ROW = "empty row, left out"
UNREADABLE_ROW = "unreadable row, left out"
WRONG_WIDTH = "row with too few or too many cells, left out"
REPEATED_HEADER = "repeated header, left out"
ROUNDED = "integer too long to keep beside the others, rounded"
TWO_WAYS = "number that can be read two ways"
WORD = "word"  # in a text column; told only if the column seems meant for numbers
NOT_A_FLOW = "record that is not a flow, left out"
LINES_PER_FILE = 1 << 40
"""In a piece that spans files, line L of its file N (from 0) is numbered N times this, plus L."""


@dataclass
class RepairLog:
    """The repairs made to one file, or to one piece."""

    file: str
    later_files: Sequence[str] = ()
    """The other files of a piece that spans several."""
    repairs: list[Repair] = field(default_factory=list)

    def add(self, kind: str, lines: Ints | Sequence[int], column: str = "") -> None:
        """Count one repair on each of these ascending lines."""
        if len(lines):
            self.add_many(kind, len(lines), lines[0], column)

    def add_many(self, kind: str, count: int, first_line: int, column: str) -> None:
        """Count so many repairs, from this line on."""
        self.repairs.append(self.repair(kind, count, first_line, column))

    def repair(self, kind: str, count: int, first_line: int, column: str) -> Repair:
        """A repair at this line, which is not counted."""
        return Repair(kind, column, int(count), *self.place(first_line))

    def place(self, line: int) -> tuple[str, int]:
        """The file of a line of the piece, and its number there."""
        file, number = divmod(int(line), LINES_PER_FILE)
        return self.later_files[file - 1] if file else self.file, number

    def leave_out(self, file: str, why: str = "file of another kind") -> None:
        """Count a whole file that is not read."""
        self.repairs.append(Repair(f"{why}, left out", "", 1, file, 1))


def merged(repairs: Iterable[Repair]) -> tuple[Repair, ...]:
    """One repair of each kind and column, with the whole count and the first place."""
    total: dict[tuple[str, str], Repair] = {}
    for repair in repairs:
        key = repair.kind, repair.column
        if first := total.get(key):
            line = min(first.line, repair.line) if first.file == repair.file else first.line
            repair = replace(first, count=first.count + repair.count, line=line)
        total[key] = repair
    return tuple(total.values())
