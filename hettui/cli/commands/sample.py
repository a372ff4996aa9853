"""`sample`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hettui.cli.output import Output
from hettui.core.settings import Settings, setting
from hettui.engine.synthetic.settings import SyntheticSettings
from hettui.views.formats.registry import table_type


@dataclass(frozen=True)
class Target(Settings):
    """Where the log goes."""

    output: Path = setting(
        Path("-"), "Write to this file: CSV, or as its ending says.", metavar="FILE"
    )


def command(settings: SyntheticSettings, target: Target) -> None:
    """Write a synthetic flow log. Each day holds an attack of each of the seven types."""
    output = Output(table_type(target.output).format, target.output)
    from hettui.engine.synthetic.log import COLUMNS, synthetic_rows
    from hettui.views.document import Blocks, table_view

    blocks = Blocks(partial(synthetic_rows, settings.seed), settings.rows, len(COLUMNS))
    output.show(table_view("Synthetic flows", blocks))
