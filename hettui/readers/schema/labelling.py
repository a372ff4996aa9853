"""Which column holds the class, and which others would give it away."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hettui.core.arrays import Bools
from hettui.flows.table import find_column
from hettui.readers.options import ReadOptions
from hettui.readers.profiles.profile import Profile, common, key
from hettui.readers.values.cells import among, encode

NO_LABEL = ("", "-", "--", "---", "?", "(empty)")
_YES = ("1", "1.0", "true", "yes", "t")
_NO = ("0", "0.0", "false", "no", "f")
_VAGUE_NAMES = ("category", "type", "family", "subcategory")


@dataclass(frozen=True)
class Labelling:
    """The columns that hold a dataset's labels."""

    label: str | None
    verdict: str | None
    """A column that says only whether a row is an attack."""
    columns: tuple[str, ...]
    """Every column that tells the class, and so is no feature."""

    def raw_labels(self, texts: Mapping[str, pa.Array], profile: Profile) -> pa.DictionaryArray:
        """Each row's label as it is spelled, or its verdict where the label has nothing to add."""
        labels = texts[self.label or ""]
        if not self.verdict:
            return labels
        verdicts = texts[self.verdict]
        width = len(verdicts.dictionary)
        pairs = labels.indices.to_numpy().astype(np.int64) * width + verdicts.indices.to_numpy()
        coded = pa.array(pairs).dictionary_encode()
        of_label, of_verdict = np.divmod(coded.dictionary.to_numpy(), width)
        label = labels.dictionary.take(of_label)
        verdict = verdicts.dictionary.take(of_verdict)
        cleared = _means_normal(verdict, profile)
        binding = bool(profile.verdict) or key(self.label or "") in _VAGUE_NAMES
        overruled = cleared & binding & ~_means_normal(label, profile)
        spoken = pc.if_else(among(verdict, _YES), "attack", verdict)
        spoken = pc.if_else(among(verdict, _NO), "normal", spoken)
        names = pc.if_else(among(label, NO_LABEL) | overruled, spoken, label)
        return encode(names.take(coded.indices))


def find_labelling(
    names: Sequence[str], sample: Mapping[str, pa.Array], profile: Profile, options: ReadOptions
) -> Labelling:
    """The label columns among `names`, by the user's choice, the profile, or their names."""
    named = {key(name): name for name in reversed(names)}

    def present(*candidates: str) -> list[str]:
        return list(dict.fromkeys(named[key(one)] for one in candidates if key(one) in named))

    def is_flag(name: str) -> bool:
        return name in sample and bool(among(sample[name], _YES + _NO).all())

    telling = sorted(present(*common().label), key=is_flag)
    if not telling:
        telling = [] if profile.name else present(_VAGUE_NAMES[0])
    elif telling[0] in sample:
        flags = _means_normal(sample[telling[0]], profile)
        finer = [n for n in present(*_VAGUE_NAMES) if n in sample and _refines(sample[n], flags)]
        if is_flag(telling[0]):
            telling = [*finer, *telling]
        elif flags.any():
            telling += finer
    telling = list(dict.fromkeys([*present(*profile.label, *profile.verdict), *telling]))
    label = find_column(options.label, names) if options.label else next(iter(telling), None)
    verdicts = present(*profile.verdict) or [
        name for name in telling if is_flag(name) or key(name) == "label"
    ]
    verdict = next((name for name in verdicts if name != label), None)
    usual = bool(telling) and label == telling[0]
    columns = tuple(dict.fromkeys([*telling, *([label] if label else [])]))
    return Labelling(label, verdict if usual else None, columns)


def _means_normal(texts: pa.Array, profile: Profile) -> Bools:
    return among(texts, tuple(word.lower() for word in (*common().normal, *profile.normal, *_NO)))


def _refines(cells: pa.Array, normal: Bools) -> bool:
    """Whether a column is blank or "normal" on just the normal rows."""
    quiet = among(cells, (*NO_LABEL, *common().normal))
    return bool((quiet == normal).all())
