"""From labels as they are spelled to classes."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hettui.core.errors import InputError
from hettui.flows.labels import NORMAL_NAME, Classes
from hettui.flows.origin import Repair
from hettui.readers.profiles.profile import Profile
from hettui.readers.schema.labelling import NO_LABEL, is_placeholder

UNLABELLED = "unlabelled"
_fold = str.casefold
_FORMER_NORMAL = "labelled normal"
_DASH = re.compile(r" (?:[–—\ufffd\x96?]+|ï¿½|â€“) ")


def name_classes(
    seen: Mapping[str, Repair], profile: Profile, normal: Sequence[str]
) -> tuple[dict[str, str], list[Repair]]:
    """The class of each raw label, and what was merged. `seen` has each one's count and place."""
    proper = {_fold(name): name for name in profile.classes}
    proper |= {_fold(spelling): name for spelling, name in profile.spellings.items()}
    tidied = {raw: _tidy(raw, profile) for raw in seen}
    for raw in sorted(seen, key=lambda raw: -seen[raw].count):
        proper.setdefault(_fold(tidied[raw]), tidied[raw])
    names = {raw: proper[_fold(name)] for raw, name in tidied.items()}
    usual = {raw for raw, name in names.items() if _is_normal(name, profile)}
    blanks = {raw for raw in seen if raw in NO_LABEL}
    placeholders = {raw for raw in seen if is_placeholder(raw)}
    nones = {raw for raw, name in names.items() if _fold(name) == "none"}
    repairs = [
        replace(seen[raw], kind="label in another spelling, merged")
        for raw, name in names.items()
        if name != tidied[raw] and name in tidied.values() and raw not in usual
    ]
    chosen = _chosen(names, usual, normal, profile) if normal else usual or blanks | nones
    for raw in names:
        if raw in blanks or raw in placeholders:
            names[raw] = UNLABELLED
            kind = f"missing label, taken as {NORMAL_NAME if raw in chosen else UNLABELLED}"
            repairs.append(replace(seen[raw], kind=kind))
        if raw in chosen or names[raw] == NORMAL_NAME:
            names[raw] = NORMAL_NAME if raw in chosen else _FORMER_NORMAL
    return names, repairs


def check_normal(seen: Mapping[str, Repair], profile: Profile, normal: Sequence[str]) -> None:
    """Refuse a `--normal` that names no label."""
    if not normal:
        return
    names, _ = name_classes(seen, profile, ())
    known = {_fold(_tidy(name, profile)) for pair in names.items() for name in pair}
    for value in normal:
        if _fold(_tidy(value, profile)) not in known:
            classes = Classes.from_names(list(names.values()))
            listed = ", ".join(filter(None, [NORMAL_NAME * classes.has_normal, classes.listed()]))
            fix = f"Give --normal one of: {listed}" if seen else "Name a column with --label"
            raise InputError(f"no row has the label {value!r}", fix)


def _chosen(
    names: Mapping[str, str], usual: set[str], normal: Sequence[str], profile: Profile
) -> set[str]:
    wanted = {_fold(_tidy(value, profile)) for value in normal}
    wanted |= set(NO_LABEL) if UNLABELLED in wanted else set()
    chosen = {raw for raw, name in names.items() if {_fold(name), _fold(raw)} & wanted}
    return chosen | usual if NORMAL_NAME in wanted else chosen


def _tidy(raw: str, profile: Profile) -> str:
    name = " ".join(unicodedata.normalize("NFKC", _DASH.sub(" - ", raw)).replace("\0", "").split())
    if name.casefold().startswith(profile.label_prefix.casefold()):
        name = name[len(profile.label_prefix) :]
    name = re.sub(r"^b'(.*)'$", r"\1", name)  # bytes, as pandas writes what SciPy read from ARFF
    name = re.sub(r"^(-?\d+)[.,]0+$", r"\1", name)
    return name.removesuffix(".") or raw


def _is_normal(name: str, profile: Profile) -> bool:
    folded = _fold(name)
    return folded in map(_fold, profile.normal_labels) or any(
        _fold(word) in folded for word in profile.normal_containing
    )
