"""The steps that most commands share: load, analyse, show."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hettui.api.analysis import Analysis
from hettui.api.options import LoadOptions, ShortcutOptions
from hettui.cli.output import Output, note, terminal_progress
from hettui.cli.parameters import Paths
from hettui.core.saving import check_stdout, check_targets
from hettui.core.settings import Settings

if TYPE_CHECKING:
    from hettui.flows.table import Flows


def command_for(analysis: Analysis[Any, Any]) -> Callable[..., None]:
    """The command that runs `analysis`, with its settings as options."""

    def command(
        paths: Paths,
        settings: Any,
        targets: Any,
        shortcuts: Any,
        options: LoadOptions,
        output: Output,
    ) -> None:
        target = analysis.target(targets)
        steps = analysis.start()
        flows = load(paths, options, [output.file, target])
        with terminal_progress() as progress:
            result = steps.take(flows, settings, target, progress)
            if analysis.reads:
                experiment = analysis.experiment(flows, settings)
                view = experiment.shown(result, progress, rerun=shortcuts.without_shortcuts)
            else:
                view = steps.view(result)
        output.show(view)

    command.__doc__ = analysis.help
    command.__annotations__ |= {
        "settings": analysis.settings,
        "targets": analysis.targets,
        "shortcuts": ShortcutOptions if analysis.reads else Settings,
    }
    return command


def load(
    paths: Path | Sequence[Path],
    options: LoadOptions,
    targets: Sequence[Path | None] = (),
    other_inputs: Sequence[Path] = (),
) -> "Flows":
    """Refuse `targets` that cannot be written, load with progress, and say what was repaired."""
    from hettui.api.loading import open_flows
    from hettui.views.results.caveats import repair_notes

    given = [paths] if isinstance(paths, Path) else paths
    check_targets(targets, [*given, *other_inputs, options.profile])
    with terminal_progress() as progress:
        flows = open_flows(paths, options, progress)
    check_stdout([*given, *flows.origin.files, *other_inputs, options.profile, "/dev/stdin"])
    for line in (*repair_notes(flows.origin.repairs), *flows.notes):
        note(line)
    return flows
