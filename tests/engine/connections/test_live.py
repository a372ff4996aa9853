import numpy as np
import pytest

import hettui
from hettui.engine.features.connections import live
from hettui.engine.features.connections.live import Joiner
from hettui.engine.features.connections.table import connections_of
from tests.engine.connections.described import described
from tests.engine.connections.logs import SENSORS, Connection, argus, random_connections, truth
from tests.engine.portable.logs import random_log


def followed(log, size, restarts=False, flushes=False):
    """All that is released as the log is read `size` rows at a time."""
    joiner = Joiner()
    released = []
    for start in range(0, len(log), size):
        released += joiner.push(hettui.load(log[start : start + size], order="file"), start)
        released += joiner.flush() if flushes else []
        joiner = Joiner.restored(joiner.saved()) if restarts else joiner
    return released + joiner.flush()


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize(
    ("size", "restarts", "flushes"), [(1000, False, False), (11, True, False), (11, False, True)]
)
def test_each_connection_is_new_once_and_ends_with_its_totals(sensor, size, restarts, flushes):
    connections = random_connections(size, 60, ports=3)
    log = SENSORS[sensor](connections)
    released = followed(log, size, restarts, flushes)
    latest = {line[:5]: line for some in released for line in described(some.flows)}
    # A reply that is flushed alone is turned round only when its other half comes.
    assert set(latest.values()) >= set(truth(connections))
    assert flushes or len(latest) == len(connections)
    assert sum(some.is_new.sum() for some in released) == len(connections)
    assert sorted(np.concatenate([some.rows for some in released])) == [*range(1, len(log) + 1)]
    for some in released:
        ports = np.array([line[2] for line in described(some.flows)])[some.of_rows]
        rows = log.iloc[some.rows - 1].select_dtypes("number").to_numpy()
        assert (rows == ports[:, None]).any(axis=1).all()


def test_a_session_that_never_ends_is_released_as_it_goes_and_takes_no_more_room():
    session = Connection("10.0.0.1", 50_000, "10.0.0.2", 22, "tcp", "answered", 1.7e9, 200)
    log = argus([session])
    joiner = Joiner()
    room = []
    is_new = []
    for start in range(0, 200, 20):
        released = joiner.push(hettui.load(log[start : start + 20]), start)
        is_new += [some.is_new.tolist() for some in released]
        room.append(len(joiner.saved()))
    assert is_new == [[True], *[[False]] * 9]
    assert len(set(room)) == 1
    assert described(released[0].flows) == truth([session])


def test_a_flood_within_one_second_is_not_held(monkeypatch):
    monkeypatch.setattr(live, "MOST_ROWS", 50)
    probes = [
        Connection("10.0.0.1", 50_000, "10.0.0.2", port, "tcp", "rejected", 1.7e9, 1)
        for port in range(1, 601)
    ]
    log = argus(probes)
    joiner = Joiner()
    room = []
    for start in range(0, 600, 100):
        released = joiner.push(hettui.load(log[start : start + 100]), start)
        room.append(len(joiner.saved()))
    assert len(released[0].flows) == 100
    assert len(set(room)) == 1


def test_rows_that_are_connections_do_not_wait():
    flows = hettui.load(random_log(0, 20))
    (released,) = Joiner().push(flows, 100)
    assert released.flows is flows
    assert released.rows.tolist() == (flows.input_rows() + 100).tolist()


def test_new_columns_release_the_rows_that_had_the_old_ones():
    connections = random_connections(0, 3)
    joiner = Joiner()
    released = joiner.push(hettui.load(SENSORS["argus"](connections)))
    released += joiner.push(hettui.load(random_log(0, 20)))
    assert sum(some.is_new.sum() for some in released) == 23


def test_released_connections_have_the_features_of_a_whole_files():
    log = SENSORS["netflow"](random_connections(0, 1))[:2].assign(tos=8, ttl=64, path="north")
    flows = hettui.load(log, exclude=["ttl"])
    joiner = Joiner()
    joiner.push(flows)
    (released,) = Joiner.restored(joiner.saved()).flush()
    assert released.flows.behaviour == connections_of(flows).flows.behaviour
    assert set(released.flows.frame(columns=["path"])["path"]) == {"north"}


def test_a_damaged_state_is_refused():
    with pytest.raises(ValueError, match="metadata bytes"):
        Joiner.restored(np.arange(50, dtype=np.uint8))
