"""A flood: repeats at a rate far above the conversation's or the service's own.

The statistic is the peak, the most connections in a minute, over the usual rate. It must reach
`LEAST_RATIO`, with a peak of `LEAST_PEAK`. The usual rate is the conversation's peak in the
baseline, or else the lower of its mean over the log and the median peak of the service's
conversations. Most connections must have failed or be like the one before, which rules out a busy
resolver or browser. A conversation that is answered and keeps its rate all through is polling.

Sources that each send little are summed by target and minute, against the target's mean.
"""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.behaviours.base import (
    NOTHING,
    Behaviour,
    Findings,
    Severity,
    doublings,
    span_text,
)
from hettui.engine.detect.conversations import ALIKE
from hettui.engine.detect.facts import Mark
from hettui.engine.detect.hashing import joined
from hettui.engine.detect.mutes import Loudness
from hettui.engine.detect.network import Groups, Network

LEAST_PEAK = 60
LEAST_RATIO = 5.0
HEAVY_PEAK = 1000
_LEAST_ICMP_PEAK = 3000  # traceroute in a loop sends hundreds a minute
_LEAST_ROUTINE_PEAK = 600  # one web page can look up a hundred names
_LEAST_CROWD = 50
_REPEATS = 0.6
_STEADY = 0.75


def find(network: Network) -> Findings:
    """The floods' conversations. All that flood one service of one host are one story."""
    if not network.schema.times:
        return NOTHING
    rows = np.flatnonzero(~network.marked(Mark.NO_HOST))
    story = joined(network["destination"][rows], network.services(rows))
    crowd = _crowd_peaks(network, rows, story)
    peak = np.maximum(_own_peaks(network, rows), crowd)
    is_noise = network.inbound[rows] & (crowd == 0)
    severity = np.where(peak >= HEAVY_PEAK, Severity.HIGH, Severity.MEDIUM) - is_noise
    return Findings(rows, story, doublings(peak, LEAST_PEAK), severity).where(peak > 0)


def _own_peaks(network: Network, rows: Ints) -> Floats:
    """The peak of each that floods by itself, and 0 for the others."""
    peak = network["peak"][rows].astype(float)
    least = np.where(network.ordinary[rows], LEAST_PEAK, _LEAST_ROUTINE_PEAK)
    is_fast = peak >= np.where(network.marked(Mark.ICMP)[rows], _LEAST_ICMP_PEAK, least)
    if not is_fast.any():
        return np.zeros(len(rows))
    mean = network["flows"][rows] / network.minutes
    services = network.services(rows)
    peers = np.isin(services, services[is_fast])
    usual = mean.copy()
    usual[peers] = np.minimum(mean[peers], Groups(services[peers]).median(peak[peers]))
    is_failing = network.failing[rows] & network.ordinary[rows]
    is_polling = (mean >= _STEADY * peak) & ~is_failing
    usual[is_failing & (peak >= HEAVY_PEAK)] = 0
    if network.known:
        known = network.known.peaks_of(network.table[rows[is_fast]])
        usual[is_fast] = np.maximum(usual[is_fast], known / 2)
    repeats = is_failing | (network["alike"][rows] >= _REPEATS)
    return np.where(is_fast & repeats & ~is_polling & (peak >= LEAST_RATIO * usual), peak, 0.0)


def _crowd_peaks(network: Network, rows: Ints, story: Ints) -> Floats:
    """The target's connections in that minute, for each that is part of a failing crowd."""
    peaks = np.zeros(len(rows))
    failing = np.flatnonzero(network.failing[rows] & network.ordinary[rows])
    chosen = rows[failing]
    minutes = Groups(joined(story[failing], network["peak_minute"][chosen].astype(np.int64)))
    rate = minutes.total(network["peak"][chosen])
    mean = Groups(story[failing]).total(network["flows"][chosen]) / network.minutes
    is_sudden = (rate >= LEAST_RATIO * mean) | (rate >= HEAVY_PEAK)
    is_crowd = (minutes.size() >= _LEAST_CROWD) & (rate >= LEAST_PEAK)
    peaks[failing] = np.where(is_crowd & is_sudden, rate, 0)
    return peaks


def _are_repeats(network: Network, rows: Ints, sent: Floats) -> Bools:
    usual = network["usual_sent"][rows]
    is_usual: Bools = np.abs(sent - usual) <= ALIKE * (sent + usual)
    return is_usual | network.failing[rows]


def describe(network: Network, rows: Ints) -> str:
    """As in "sent 14,260 flows to 192.0.2.7:80 in 30 s, up to 14,260 a minute"."""
    minutes = Groups(network["peak_minute"][rows].astype(np.int64))
    peak = minutes.total(network["peak"][rows]).max()
    flows = f"{network['flows'][rows].sum():,} flows to {network.target_name(rows[0])}"
    return f"sent {flows}{span_text(network, rows)}, up to {peak:,.0f} a minute"


FLOOD = Behaviour(
    "flood", find, describe, loudness=Loudness.BURST, most_inbound=10, picks=_are_repeats
)
