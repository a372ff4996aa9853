"""The portable columns: each one's name, the facts that it needs, and its formula."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from hettui.core.arrays import Floats
from hettui.core.errors import SettingError
from hettui.engine.features.connections.outcomes import (
    ENDING_UNKNOWN,
    FLAGS_UNKNOWN,
    HALF_OPEN,
    REJECTED,
    REPLY_UNKNOWN,
    SYN_ERROR,
    UNANSWERED,
    UNUSUAL,
)
from hettui.engine.features.portable.basics import Basics
from hettui.engine.features.portable.settings import Windows
from hettui.flows.columns import Role

ReadCount = Callable[[str, int], Floats]
"""A block's counts, by counter and outcome."""
Formula = Callable[[Basics, ReadCount], NDArray[Any]]

TIMED = "_{0.traffic_seconds:g}s"
RECENT = "_last{0.recent_flows}"


@dataclass(frozen=True)
class Portable:
    """One portable column."""

    stem: str
    window: str
    """Ends the name, so that a model never takes one window's column for another's."""
    needs: tuple[str, ...]
    formula: Formula
    role: Role | None = None
    categorical: bool = False
    in_kdd: str = ""
    """The column in which KDD, which has no endpoints, publishes it over 2 seconds."""

    def name(self, windows: Windows) -> str:
        """The column's name over these windows."""
        return self.stem + self.window.format(windows)


def windows_named(names: Iterable[str]) -> Windows:
    """The windows that these columns' names end in, and otherwise the usual ones."""
    windows = Windows()
    for name in names:
        with suppress(ValueError, SettingError):  # then the name is no portable one
            if timed := re.search(r"_([\d.e+]+)s$", name):
                windows = replace(windows, traffic_seconds=float(timed[1]))
            if recent := re.search(r"_last(\d+)$", name):
                windows = replace(windows, recent_flows=int(recent[1]))
    return windows


def _size(role: Role) -> Portable:
    return Portable(role.value, "", (role.value,), lambda block, _: block.size(role), role)


def _own(stem: str, need: str, formula: Callable[[Basics], NDArray[Any]]) -> Portable:
    return Portable(stem, "", (need,), lambda block, _: formula(block))


def _yes_or_no(stem: str, need: str, formula: Formula) -> Portable:
    return Portable(stem, "", (need,), formula, categorical=True)


def _traffic(stem: str, formula: Formula, in_kdd: str, *needs: str) -> Portable:
    return Portable(stem, TIMED, ("endpoints", *needs), formula, in_kdd=in_kdd)


def _behaviour(stem: str, formula: Formula, *needs: str) -> Portable:
    return Portable(stem, RECENT, ("endpoints", *needs), formula)


def _count(counter: str, outcome: int = 0) -> Formula:
    return lambda _, count: count(counter, outcome)


def _rate(counter: str, outcome: int) -> Formula:
    return lambda _, count: count(counter, outcome) / count(counter, 0)


def _share(part: str, whole: str) -> Formula:
    return lambda _, count: count(part, 0) / count(whole, 0)


def _balance(counter: str) -> Formula:
    """The connections that were not rejected, less those that were."""
    return lambda _, count: count(counter, 0) - 2 * count(counter, REJECTED)


_ENDINGS = "endings"
_REPLIES = "replies"
_SERVICES = "services"

CATALOGUE = (
    Portable("duration", "", ("duration",), lambda block, _: block.duration(), Role.DURATION),
    _size(Role.SOURCE_BYTES),
    _size(Role.DESTINATION_BYTES),
    _size(Role.SOURCE_PACKETS),
    _size(Role.DESTINATION_PACKETS),
    _own("mean_payload", "sizes", Basics.mean_payload),
    _own("out_of_sequence", "resent", Basics.resent),
    _yes_or_no("unusual_flags", "flags", lambda block, _: block.ended(UNUSUAL, FLAGS_UNKNOWN)),
    _yes_or_no("is_tcp", "protocols", lambda block, _: block.is_tcp()),
    _yes_or_no("is_unanswered", _REPLIES, lambda block, _: block.ended(UNANSWERED, REPLY_UNKNOWN)),
    _yes_or_no("is_rejected", _ENDINGS, lambda block, _: block.ended(REJECTED, ENDING_UNKNOWN)),
    _traffic("host_flows", _count("host"), "count"),
    _traffic("service_flows", _count("service"), "srv_count", _SERVICES),
    _traffic("same_service_rate", _share("host and service", "host"), "same_srv_rate", _SERVICES),
    _traffic("syn_error_rate", _rate("host", SYN_ERROR), "serror_rate", _ENDINGS),
    _traffic("reject_rate", _rate("host", REJECTED), "rerror_rate", _ENDINGS),
    _traffic(
        "service_syn_error_rate",
        _rate("service", SYN_ERROR),
        "srv_serror_rate",
        _SERVICES,
        _ENDINGS,
    ),
    _traffic(
        "service_reject_rate", _rate("service", REJECTED), "srv_rerror_rate", _SERVICES, _ENDINGS
    ),
    _behaviour("client_flows", _count("recent client")),
    _behaviour("client_half_open_rate", _rate("recent client", HALF_OPEN), "closings"),
    _behaviour("client_host_rate", _share("recent client and host", "recent client")),
    _behaviour("host_unanswered_rate", _rate("recent host", UNANSWERED), _REPLIES),
    _behaviour("host_balance", _balance("recent host"), _ENDINGS),
    _behaviour("service_balance", _balance("recent service"), _SERVICES, _ENDINGS),
    _behaviour("host_unanswered", _count("recent host", UNANSWERED), _REPLIES),
    _behaviour("service_unanswered", _count("recent service", UNANSWERED), _SERVICES, _REPLIES),
)
