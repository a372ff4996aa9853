"""`replay`, with its closer looks at one window and one flow."""

from dataclasses import dataclass
from pathlib import Path

from hettui.api.analyses import REPLAY
from hettui.api.options import LoadOptions, ShortcutOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.core.progress import silent
from hettui.core.settings import Settings, setting
from hettui.engine.replay.settings import ReplaySettings
from hettui.views.formats.registry import table_type


@dataclass(frozen=True)
class Detail(Settings):
    """What `replay` writes or shows besides its summary."""

    windows: Path | None = setting(
        None, "Write each window's counts, as CSV or as its ending says.", metavar="FILE"
    )
    at: int | None = setting(
        None, "List this window's flagged flows, and why each is noise.", least=1, metavar="WINDOW"
    )
    why: int | None = setting(
        None, "With --at: this flagged row's nearest flows and features.", least=1, metavar="ROW"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        table_type(self.windows)
        if self.why and not self.at:
            raise SettingError("why needs --at, since a flow is noise only in some windows.")


def command(
    paths: Paths,
    settings: ReplaySettings,
    detail: Detail,
    shortcuts: ShortcutOptions,
    options: LoadOptions,
    output: Output,
) -> None:
    """Run DBSCAN on every sliding window, call noise an attack, and count the hits and misses."""
    if detail.at and shortcuts.without_shortcuts:
        raise SettingError("--without-shortcuts compares whole runs. Leave out --at.")
    from hettui.core.kernels import warm_up
    from hettui.engine.replay.analysis import replay
    from hettui.engine.replay.window import open_window, why_noise
    from hettui.views.formats.saving import save_table
    from hettui.views.results.replay import why_view, window_view

    warm_up()
    flows = load(paths, options, [output.file, detail.windows])
    with terminal_progress() as progress:
        result = replay(flows, settings, progress)
        if not detail.at:
            experiment = REPLAY.experiment(flows, settings)
            view = experiment.shown(result, progress, rerun=shortcuts.without_shortcuts)
    if detail.at:
        window = open_window(result, detail.at - 1)
        why = detail.why and why_noise(window, window.flagged_place(detail.why))
        view = why_view(window, why) if why else window_view(window)
    if detail.windows:
        windows = result.windows
        save_table(detail.windows, lambda rows: windows[rows], len(windows), flows, silent)
    output.show(view)
