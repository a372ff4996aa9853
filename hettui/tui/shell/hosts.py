"""From the address under the cursor, on any screen, to its host's page."""

from collections.abc import Callable
from functools import partial

from hettui.tui.dialogs.questions import Ask, Choose
from hettui.tui.panels.base import Panel
from hettui.tui.shell.navigator import Navigator

_ANOTHER = "Another address"


def open_host(navigator: Navigator, panel: Panel) -> None:
    """Ask which, if the cursor's line has several addresses or none."""
    found = list(dict.fromkeys(panel.addresses()))

    def show(address: str) -> None:
        if address := address.strip():
            navigator.push_imported(partial(_import_page, address), address)

    def ask() -> None:
        Ask("Host", note="An address, as in 10.0.0.1").ask(show)

    if len(found) > 1:
        question = Choose("Host", [*found, _ANOTHER])
        question.ask(lambda place: show(found[place]) if place < len(found) else ask())
    elif found:
        show(found[0])
    else:
        ask()


def _import_page(address: str) -> Callable[[], Panel]:
    from hettui.tui.panels.host import HostPanel

    return partial(HostPanel, address)
