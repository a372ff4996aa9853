"""`compare-mappings`."""

from hettui.api.options import LoadOptions
from hettui.cli.output import Output, terminal_progress
from hettui.cli.parameters import Paths
from hettui.cli.running import load
from hettui.core.errors import SettingError
from hettui.engine.mapping.settings import MapSettings


def compare_mappings(
    paths: Paths, settings: MapSettings, options: LoadOptions, output: Output
) -> None:
    """Map several datasets and put their types side by side. Each PATH is one dataset."""
    if len(paths) < 2:
        raise SettingError("Give at least two paths. Each file or folder is one dataset.")
    from hettui.api.loading import named_datasets
    from hettui.core.kernels import warm_up
    from hettui.engine.mapping.comparison import compare_datasets, for_each
    from hettui.views.results.mapping_comparison import comparison_view

    warm_up()
    loaded = for_each(named_datasets(paths), lambda path: load(path, options, [output.file], paths))
    with terminal_progress() as progress:
        result = compare_datasets(
            loaded, settings, progress, portable=options.features == "portable"
        )
    output.show(comparison_view(result))
