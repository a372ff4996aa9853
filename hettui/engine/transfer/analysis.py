"""The entry to both transfer tests."""

from hettui.core.progress import Progress, silent
from hettui.engine.transfer.attacks import AttackTransfer, across_attacks
from hettui.engine.transfer.scenarios import NetworkTransfer, across_networks
from hettui.engine.transfer.settings import TransferSettings
from hettui.flows.table import Flows

TransferResult = NetworkTransfer | AttackTransfer


def run_transfer(
    datasets: dict[str, Flows], settings: TransferSettings, progress: Progress = silent
) -> TransferResult:
    """Test across networks, periods or attacks, as the settings say."""
    settings.check_count(len(datasets))
    if settings.across == "attacks":
        return across_attacks(next(iter(datasets.values())), settings, progress)
    return across_networks(datasets, settings, progress)
