"""The score with no baseline, written plainly over dictionaries that never forget."""

import math
from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np

LOGIN_PORTS = (21, 22, 23, 3389, 5900)
# The parameters as the manual states them, so that a change to the product's own is noticed.
R = SimpleNamespace(
    weights=(1, 1, 1, 0.75, 0.8, 0.6, 0.6),
    repeat_flows=20_000,
    usual_repeats=300,
    most_repeat=2.5,
    memory=0.97,
    new_kind=2,
    host_memory=0.98,
    trust=0.35,
    wear=0.2,
    habit=100,
    warm_up=500,
    spike_from=3,
    place_from=3.5,
    usual_open_ports=25,
    usual_closed_ports=4,
    usual_hosts=8,
    usual_sources=20,
)
COLUMNS = ["dst_port", "proto", "src_bytes", "dst_bytes", "src_packets", "dst_packets"]


def scores(table):
    shapes, neighbours, rares, odds = [], [], [], []
    events, values, found = defaultdict(list), defaultdict(list), []
    for row, flow in enumerate(table.itertuples()):
        shape = tuple(_token(getattr(flow, name)) for name in COLUMNS)
        silent = flow.dst_packets <= (flow.proto == "tcp")
        talk = flow.src_ip, flow.dst_ip, (flow.proto, flow.dst_port)
        recent, habit = _count(events[shape], row, R.repeat_flows)
        excess = (R.usual_repeats + recent - 1) / (R.usual_repeats + (habit - 1) / R.habit)
        repeat = min(math.log2(max(excess, 1)), R.most_repeat)
        burst = _burst(events, flow, talk, silent)
        varied = sum(any(one[at] for one in shapes) for at in range(len(COLUMNS)))
        rare, odd = _surprise(shape, shapes), _surprise(shape, neighbours[-100:])
        point = _deviations(rare, rares, varied)
        worn = 1 + R.wear * math.log2(habit) * (point > 0)
        spike = point * min(row / R.warm_up, 1) / worn
        point = min(point, R.trust * math.log2(1 + row)) / worn
        place = _deviations(odd, odds, varied) - max(point, spike, 0) - R.place_from
        band = flow.dst_port if flow.dst_port < 1024 else _token(flow.dst_port)
        failed = silent and flow.proto == "tcp"
        terms = [
            _average(values[flow.proto, band, silent], point, R.memory, R.new_kind),
            max(spike - R.spike_from, 0),
            _average(values[flow.src_ip], point, R.host_memory),
            max(place, 0) * (len(neighbours) >= 100),
            burst,
            repeat,
            _average(values[talk], failed, R.memory) if failed or values[talk] else 0,
        ]
        found.append(np.dot(terms, R.weights))
        if shape not in shapes:
            shapes.append(shape)
            rares.append(rare)
        if max(burst, repeat) < 1:
            neighbours.append(shape)
            odds.append(odd)
    return found


def _token(cell):
    return cell if isinstance(cell, str) or not cell else (cell > 0, math.frexp(cell)[1])


def _surprise(shape, others):
    counts = Counter((at, token) for other in others for at, token in enumerate(other))
    return sum(math.log2((len(others) + 0.5) / (counts[cell] + 0.5)) for cell in enumerate(shape))


def _deviations(value, past, columns):
    if not past:
        return 0
    variance = (len(past) * np.var(past) + 2 * max(columns, 1)) / (len(past) + 2)
    return min((value - np.mean(past)) / math.sqrt(variance), 8)


def _average(past, value, memory, first=0):
    past.append(value)
    weights = memory ** np.arange(len(past))[::-1]
    return (weights @ past + first) / (weights.sum() + 1)


def _count(times, now, fade):
    times.append(now)
    return [np.exp((np.array(times) - now) / span).sum() for span in (fade, fade * R.habit)]


def _burst(events, flow, talk, silent):
    source, destination, service = talk
    usual = 1.5 if flow.dst_port in LOGIN_PORTS else 40 if flow.proto == "udp" else 10
    counts = [(usual, *_count(events[talk, silent], flow.time, 60))]
    if counts[0][1] < 1.5:
        ports = R.usual_closed_ports if silent else R.usual_open_ports
        spreads = [(ports, (source, destination, silent))]
        if silent:
            spreads += [
                (R.usual_hosts, (source, service)),
                (R.usual_sources, (service, destination)),
            ]
        counts += [(allowed, *_count(events[key], flow.time, 60)) for allowed, key in spreads]
    return math.log2(
        max(1, *((a + now - 1) / (a + (slow - 1) / R.habit) for a, now, slow in counts))
    )
