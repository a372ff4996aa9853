from typing import Annotated, Literal

import typer

from hettui.cli.output import Output, note
from hettui.readers.cache.space import capacity, entries, entries_folder, remove_abandoned

Action = Annotated[
    Literal["show", "clear"], typer.Argument(metavar="[show|clear]", help="What to do.")
]
Clear = Annotated[bool, typer.Option("--clear", help="The same as `hettui cache clear`.")]


def command(output: Output, action: Action = "show", clear: Clear = False) -> None:
    """Show or clear the cache. HETTUI_CACHE_DIR moves it, and HETTUI_CACHE_GB caps it."""
    from hettui.views.results.cache import cache_view
    from hettui.views.text import counted

    remove_abandoned()
    if clear or action == "clear":
        cleared = entries()
        for entry in cleared:
            entry.remove()
        freed = sum(entry.bytes for entry in cleared) / 1e6
        note(f"cleared {counted(len(cleared), 'dataset')}, {freed:,.1f} MB")
    output.show(cache_view(entries_folder(), entries(), capacity()))
