from dataclasses import replace

from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress, write_out
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.saving import saving
from hettui.engine.listing.settings import GLANCE, ListSettings


def command(paths: Paths, settings: ListSettings, options: LoadOptions, output: Output) -> None:
    """List flows, filtered by --where and sorted. CSV is streamed, so it can be any size."""
    from hettui.engine.listing.analysis import list_flows
    from hettui.views.results.listing import listing_chunks, listing_view

    format = output.chosen_format
    if format == "table" and settings.limit is None:
        settings = replace(settings, limit=GLANCE)
    flows = load(paths, options, [output.file])
    with terminal_progress() as progress:
        listing = list_flows(flows, settings, progress)
    if format != "csv":
        output.show(listing_view(listing), flows.origin.paths)
    elif output.file:
        with terminal_progress() as progress, saving(output.file, flows.origin.paths) as file:
            file.writelines(chunk.encode() for chunk in listing_chunks(listing, format, progress))
    else:
        for chunk in listing_chunks(listing, format):
            write_out(chunk)
