"""The way in: paths or a DataFrame to `Flows`.

Formats are imported only when something must be parsed, to keep a load from the cache quick.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from hettui.core.paths import own_profiles
from hettui.core.progress import Progress
from hettui.core.scratch import scratch_folder
from hettui.flows.table import Flows
from hettui.readers.cache import entries
from hettui.readers.cache.space import cache_scratch, in_entry, tidy
from hettui.readers.cache.writers import CacheWriter, FolderWriter, MemoryWriter
from hettui.readers.io.files import (
    NO_ROOM,
    File,
    list_files,
    naming_os_errors,
    stamps_of,
)
from hettui.readers.options import ReadOptions
from hettui.readers.partitions.names import check_complete


def read_paths(paths: Sequence[Path], options: ReadOptions, progress: Progress) -> Flows:
    """The flows in these files and folders, from the cache if it has them."""
    tidy()
    with naming_os_errors():
        files = [file for file in list_files(paths) if not (file.depth and in_entry(file.path))]
        check_complete(files)
        flows = None
        if not options.no_cache and not any(file.is_stream for file in files):
            flows = _through_cache(files, options, progress, str(paths[0]))
        if flows is None:
            with scratch_folder() as folder:
                flows = _parse(files, options, FolderWriter(folder), progress, str(paths[0]))
    if not any(file.is_stream for file in files):
        given = tuple(str(path.expanduser().absolute()) for path in paths)
        flows = replace(flows, origin=replace(flows.origin, given=given))
    return _with_profile(flows, options)


def read_frame(frame: pd.DataFrame, options: ReadOptions, progress: Progress) -> Flows:
    """The flows in a DataFrame, which is left as it is."""
    from hettui.readers.assembly.dataset import build
    from hettui.readers.formats.frame import FrameReader
    from hettui.readers.profiles.profile import Profiles

    with naming_os_errors():
        profiles = Profiles.load(options.profile)
        flows = build([FrameReader(frame, profiles)], options, MemoryWriter(), progress)
    return _with_profile(flows, options)


def _with_profile(flows: Flows, options: ReadOptions) -> Flows:
    """Note the profile among the files that no output may overwrite."""
    if options.profile is None:
        return flows
    return replace(flows, origin=replace(flows.origin, profile=str(options.profile.absolute())))


def _through_cache(
    files: Sequence[File], options: ReadOptions, progress: Progress, where: str
) -> Flows | None:
    """None if the cache has no room for them."""
    profiles = [*own_profiles(), *filter(None, [options.profile])]
    entry = entries.entry_for(files, options, profiles)
    if (flows := entries.open_entry(entry)) is not None:
        return flows
    try:
        with cache_scratch() as folder:
            writer = FolderWriter(folder / "entry")
            writer.folder.mkdir(0o700)
            flows = _parse(files, options, writer, progress, where)
            unchanged = stamps_of(files) == flows.origin.stamps
            return entries.keep(flows, writer, entry) if unchanged else flows
    except OSError as error:
        if error.errno in NO_ROOM:
            return None
        raise


def _parse(
    files: Sequence[File], options: ReadOptions, writer: CacheWriter, progress: Progress, where: str
) -> Flows:
    from hettui.readers.assembly.dataset import build
    from hettui.readers.context.joining import with_context
    from hettui.readers.io.sources import sources_in
    from hettui.readers.profiles.profile import Profiles
    from hettui.readers.schema.selection import choose_readers

    profiles = Profiles.load(options.profile)
    stamps = stamps_of(files)
    with ExitStack() as stack:
        sources = [source for file in files for source in sources_in(file, stack)]
        readers, side_logs = choose_readers(sources, profiles, progress, where)
        flows = build(readers, options, writer, progress)
        flows = with_context(flows, readers, side_logs, writer, progress)
    pa.default_memory_pool().release_unused()  # the analysis allocates elsewhere
    return replace(flows, origin=replace(flows.origin, stamps=stamps))
