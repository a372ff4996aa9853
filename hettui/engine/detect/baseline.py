"""A baseline: what known-good traffic was like, and the mutes that go with it."""

import hashlib
import itertools
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from hettui.core import archive
from hettui.core.arrays import Floats, Ints
from hettui.core.errors import InputError, SettingError
from hettui.engine.detect.known import LEVELS, FirstReleaseTraffic, KnownTraffic
from hettui.engine.detect.mutes import Mute
from hettui.engine.detect.outliers.bins import BINS
from hettui.engine.detect.outliers.rarity import Frequencies, Scale
from hettui.engine.detect.parameters import Parameters
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.features.connections.table import REPLY_NAMES
from hettui.flows.table import Flows

KIND = "baseline"
FOLDS = 4
SHARES = np.linspace(0, 1, 10_001)
_MOST_COLUMNS = 20_000
_FIRST_PEAKS = np.dtype([("key", np.int64), ("level", np.float32), ("weight", np.float32)])
_FIRST_PEAK_SLOTS = 1 << 17


@dataclass(frozen=True, eq=False)
class FittedBaseline:
    """What was learnt from known-good traffic."""

    columns: tuple[str, ...]
    flows: int
    tallies: Ints
    """The sampled flows by fold, column and bin. A fold is a quarter of the flows in a row."""
    weights: Floats
    """Their damped weights, by column and bin."""
    scale: Scale
    quantiles: Floats
    """At `SHARES`, of its own flows' scores, each against the folds that it is not in."""
    traffic: KnownTraffic
    has_hosts: bool

    @cached_property
    def frequencies(self) -> Frequencies:
        """How common each bin was."""
        return Frequencies(self.weights, self.tallies.sum(axis=0, dtype=float))

    @property
    def is_first_release(self) -> bool:
        """Whether the first release learnt it, with another score and no list of conversations."""
        return isinstance(self.traffic, FirstReleaseTraffic)

    def threshold_for(self, false_alarms: float) -> float:
        """The score that this share of its own flows pass."""
        return max(float(np.interp(1 - false_alarms, SHARES, self.quantiles)), 0.0)

    def default_threshold(self, parameters: Parameters) -> float:
        """The one that `parameters` describes."""
        threshold = self.threshold_for(parameters.false_alarms)
        if self.has_hosts:
            ceiling = max(self.threshold_for(parameters.most_false_alarms), parameters.threshold)
            threshold = min(threshold, ceiling)
        return max(threshold, parameters.least_threshold)

    def share_above(self, threshold: float) -> float:
        """Of its own flows."""
        return float((self.quantiles > threshold).mean())

    def stored(self) -> tuple[dict[str, Any], archive.Arrays]:
        """Its part of an archive's document, and its arrays."""
        traffic = self.traffic
        document = {
            "columns": self.columns,
            "flows": self.flows,
            "has_hosts": self.has_hosts,
            "scale": self.scale,
            "novelty": traffic.novelty,
            "habits": list(traffic.habits),
            "first_release": self.is_first_release,
        }
        arrays = {
            "tallies": self.tallies,
            "weights": self.weights,
            "quantiles": self.quantiles,
            "peaks": traffic.peaks,
            **{f"keys/{level}": keys for level, keys in traffic.keys.items()},
            **{f"habits/{name}": keys for name, keys in traffic.habits.items()},
        }
        return document, arrays


