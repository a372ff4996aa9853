"""Finding incidents without labels, in a table or in a live log."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from hettui.api.loading import Data, PathName, open_flows, paths_among, prepare, sort_options
from hettui.api.options import LoadOptions, with_options
from hettui.api.provenance import noting_inputs
from hettui.core import archive
from hettui.core.errors import InputError
from hettui.core.kernels import warm_up
from hettui.core.progress import Progress, silent
from hettui.engine.detect import analysis
from hettui.engine.detect.analysis import NO_BASELINE, DetectResult
from hettui.engine.detect.baseline import KIND, Baseline
from hettui.engine.detect.learning import learn
from hettui.engine.detect.settings import DetectSettings, WatchSettings
from hettui.flows.origin import Stamps
from hettui.flows.table import Flows
from hettui.readers.io.files import File, list_files, naming_os_errors, stamps_of
from hettui.views.notebook import displayed
from hettui.views.results.detect import detect_view

Known = Data | Baseline | None
"""Where a baseline comes from: known-good traffic, a saved baseline, or one in memory."""


@with_options(DetectSettings)
@noting_inputs
def detect(
    data: Data, *, baseline: Known = None, progress: Progress = silent, **options: Any
) -> DetectResult:
    """Score each flow and rank the incidents.

    `baseline` is known-good traffic, a saved baseline, or an earlier result's `baseline`.
    """
    warm_up()
    flows, settings = prepare(data, DetectSettings, options, progress)
    known = open_baseline(baseline, sort_options(DetectSettings, options)[1], progress, flows)
    known = replace(known, inputs=(*known.inputs, *flows.origin.paths))
    return displayed(analysis.detect(flows, settings, progress, known), detect_view)


@with_options(WatchSettings)
def watch(
    path: PathName, *, baseline: Known = None, progress: Progress = silent, **options: Any
) -> Iterator[dict[str, Any]]:
    """Follow a log, and yield each incident as it opens or changes, as `hettui watch` does.

    Whatever is lost or repaired is a warning of the logger `hettui`. Closing the iterator saves
    the state, and the next watch starts with the changes that were not yet taken.
    """
    from hettui.api.watch.watcher import Watcher

    warm_up()
    settings, loading = sort_options(WatchSettings, options)
    known = open_baseline(baseline, loading, progress)
    watcher = Watcher(Path(path), settings, loading, known, logging.getLogger("hettui").warning)
    watcher.resume(inputs=paths_among(baseline))

    def each_change() -> Iterator[dict[str, Any]]:
        with closing(watcher.follow(progress)) as reads:
            for changes in reads:
                while changes:
                    yield changes.popleft()

    return each_change()


def open_baseline(
    source: Known, options: LoadOptions, progress: Progress, scored: Flows | None = None
) -> Baseline:
    """Load a saved baseline, or learn one on the columns that it shares with `scored`."""
    if source is None or isinstance(source, Baseline):
        return source or NO_BASELINE
    paths = paths_among(source)
    if len(paths) == 1 and is_saved_baseline(paths[0]):
        saved = Baseline.load(paths[0])
        if scored:
            saved.check_columns(scored)
        return saved
    # Known-good traffic need not have the label column, or the columns that are left out.
    reading = replace(options, where=None, exclude=(), label=None, normal=())
    try:
        flows = source if isinstance(source, Flows) else open_flows(source, reading, progress)
    except InputError:
        if len(paths) == 1 and paths[0].suffix == f".{KIND}":
            return Baseline.load(paths[0])  # its very start is damaged, which this says
        raise
    left_out = [
        *options.exclude,
        *filter(None, [options.label]),
        *(scored.excluded if scored else ()),
    ]
    unwanted = {name.casefold() for name in left_out}
    flows = flows.exclude(c.name for c in flows.columns if c.name.casefold() in unwanted)
    return learn(flows, progress, _shared(flows, scored) if scored else ())


def is_saved_baseline(path: Path) -> bool:
    """Whether the file is a saved baseline, whole or damaged, and not known-good traffic."""
    return archive.holds(path, KIND)


def baseline_files(source: Known) -> list[File]:
    """The files that a baseline is read or learnt from."""
    with naming_os_errors():
        return list_files(paths) if (paths := paths_among(source)) else []


def baseline_stamps(files: Sequence[File]) -> Stamps:
    """Empty unless these files can give the baseline again."""
    with naming_os_errors():
        return {} if any(file.is_stream for file in files) else stamps_of(files)


def _shared(known: Flows, scored: Flows) -> Sequence[str]:
    shared = [name for name in scored.behaviour if name in known.behaviour]
    if 2 * len(shared) < len(scored.behaviour):
        cause = f"has only {len(shared)} of the {len(scored.behaviour)} columns that are scored"
        fix = "Give a baseline from the same kind of log, or use --features portable"
        raise InputError(cause, fix, known.origin.files[0])
    return shared
