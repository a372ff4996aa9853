"""A baseline: what known-good traffic was like, and the mutes that go with it."""

import hashlib
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from hettui.core import archive
from hettui.core.errors import InputError
from hettui.core.progress import Progress, silent
from hettui.engine.detect.encoding import Encoder, scored_columns
from hettui.engine.detect.learning import FOLDS, PEAK_SLOTS, learn, norm_of
from hettui.engine.detect.memory import Norm
from hettui.engine.detect.mutes import Mute
from hettui.engine.detect.tables import LEVEL
from hettui.engine.detect.tokens import TOKENS
from hettui.flows.table import Flows

KIND = "baseline"
LEAST_FLOWS = 20
_SHARES = np.linspace(0, 1, 10_001)
_MOST_COLUMNS = 20_000


@dataclass(frozen=True, eq=False)
class FittedBaseline:
    columns: tuple[str, ...]
    arrays: archive.Arrays
    """`tallies` by fold, `peaks`, the `moments` of surprise, and `quantiles` of its own scores."""

    @cached_property
    def norm(self) -> Norm:
        mean, spread = self.arrays["moments"].tolist()
        return norm_of(self.arrays["tallies"].sum(axis=0), self.arrays["peaks"], mean, spread)

    def threshold_for(self, false_alarms: float) -> float:
        return max(float(np.interp(1 - false_alarms, _SHARES, self.arrays["quantiles"])), 0.0)

    def share_above(self, threshold: float) -> float:
        """Of its own flows, each scored against the rest."""
        return float((self.arrays["quantiles"] > threshold).mean())


@dataclass(frozen=True, eq=False)
class Baseline:
    """With nothing learnt, it holds only mutes, and the detector learns as it goes."""

    fitted: FittedBaseline | None = None
    mutes: tuple[Mute, ...] = ()
    inputs: tuple[str, ...] = ()
    """The files of flows that it was learnt from or used on."""

    @classmethod
    def of(cls, flows: Flows, progress: Progress = silent, columns: Sequence[str] = ()) -> Self:
        """Learn from all of `flows`. Their labels are not read."""
        encoder = Encoder(flows, columns or scored_columns(flows))
        if (rows := len(flows)) < LEAST_FLOWS:
            cause = f"a baseline needs at least {LEAST_FLOWS} flows, and this one has {rows}"
            raise InputError(cause, "Give a longer stretch of known-good traffic")
        lesson = learn(encoder, progress)
        arrays = {
            "tallies": lesson.tallies,
            "peaks": lesson.norm.peaks,
            "moments": np.array([lesson.norm.mean, lesson.norm.spread]),
            "quantiles": np.quantile(lesson.held_out, _SHARES).astype(float),
        }
        return cls(FittedBaseline(tuple(encoder.columns), arrays), inputs=tuple(flows.origin.paths))

    @property
    def is_empty(self) -> bool:
        return not (self.fitted or self.mutes)

    @property
    def flows(self) -> int:
        return int(self.fitted.norm.flows) if self.fitted else 0

    @property
    def digest(self) -> str:
        """Tells what was learnt from anything else that could have been."""
        arrays = self.fitted.arrays.values() if self.fitted else ()
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def check_columns(self, flows: Flows) -> None:
        """Refuse flows that lack a column in which the baseline had any value."""
        if not self.fitted:
            return
        held = self.fitted.arrays["tallies"][:, :, 1:].sum(axis=(0, 2))
        needed = itertools.compress(self.fitted.columns, held)
        if lacking := ", ".join([name for name in needed if name not in flows.behaviour][:5]):
            cause = f"the baseline has columns that these flows lack or leave out: {lacking}"
            raise InputError(cause, "Learn one from the same kind of log, with the same --exclude")

    def with_mutes(self, mutes: Iterable[Mute]) -> Self:
        return replace(self, mutes=tuple(dict.fromkeys(mutes)))

    def save(self, path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
        """Write it with its mutes, never over one of `inputs` or the traffic that it came from."""
        columns, arrays = (self.fitted.columns, self.fitted.arrays) if self.fitted else ((), {})
        note = {"columns": columns, "mutes": [asdict(mute) for mute in self.mutes]}
        archive.write(Path(path), KIND, note, arrays, [*self.inputs, *inputs])

    @classmethod
    def load(cls, path: str | Path) -> Self:
        with archive.opened(Path(path), KIND, "Learn the baseline again") as saved:
            mutes, columns = tuple(map(_mute, saved.document["mutes"])), saved.document["columns"]
            if not columns:
                return cls(None, mutes)
            arrays = {
                "tallies": np.zeros((FOLDS, min(len(columns), _MOST_COLUMNS), TOKENS), np.int64),
                "peaks": np.zeros(PEAK_SLOTS, LEVEL),
                "moments": np.zeros(2),
                "quantiles": np.zeros(len(_SHARES)),
            }
            saved.fill(arrays)
            if len(columns) > _MOST_COLUMNS or arrays["tallies"].min() < 0:
                raise ValueError("impossible counts")
            return cls(FittedBaseline(tuple(map(str, columns)), arrays), mutes)


def _mute(saved: dict[str, Any]) -> Mute:
    source, destination, service = (one if one is None else int(one) for one in saved["who"])
    who = source, destination, service
    return Mute(str(saved["name"]), who, bool(saved["repeated"]), bool(saved["loud"]))
