from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.engine.transfer.settings import TransferSettings


def command(paths: Paths, settings: TransferSettings, options: LoadOptions, output: Output) -> None:
    """Train on each network, or each attack, and test on each.

    Each PATH is one network, and remedies are tried from the first to each other. With --periods
    or --across attacks, the paths are read as one dataset.
    """
    from hettui.api.transfer import networks
    from hettui.engine.transfer.analysis import run_transfer
    from hettui.views.results.transfer import transfer_view

    named = networks(paths, settings)
    settings.check_count(len(named))
    loaded = {name: load(one, options, [output.file]) for name, one in named.items()}
    with terminal_progress() as progress:
        result = run_transfer(loaded, settings, progress)
    inputs = [path for flows in loaded.values() for path in flows.origin.paths]
    output.show(transfer_view(result), inputs)
