"""Which of several files form the dataset, and which columns they share."""

from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import PurePath

from hettui.core.errors import InputError
from hettui.core.progress import Progress
from hettui.readers.formats.reader import NotFlows, Reader
from hettui.readers.formats.registry import open_reader
from hettui.readers.io.sources import Source
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profiles, common, key, keys
from hettui.readers.schema.plan import proper_names

Found = tuple[Source, Reader]


def choose_readers(
    sources: Sequence[Source], profiles: Profiles, progress: Progress, where: str
) -> list[Reader]:
    """The files that the user named, and those of their kind in folders and archives."""
    found: list[Found] = []
    refusals = []
    for done, source in enumerate(sources):
        progress("Opening", done, len(sources))
        try:
            _refuse_documentation(source, profiles)
            found.append((source, open_reader(source, profiles)))
        except NotFlows as refusal:
            refusals.append(refusal)
    if not found:
        if len(refusals) == 1:
            raise refusals[0]
        raise InputError("holds no file of flows", "Name a flow file, to see why not", where)
    model = _model(found)
    readers = [reader for _, reader in found if _alike(model, reader)]
    for source, reader in found:
        if not source.depth and not _alike(model, reader):
            raise _mismatch(model, reader)
    kept = {reader.name for reader in readers}
    for source in sources:
        if source.name not in kept:
            model.log.leave_out(source.name)
    return readers


def shared_names(readers: Sequence[Reader], options: ReadOptions) -> list[str]:
    """The columns that every file has. One that only some have would tell the files apart."""
    profile = readers[0].profile
    each = [{n.casefold(): n for n in proper_names(r.names, profile)} for r in readers]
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
        if not lacking:
            shared.append(name)
        elif key(name) in labels:
            cause = f"lacks the column {name!r}, which other files have"
            raise InputError(cause, "Open labelled and unlabelled files apart", lacking[0].name)
        else:
            lacking[0].log.add("column that some files lack, left out", [1], name)
    place = {name: number for number, name in enumerate(profile.columns)}
    return sorted(shared, key=lambda name: place.get(name, len(place)))


def _refuse_documentation(source: Source, profiles: Profiles) -> None:
    name = PurePath(source.member.filename if source.member else source.name).name.casefold()
    for profile in profiles.known:
        if any(fnmatch(name, pattern.casefold()) for pattern in profile.beside):
            cause = f"describes {profile.name} and holds no flows"
            raise NotFlows(cause, "Open the data files beside it", source.name)


def _model(found: Sequence[Found]) -> Reader:
    """The file that others must resemble: named, or else the likeliest to hold flows."""

    def rank(one: Found) -> tuple[bool, bool, bool, int]:
        source, reader = one
        labelled = bool(keys(reader.names) & keys(common().label))
        return not source.depth, bool(reader.profile.name), labelled, -source.depth

    best = max(map(rank, found))
    model, *rivals = (one[1] for one in found if rank(one) == best)
    for rival in rivals:
        if not _alike(model, rival):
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
