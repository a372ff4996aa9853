"""The unit of a duration, and the times and durations that cannot be true."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from hettui.core.arrays import Bools, Floats
from hettui.flows.columns import DAY, UNITS, Role, unit_name
from hettui.readers.profiles.layout import StoredProfile
from hettui.readers.profiles.profile import Profile, common, key
from hettui.readers.schema.roles import BYTES, PACKETS, UNIT_WORDS, Roles, side_of
from hettui.readers.schema.words import words
from hettui.readers.values.cells import TIME, Conversion
from hettui.readers.values.notation import Spelling
from hettui.readers.values.times import epoch_seconds, is_modern

_AGREEING = 0.8
_RATE_WORDS = {"bytes", "packets", "per", "s", "flow", "total", "source", "destination"}
_MICROSECOND_WRAP = 2**32 / 1e6
_MILLISECOND_WRAP = 2**32 / 1e3
_LONGEST = 3650 * DAY


@dataclass(frozen=True)
class Timing:
    """What the first rows show of a dataset's times and durations."""

    seconds: float = 1.0
    """The seconds in one unit of the duration."""
    dated: frozenset[str] = frozenset()
    """The columns of times that are by the calendar, and not from the start of a capture."""
    signed: bool = False
    """Whether the durations were standardised, so that negative ones are no faults."""
    wraps: bool = False
    """Whether the exporter wrote negative durations as just under 2**32 microseconds."""
    clocks: Mapping[str, float] = field(default_factory=dict)
    """For times from the start of a capture, their ticks in a second, as their name states."""

    def impossible_durations(self, seconds: Floats) -> Bools:
        """Which are negative, wrapped around a 32-bit counter, or longer than ten years."""
        wrong = (seconds > _LONGEST) & np.isfinite(seconds)
        wrong |= _just_under(seconds, _MILLISECOND_WRAP, 3600)
        if self.wraps:
            wrong |= _just_under(seconds, _MICROSECOND_WRAP, 300)
        return wrong if self.signed else wrong | (seconds < 0)


def find_timing(roles: Roles, sample: Mapping[str, Conversion], profile: Profile) -> Timing:
    """Judge the columns of a sample. Why is added to the duration's reason."""
    numbers = {
        name: np.where(np.isinf(one.values), np.nan, one.values) for name, one in sample.items()
    }
    times = {
        name: epoch_seconds(numbers[name])
        for name in map(roles.holder, (Role.TIME, Role.END_TIME))
        if name and name in numbers
    }
    dated = frozenset(name for name, one in times.items() if _is_dated(one, sample[name]))
    units = {name: _named_unit(name) or 1 for name in times.keys() - dated}
    clocks = {name: round(1 / unit) for name, unit in units.items() if unit < 1}
    if not all(_counts_ticks(numbers[name], sample[name], profile) for name in clocks):
        clocks = {}  # a start and its end stay in one unit
    name = roles.holder(Role.DURATION)
    if not name:
        return Timing(dated=dated, clocks=clocks)
    durations = numbers.get(name, np.full(len(next(iter(numbers.values()), ())), np.nan))
    unit, reason = _unit(name, durations, _measured(roles, numbers, times, dated), profile)
    if name in sample and Spelling.TIME_SPAN in sample[name].spellings:
        roles.reasons[name] += "; its cells state their unit"
        return Timing(_stated_unit(name, profile) or _named_unit(name) or 1.0, dated, clocks=clocks)
    roles.reasons[name] += f"; in {unit_name(unit)} {reason}"
    seconds = durations * unit
    wraps = profile.wrapped_durations or _is_heaped(seconds)
    signed = (seconds < 0).sum() > max(1, 0.4 * len(seconds))
    return Timing(unit, dated, bool(signed), wraps, clocks)


def _counts_ticks(numbers: Floats, read: Conversion, profile: Profile) -> bool:
    """Whether times are still in their name's unit. What hettui writes is in seconds already."""
    is_written = read.found is not None and (read.found == TIME).any()
    is_whole = not np.nan_to_num(numbers % 1).any() and np.nan_to_num(numbers).any()
    return bool(is_whole and not is_written and not isinstance(profile, StoredProfile))