@dataclass(frozen=True, eq=False)
class Baseline:
    """With nothing learnt it holds only mutes, and a log is measured against itself."""

    fitted: FittedBaseline | None = None
    mutes: tuple[Mute, ...] = ()
    inputs: tuple[str, ...] = ()
    """The files of flows that it was learnt from or used on."""

    @property
    def is_empty(self) -> bool:
        """Whether it changes nothing."""
        return not (self.fitted or self.mutes)

    @property
    def flows(self) -> int:
        """How many connections it was learnt from."""
        return self.fitted.flows if self.fitted else 0

    @property
    def digest(self) -> str:
        """Tells what was learnt from anything else that could have been."""
        arrays = self.fitted.stored()[1].values() if self.fitted else ()
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def threshold(self, settings: AlertSettings, parameters: Parameters) -> float:
        """The score above which a flow is flagged."""
        if settings.false_alarms is not None:
            if not self.fitted:
                raise SettingError("false-alarms needs a baseline. Give one, or use threshold.")
            return self.fitted.threshold_for(settings.false_alarms)
        if settings.threshold or not self.fitted:
            return settings.threshold or parameters.threshold
        return self.fitted.default_threshold(parameters)

    def check_columns(self, flows: Flows) -> None:
        """Refuse flows that lack a column in which the baseline had any value."""
        if not self.fitted:
            return
        held = self.fitted.tallies[:, :, 1:].sum(axis=(0, 2))
        needed = itertools.compress(self.fitted.columns, held)
        present = {*flows.behaviour, *REPLY_NAMES.values()}
        if lacking := ", ".join([name for name in needed if name not in present][:5]):
            cause = f"the baseline has columns that these flows lack or leave out: {lacking}"
            raise InputError(cause, "Learn one from the same kind of log, with the same --exclude")

    def with_mutes(self, mutes: Iterable[Mute]) -> Self:
        """The same baseline, with these mutes in place of its own."""
        return replace(self, mutes=tuple(dict.fromkeys(mutes)))

    def save(self, path: str | Path, inputs: Iterable[str | Path] = ()) -> None:
        """Write it with its mutes, never over one of `inputs` or the traffic that it came from."""
        document, arrays = self.fitted.stored() if self.fitted else ({"columns": ()}, {})
        document["mutes"] = [asdict(mute) for mute in self.mutes]
        archive.write(Path(path), KIND, document, arrays, [*self.inputs, *inputs])

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A baseline that this or any earlier release saved."""
        with archive.opened(Path(path), KIND, "Learn the baseline again") as saved:
            mutes = tuple(map(_mute, saved.document["mutes"]))
            columns = tuple(map(str, saved.document["columns"]))
            if not columns:
                return cls(None, mutes)
            archive.require(len(columns) <= _MOST_COLUMNS, "too many columns")
            tallies = np.zeros((FOLDS, len(columns), BINS), np.int64)
            quantiles = np.zeros(len(SHARES))
            saved.fill({"tallies": tallies, "quantiles": quantiles})
            read = _first_release if saved.is_first_release else _current
            flows, weights, scale, traffic = read(saved, tallies)
            archive.require(min(tallies.min(), weights.min()) >= 0 < scale.spread, "bad counts")
            has_hosts = not saved.is_first_release and bool(saved.document["has_hosts"])
            learnt = tallies, weights, scale, quantiles, traffic
            return cls(FittedBaseline(columns, flows, *learnt, has_hosts), mutes)


def _current(saved: archive.Archive, tallies: Ints) -> tuple[int, Floats, Scale, KnownTraffic]:
    document = saved.document
    weights = np.zeros(tallies.shape[1:])
    saved.fill({"weights": weights})

    def vector(name: str, kind: type) -> Any:
        return saved.array(name).astype(kind, casting="safe").ravel()

    is_first = document["first_release"]
    levels = ("conversation",) if is_first else LEVELS
    traffic = (FirstReleaseTraffic if is_first else KnownTraffic)(
        keys={level: vector(f"keys/{level}", np.int64) for level in levels},
        novelty={} if is_first else {level: float(document["novelty"][level]) for level in LEVELS},
        peaks=vector("peaks", float),
        habits={str(name): vector(f"habits/{name}", np.int64) for name in document["habits"]},
    )
    archive.require(len(traffic.peaks) == len(traffic.keys["conversation"]), "peaks are missing")
    return int(document["flows"]), weights, Scale(*map(float, document["scale"])), traffic


def _first_release(
    saved: archive.Archive, tallies: Ints
) -> tuple[int, Floats, Scale, KnownTraffic]:
    """It counted every flow in full, and kept its conversations' peaks in a hash table."""
    moments = np.zeros(2)
    peaks = np.zeros(_FIRST_PEAK_SLOTS, _FIRST_PEAKS)
    saved.fill({"moments": moments, "peaks": peaks})
    peaks = np.sort(peaks[peaks["key"] != 0], order="key")
    keys = {"conversation": peaks["key"].copy()}
    traffic = FirstReleaseTraffic(keys, {}, peaks["level"].astype(float), {})
    weights = tallies.sum(axis=0).astype(float)
    return int(weights[0].sum()), weights, Scale(*moments.tolist()), traffic


def _mute(saved: dict[str, Any]) -> Mute:
    source, destination, service = (one if one is None else int(one) for one in saved["who"])
    who = source, destination, service
    return Mute(str(saved["name"]), who, bool(saved["repeated"]), bool(saved["loud"]))
