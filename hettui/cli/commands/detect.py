"""`hettui detect`."""

import re
from dataclasses import dataclass
from pathlib import Path

from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.core.settings import Settings, setting
from hettui.engine.detect.settings import DetectSettings
from hettui.views.formats.registry import table_type


@dataclass(frozen=True)
class BaselineFiles(Settings):
    """The option that names a baseline."""

    baseline: tuple[Path, ...] = setting(
        (), "Known-good traffic, or a saved baseline.", metavar="PATH"
    )


@dataclass(frozen=True)
class ScoreFiles(BaselineFiles):
    """The files of `watch`."""

    scores: Path | None = setting(
        None, "Write each flow's score to this file: CSV, or as its ending says.", metavar="FILE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        table_type(self.scores)


@dataclass(frozen=True)
class DetectFiles(ScoreFiles):
    """The files of `detect`."""

    save_baseline: Path | None = setting(
        None, "Save the baseline. With no --baseline, learn it from PATH.", metavar="FILE"
    )
    verdict: tuple[str, ...] = setting(
        (),
        "Save a verdict on the incident of this rank or id: true, harmless, to-check or none.",
        metavar="INCIDENT=VERDICT",
    )
    note: str | None = setting(None, "The note to save with each --verdict.", metavar="TEXT")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.note is not None and not self.verdict:
            raise SettingError("note goes with a verdict, as in --verdict 1=true.")
        for given in self.verdict:
            if not re.fullmatch(r"[0-9]{1,18}=(true|harmless|to.check|none)", given, re.IGNORECASE):
                allowed = "a rank or id, =, and true, harmless, to-check or none"
                raise SettingError(f"verdict must be {allowed}, not {given!r}.")


def command(
    paths: Paths, files: DetectFiles, settings: DetectSettings, options: LoadOptions, output: Output
) -> None:
    """Find scans, beacons, guessing and other incidents without labels, and score each flow."""
    from hettui.api.detect import open_baseline
    from hettui.core.kernels import warm_up
    from hettui.engine.detect.analysis import detect
    from hettui.engine.detect.learning import learn
    from hettui.engine.detect.lists.checking import UserLists
    from hettui.views.formats.saving import save_table
    from hettui.views.results.detect import detect_view

    warm_up()
    UserLists.of(settings)  # a fault in a list need not wait for the flows
    flows = load(paths, options, [output.file, files.scores, files.save_baseline], files.baseline)
    with terminal_progress() as progress:
        baseline = open_baseline(files.baseline or None, options, progress, flows)
        result = detect(flows, settings, progress, baseline)
        # Every rank is looked up first, since a verdict may change what --find shows.
        pairs = [given.split("=", 1) for given in files.verdict]
        for incident, word in [(result.incident(int(which)), word) for which, word in pairs]:
            result = result.judge(incident.id, word, files.note)
        view = detect_view(result)
        if files.scores:
            save_table(files.scores, result.score_lines, len(flows), flows, progress)
        if files.save_baseline:
            to_save = baseline if files.baseline else learn(flows, progress)
            to_save.save(files.save_baseline)
    output.show(view, flows.origin.paths)