def _is_heaped(seconds: Floats) -> bool:
    """Whether most flows that last at all lie just under the counter's limit, and none over it."""
    wrapped = seconds[_just_under(seconds, _MICROSECOND_WRAP, 300)]
    is_most = len(wrapped) > (seconds > 0).sum() / 2
    return bool(is_most and len(np.unique(wrapped)) > 2 and not (seconds > _MICROSECOND_WRAP).any())


def _is_dated(seconds: Floats, read: Conversion) -> bool:
    """A clock that starts in 1970 gives true times if it runs, and most readings are its own."""
    is_written = read.found is not None and (read.found == TIME).any()
    is_unset = is_written and len(seconds) > 1 and not np.nan_to_num(seconds).any()
    modern = is_modern(np.unique(seconds[seconds > 0]))
    return bool(is_unset or modern.sum() > len(modern) / 2)


def _unit(
    name: str, durations: Floats, measured: Iterator[tuple[Floats, str]], profile: Profile
) -> tuple[float, str]:
    stated = _stated_unit(name, profile)
    if stated and not profile.is_built_in:
        return stated, "by the profile"
    for seconds, source in measured:
        usable = (seconds > 0) & (durations > 0)
        ratios = seconds[usable] / durations[usable]
        for unit in UNITS.values():
            if (np.abs(np.log2(ratios / unit)) < 1).sum() > _AGREEING * len(ratios):
                return unit, f"by {source}"
    lasting = durations[durations > 0]
    has_tenths = (lasting.round(1) % 1 > 0).sum() > len(lasting) / 2
    if has_tenths and _stated_unit(name, common()) == UNIT_WORDS["ns"]:
        return UNIT_WORDS["ms"], "as it has fractions"  # as Kibana shows and exports nanoseconds
    if named := _stated_unit(name, common()) or _named_unit(name):
        return named, "by its name"
    if stated and (lasting % 1 > 0).any() and lasting.max() < DAY:
        return 1.0, "as it has fractions"  # a port of the tool that writes seconds
    if stated:
        return stated, "by the profile"
    # Wrapped counters are left out, and a tenth of flows do not last a week.
    lasting = lasting[~_just_under(lasting, _MILLISECOND_WRAP, 3600)]
    long = np.quantile(lasting, 0.9, method="lower") if len(lasting) else 0
    if long > 7 * DAY and not (lasting % 1).any():
        return (1e-6 if long < 1e9 else 1e-9), "as a guess from its size"
    return 1.0, "by default"


def _stated_unit(name: str, profile: Profile) -> float | None:
    return next((unit for one, unit in profile.seconds.items() if key(one) == key(name)), None)


def _named_unit(name: str) -> float | None:
    return next((UNIT_WORDS[word] for word in words(name) if word in UNIT_WORDS), None)


def _measured(
    roles: Roles, numbers: Mapping[str, Floats], times: Mapping[str, Floats], dated: frozenset[str]
) -> Iterator[tuple[Floats, str]]:
    """Each flow's seconds as other columns give them, and which columns those are."""
    if len(dated) == 2:
        start, end = times.values()
        steps = [step for step in (60, 1) if not (np.append(start, end) % step > 0).any()]
        span = end - start
        span[span < 2 * max([*steps, 0.001])] = np.nan  # rounding would be most of it
        span[~(is_modern(start) & is_modern(end))] = np.nan
        yield span, "the end time"
    for name in (name for name in numbers if roles.of[name] is None):
        said = set(words(name))
        by_side = BYTES if "bytes" in said else PACKETS if "packets" in said else None
        if by_side and said <= _RATE_WORDS and said & {"per", "s"}:
            side = side_of(words(name))
            counts = [numbers.get(roles.holder(role) or "") for role in by_side.values()]
            total, sent, received = counts
            if total is None and sent is not None and received is not None:
                total = sent + received
            count = {"": total, "source": sent, "destination": received}[side]
            if count is not None:
                rates = np.where(numbers[name] > 0, numbers[name], np.nan)
                yield count / rates, name
                if by_side is BYTES:
                    yield count / rates * 8, name  # bps may be bits


def _just_under(seconds: Floats, limit: float, margin: float) -> Bools:
    return (seconds > limit - margin) & (seconds <= limit)
