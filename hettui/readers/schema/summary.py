"""What the pieces read so far hold."""

from dataclasses import dataclass, field

from hettui.flows.origin import Repair
from hettui.readers.repairs import merged
from hettui.readers.values.cells import Evidence


@dataclass
class Summary:
    """The sizes, evidence, labels and repairs of some parts, in order."""

    sizes: list[int] = field(default_factory=list)
    """The rows of each part."""
    files: list[int] = field(default_factory=list)
    """The file of each part."""
    names: dict[str, str] = field(default_factory=dict)
    """The keys found in JSON, by their lower case."""
    evidence: dict[str, Evidence] = field(default_factory=dict)
    labels: dict[str, Repair] = field(default_factory=dict)
    repairs: list[Repair] = field(default_factory=list)
    first_line: int = 0

    def add(self, other: "Summary") -> None:
        """Take in the parts that follow."""
        self.first_line = self.first_line or other.first_line
        self.sizes += other.sizes
        self.files += other.files
        self.names = self.names | {k: n for k, n in other.names.items() if k not in self.names}
        for name, evidence in other.evidence.items():
            self.evidence[name] = self.evidence.get(name, Evidence()) + evidence
        for raw, place in other.labels.items():
            self.labels[raw] = merged([self.labels[raw], place])[0] if raw in self.labels else place
        self.repairs = list(merged(self.repairs + other.repairs))
