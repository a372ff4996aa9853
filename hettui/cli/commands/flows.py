"""`flows`."""

from dataclasses import replace

from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.engine.listing.settings import GLANCE, ListSettings
from hettui.views.formats.registry import FIGURE_FORMATS


def command(paths: Paths, settings: ListSettings, options: LoadOptions, output: Output) -> None:
    """List flows or their groups, filtered and sorted. A file gets them all, however many."""
    from hettui.engine.listing.analysis import list_flows
    from hettui.engine.listing.groups import group_flows
    from hettui.views.results.groups import groups_view
    from hettui.views.results.listing import listing_view

    if output.kind.format in FIGURE_FORMATS and not settings.group_by:
        raise SettingError("Only groups of flows have a chart. Add --group-by COLUMN.")
    if settings.limit is None and output.kind.format == "table" and not output.file:
        settings = replace(settings, limit=GLANCE)
    flows = load(paths, options, [output.file])
    with terminal_progress() as progress:
        if settings.group_by:
            view = groups_view(group_flows(flows, settings, progress))
        else:
            view = listing_view(list_flows(flows, settings, progress))
    output.show(view, flows.origin.paths)
