"""The baseline and mutes in force, shared by the lists of incidents and the report."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hettui.api.detect import baseline_files, baseline_stamps
from hettui.core.errors import InputError
from hettui.engine.detect.analysis import NO_BASELINE
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.settings import DetectSettings
from hettui.flows.origin import Stamps


@dataclass
class ActiveBaseline:
    """The baseline in force, and where it is saved."""

    baseline: Baseline = NO_BASELINE
    saved_at: Path | None = None
    """Where exactly this baseline can be read from."""
    stamps: Stamps = field(default_factory=dict)

    def use(self, baseline: Baseline, saved_at: Path | None) -> None:
        """Put this baseline in force."""
        self.baseline = baseline
        self.saved_at = saved_at
        self.stamps = {}
        with suppress(InputError):  # it may be gone already
            self.stamps = baseline_stamps(baseline_files(saved_at))

    @property
    def words(self) -> list[str] | None:
        """Its command-line words, or None if no command can give it until it is saved."""
        if self.saved_at:
            return [f"--baseline={self.saved_at}"]
        return [] if self.baseline.is_empty else None

    def usable(self, settings: DetectSettings) -> DetectSettings:
        """A remembered false-alarm share means nothing until there is a baseline again."""
        return settings if self.baseline.fitted else replace(settings, false_alarms=None)
