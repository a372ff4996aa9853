"""Which of several files form the dataset, and which columns they share."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import PurePosixPath
from urllib.parse import unquote

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.readers.formats.reader import HEAD_BYTES, FileStart, NotFlows, Reader, TextReader
from hettui.readers.formats.registry import open_reader, reader_for
from hettui.readers.formats.zeek import holds_snapshots, tells_context
from hettui.readers.io.sources import Source
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profile, Profiles, common, key, keys
from hettui.readers.schema.plan import proper_names

_Found = tuple[Source, Reader]
_RECENT_LAYOUTS = 4
_TELLING_LINES = 8
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_ROTATION = re.compile(r"(\.(gz|bz2|xz|zip|[\d_:-]+))+$")


def choose_readers(
    sources: Sequence[Source], profiles: Profiles, progress: Progress, where: str
) -> tuple[list[Reader], list[TextReader]]:
    """The files that the user named, and those of their kind in folders and archives.

    Second come the logs beside Zeek's connections that give them context.
    """
    found: list[_Found] = []
    originals: list[Reader] = []
    refusals: list[InputError] = []
    damaged = []
    documentation = {pattern.casefold(): one for one in profiles.known for pattern in one.beside}
    for done, source in enumerate(sources):
        progress("Opening", done, len(sources))
        try:
            _refuse_documentation(source, documentation)
            reader = open_reader(source, profiles, reversed(originals[-_RECENT_LAYOUTS:]))
        except NotFlows as refusal:
            refusals.append(refusal)
        except InputError as error:
            if not source.depth:
                raise
            damaged.append((source, error))
        else:
            found.append((source, reader))
            if reader.original is reader:
                originals.append(reader)
    if not found:
        if damaged or len(refusals) == 1:
            raise damaged[0][1] if damaged else refusals[0]
        raise InputError("holds no file of flows", "Name a flow file, to see why not", where)
    side_logs = [reader for _, reader in found if reader.is_side_log]
    found = [(source, reader) for source, reader in found if not reader.is_side_log] or found
    model = _model(found)
    context = list(filter(tells_context, side_logs)) if model.format == "Zeek" else []
    alike = {reader for reader in originals if _alike(model, reader)}
    for source, reader in found:
        if not source.depth and reader.original not in alike:
            raise _mismatch(model, reader)
    found = [(source, reader) for source, reader in found if reader.original in alike]
    for source, fault in damaged:
        if _may_belong(source, found, profiles):
            raise fault
        model.log.leave_out(source.name, "damaged file of another kind")
    counted = {source.name for source, _ in [*found, *damaged]} | {one.name for one in context}
    for source in sources:
        if source.name not in counted:
            model.log.leave_out(source.name)
    _add_folder_values(found)
    return [reader for _, reader in found], context


def shared_names(readers: Sequence[Reader], options: ReadOptions) -> list[str]:
    """The columns that every file has. One that only some have would tell the files apart."""
    profile = readers[0].profile
    layouts = {(one.original, tuple(one.folder_values)): one for one in reversed(readers)}
    distinct = set(layouts.values())
    readers = [reader for reader in readers if reader in distinct]
    each = [
        {name.casefold(): name for name in proper_names([*one.names, *one.folder_values], profile)}
        for one in readers
    ]
    spelled = {folded: name for names in each for folded, name in names.items()}
    for names in reversed(each):
        spelled.update(names)
    labels = keys([options.label] if options.label else [*common().label, *profile.label])
    shared = []
    for folded, name in spelled.items():
        lacking = [
            r
            for r, has in zip(readers, each, strict=True)
            if not r.open_ended and folded not in has
        ]
        # Snapshots add a few rows to Zeek's own log, and must not cost it a column.
        if not lacking or (key(name) not in labels and all(map(holds_snapshots, lacking))):
            shared.append(name)
        elif key(name) in labels:
            cause = f"lacks the column {name!r}, which other files have"
            raise InputError(cause, "Open labelled and unlabelled files apart", lacking[0].name)
        else:
            lacking[0].log.add("column that some files lack, left out", [1], name)
    place = {name: number for number, name in enumerate(profile.columns)}
    return sorted(shared, key=lambda name: place.get(name, len(place)))


def _refuse_documentation(source: Source, patterns: Mapping[str, Profile]) -> None:
    name = source.inner_path.name.casefold()
    for pattern, profile in patterns.items():
        if fnmatch(name, pattern):
            cause = f"describes {profile.name} and holds no flows"
            raise NotFlows(cause, "Open the data files beside it", source.name)


def _may_belong(source: Source, kept: Sequence[_Found], profiles: Profiles) -> bool:
    """Whether a damaged file may hold flows of the dataset, by its first lines or by its name."""
    model = kept[0][1]
    data = source.salvage(HEAD_BYTES - 1)
    if data.count(b"\n") >= _TELLING_LINES:
        try:
            return _alike(model, reader_for(FileStart(source, profiles, data)))
        except NotFlows:
            return False
        except InputError:
            pass
    stem, suffix = _stem_and_suffix(source)
    stems, suffixes = zip(*(_stem_and_suffix(one) for one, _ in kept), strict=True)
    named_by_content = model.profile.name == "Zeek"
    return stem in stems or (suffix in (*suffixes, "") and not named_by_content)


def _stem_and_suffix(source: Source) -> tuple[str, str]:
    """`conn` and `.log`, of conn.08:00:00-09:00:00.log.gz."""
    name = _ROTATION.sub("", source.inner_path.name.casefold())
    return re.split(r"[.\d]", name)[0].rstrip("_-"), PurePosixPath(name).suffix


def _add_folder_values(found: Sequence[_Found]) -> None:
    """Hive's partitioning: `name=value` folders below the one given, or that set files apart."""
    each = []
    names = set()
    for source, _ in found:
        folders = source.inner_path.parts[:-1]
        each.append(_folder_values(folders))
        names |= set(_folder_values(folders[-source.depth + 1 :] if source.depth > 1 else ()))
    names |= {
        name
        for name, value in each[0].items()
        if any(one.get(name, value) != value for one in each)
    }
    for (_, reader), values in zip(found, each, strict=True):
        reader.folder_values = {
            name: value
            for name, value in values.items()
            if name in names and key(name) not in keys(reader.names)
        }


def _folder_values(folders: Sequence[str]) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder[1:])
    return {unquote(name): None if text == _HIVE_NULL else unquote(text) for name, text in pairs}


def _model(found: Sequence[_Found]) -> Reader:
    """The file that others must resemble: named, or else the likeliest to hold flows."""

    labels = keys(common().label)
    labelled = {one: bool(keys(one.names) & labels) for _, one in found if one.original is one}
    ranks = [
        (not source.depth, bool(reader.profile.name), labelled[reader.original], -source.depth)
        for source, reader in found
    ]
    best = max(ranks)
    model, *rivals = (one for (_, one), rank in zip(found, ranks, strict=True) if rank == best)
    for rival in rivals:
        if rival.original is not model.original and not _alike(model, rival):
            raise _mismatch(model, rival)
    return model


def _alike(one: Reader, other: Reader) -> bool:
    if one.profile.name or other.profile.name:
        return one.profile.name == other.profile.name
    ours = keys(one.names)
    theirs = keys(other.names)
    return len(ours & theirs) > 0.6 * max(len(ours), len(theirs))


def _mismatch(model: Reader, other: Reader) -> InputError:
    cause = f"has other columns ({other.format}) than {model.name} ({model.format})"
    return InputError(cause, "Name only the files of one dataset", other.name)
