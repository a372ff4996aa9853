"""A flood: repeats at a rate far above the conversation's or the service's own.

The statistic is the peak, the most connections in a minute, over the usual rate. It must reach
`LEAST_RATIO`, with a peak of `LEAST_PEAK`. The usual rate is the conversation's peak in the
baseline, or else the lower of its mean over the log and the median peak of the service's
conversations. Most connections must have failed or be like the one before, which rules out a busy
resolver or browser. A conversation that is answered and keeps its rate all through is polling.

Sources that each send little are summed by target and minute, against the target's mean. Those
that fail are one crowd, which need not be sudden at `HEAVY_PEAK`. Another is those outside that
repeat one exchange, carry nothing, or get no answer from a routine service. Answers that nobody
asked for, as in a reflection, are summed by the port that they come from.
"""

import numpy as np

from hettui.core.arrays import Bools, Floats, Ints
from hettui.engine.detect.behaviours.base import (
    NOTHING,
    Behaviour,
    Findings,
    Severity,
    distinct,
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
_LEAST_PEAK_IN_A_CROWD = 10
_REPEATS = 0.6
_STEADY = 0.75


def find(network: Network) -> Findings:
    """The floods' conversations. All that flood one service of one host are one story."""
    if not network.schema.times:
        return NOTHING
    rows = np.flatnonzero(~network.marked(Mark.NO_HOST))
    is_reflected = (network.marked(Mark.REPLY) & network.inbound)[rows]
    service = np.where(is_reflected, network["source_port"][rows], network.services(rows))
    story = joined(network["destination"][rows], service)
    crowd = _crowd_peaks(network, rows, story)
    peak = np.maximum(_own_peaks(network, rows), crowd)
    is_noise = network.inbound[rows] & (crowd == 0)
    severity = np.where(peak >= HEAVY_PEAK, Severity.HIGH, Severity.MEDIUM) - is_noise
    return Findings(rows, story, doublings(peak, LEAST_PEAK), severity).where(peak > 0)


def _own_peaks(network: Network, rows: Ints) -> Floats:
    """The peak of each that floods by itself, and 0 for the others."""
    peak = network["peak"][rows].astype(float)
    # With no sizes, a page's many requests cannot be told from repeats.
    is_plain = network.ordinary & (network.failing | ~network.sizeless)
    least = np.where(is_plain[rows], LEAST_PEAK, _LEAST_ROUTINE_PEAK)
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
    """The target's connections in that minute, for each that is part of a crowd."""
    peaks = np.zeros(len(rows))
    is_repeating = (network["peak"] >= _LEAST_PEAK_IN_A_CROWD) & (network["alike"] >= _REPEATS)
    is_repeating &= network["received"] > 0  # a page's requests are alike, but not its answers
    is_repeating = (is_repeating | network.sizeless) & network.inbound
    is_failing = network.failing & network.ordinary
    is_unasked = network.failing & network.inbound & network.marked(Mark.UDP)
    members = np.flatnonzero((is_failing | is_unasked | is_repeating)[rows])
    chosen = rows[members]
    # Apart, so that a server's steady clients do not hide those that fail.
    crowd = joined(story[members], is_failing[chosen].astype(np.int64))
    minute = crowd + network["peak_minute"][chosen].astype(np.int64)
    minutes = Groups(minute)
    rate = minutes.total(network["peak"][chosen])
    mean = Groups(crowd).total(network["flows"][chosen]) / network.minutes
    is_sudden = (rate >= LEAST_RATIO * mean) | ((rate >= HEAVY_PEAK) & is_failing[chosen])
    least = np.where(is_failing[chosen], LEAST_PEAK, _LEAST_ROUTINE_PEAK)
    is_crowd = (minutes.size() >= _LEAST_CROWD) & (rate >= least)
    flooded = np.unique(minute[is_crowd & is_sudden])
    # A flood does not begin or end on the minute.
    peaks[members] = rate * np.isin(minute, [flooded - 1, flooded, flooded + 1])
    return peaks


def _are_repeats(network: Network, rows: Ints, sent: Floats) -> Bools:
    usual = network["usual_sent"][rows]
    is_usual: Bools = np.abs(sent - usual) <= ALIKE * (sent + usual)
    return is_usual | network.failing[rows]


def describe(network: Network, rows: Ints) -> str:
    """As in "sent 14,260 flows to 192.0.2.7:80 in 30 s, up to 14,260 a minute"."""
    minutes = Groups(network["peak_minute"][rows].astype(np.int64))
    peak = minutes.total(network["peak"][rows]).max()
    target = network.target_name(rows[0])
    if distinct(network.services(rows)) > 1:
        first = network.table[rows[0]]
        target = f"{network.names.of(first['destination'])} from port {first['source_port']}"
    flows = f"{network['flows'][rows].sum():,} flows to {target}"
    return f"sent {flows}{span_text(network, rows)}, up to {peak:,.0f} a minute"


FLOOD = Behaviour(
    "flood", find, describe, loudness=Loudness.BURST, most_inbound=10, picks=_are_repeats
)
