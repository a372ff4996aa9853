import sys
from dataclasses import dataclass
from pathlib import Path

from hettui.cli.output import terminal_progress
from hettui.core.saving import saving
from hettui.core.settings import Settings, setting
from hettui.engine.synthetic.settings import SyntheticSettings


@dataclass(frozen=True)
class Target(Settings):
    output: Path = setting(Path("-"), "Write to this file, not to stdout.", metavar="FILE")


def command(settings: SyntheticSettings, target: Target) -> None:
    """Write a synthetic flow log as CSV. Each day holds an attack of each of the seven types."""
    from hettui.engine.synthetic.log import write_log

    if target.output == Path("-"):
        write_log(sys.stdout.buffer, settings)
        return
    with terminal_progress() as progress, saving(target.output) as file:
        write_log(file, settings, progress)
