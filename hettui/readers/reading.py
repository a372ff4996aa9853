"""The way in: paths or a DataFrame to `Flows`.

Formats are imported only when something must be parsed, to keep a load from the cache quick.
"""

import errno
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.flows.table import Flows
from hettui.readers.cache import entries
from hettui.readers.cache.space import scratch_folder
from hettui.readers.cache.writers import CacheWriter, FolderDraft, MemoryDraft
from hettui.readers.io.files import File, list_files, own_profiles, stamps_of
from hettui.readers.options import ReadOptions
from hettui.readers.partitions.names import check_complete


def read_paths(paths: Sequence[Path], options: ReadOptions, progress: Progress) -> Flows:
    with naming_os_errors():
        files = list_files(paths)
        check_complete(files)
        profiles = [*own_profiles(), *filter(None, [options.profile])]
        once = options.no_cache or any(file.is_stream for file in files)
        entry = None if once else entries.entry_for(files, options, profiles)
        if entry and (flows := entries.open_entry(entry)) is not None:
            return flows
        with scratch_folder(in_cache=not once) as folder:
            draft = FolderDraft(folder)
            flows = _parse(files, options, draft, progress, str(paths[0]))
            unchanged = entry and entry == entries.entry_for(files, options, profiles)
            return entries.keep(flows, draft, entry) if entry and unchanged else flows


def read_frame(frame: pd.DataFrame, options: ReadOptions, progress: Progress) -> Flows:
    from hettui.readers.assembly.dataset import build
    from hettui.readers.formats.frame import Frame
    from hettui.readers.profiles.profile import Profiles

    with naming_os_errors():
        profiles = Profiles.load(own_profiles(), options.profile)
        return build([Frame(frame, profiles)], options, MemoryDraft(), progress)


def _parse(
    files: Sequence[File], options: ReadOptions, draft: CacheWriter, progress: Progress, where: str
) -> Flows:
    from hettui.readers.assembly.dataset import build
    from hettui.readers.io.sources import sources_in
    from hettui.readers.profiles.profile import Profiles
    from hettui.readers.schema.selection import choose_readers

    profiles = Profiles.load(own_profiles(), options.profile)
    stamps = stamps_of(files)
    with ExitStack() as stack:
        sources = [source for file in files for source in sources_in(file, stack)]
        flows = build(choose_readers(sources, profiles, progress, where), options, draft, progress)
    return replace(flows, origin=replace(flows.origin, stamps=stamps))


@contextmanager
def naming_os_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "Free some space, or point HETTUI_CACHE_DIR and TMPDIR at a larger disk"
            raise InputError("the disk has no room for the parsed flows", fix) from error
        cause = f"cannot be read ({error.strerror or error})"
        fix = "Check the path and its permissions"
        raise InputError(cause, fix, str(error.filename or "")) from error
