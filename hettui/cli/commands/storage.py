"""`convert` and `cache`: parsed flows on disk."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hettui.api.options import LoadOptions
from hettui.cli.output import PlainOutput, note, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.core.saving import check_targets
from hettui.readers.partitions.settings import ConvertSettings

_Folder = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.", readable=False),
]
_Action = Annotated[
    Literal["show", "clear"], typer.Argument(metavar="[show|clear]", help="What to do.")
]
_Clear = Annotated[bool, typer.Option("--clear", help="The same as `hettui cache clear`.")]


def convert(paths: Paths, folder: _Folder, settings: ConvertSettings, options: LoadOptions) -> None:
    """Write any input as partitioned Parquet that keeps its roles, order and merged labels."""
    if folder == Path("-"):
        raise SettingError("Partitions need a folder. `hettui flows` writes to stdout.")
    from hettui.core.wording import counted
    from hettui.readers.partitions.writing import check_folder, write_partitions

    check_folder(folder)
    flows = load(paths, options)
    with terminal_progress() as progress:
        files = write_partitions(flows, folder, settings, progress)
    note(f"wrote {counted(len(flows), 'row')} to {counted(len(files), 'file')} in {folder}")


def cache(output: PlainOutput, action: _Action = "show", clear: _Clear = False) -> None:
    """Show or clear the cache. HETTUI_CACHE_DIR moves it, and HETTUI_CACHE_GB caps it."""
    from hettui.core.wording import counted
    from hettui.readers.cache.space import capacity, entries, entries_folder, tidy
    from hettui.views.results.cache import cache_view

    check_targets([output.file])
    tidy()
    if clear or action == "clear":
        cleared = [entry for entry in entries() if entry.remove()]
        freed = sum(entry.bytes for entry in cleared) / 1e6
        note(f"cleared {counted(len(cleared), 'dataset')}, {freed:,.1f} MB")
    output.show(cache_view(entries_folder(), entries(), capacity()))
