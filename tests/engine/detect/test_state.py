"""A saved state whose arrays disagree is refused."""

import pytest

import hettui
from hettui.core import archive
from hettui.engine.detect.baseline import Baseline
from hettui.engine.detect.monitor import Monitor
from hettui.engine.detect.settings import AlertSettings
from hettui.engine.detect.state import restored, stored
from tests.engine.detect import traffic as t

DAMAGE = {
    "conversations": lambda table: table[[0, *range(len(table))]],
    "details": lambda table: table[1:],
    "sample/kinds": lambda kinds: kinds[1:],
    "sample/bins": lambda bins: bins + 1000,
    "margin/counts": lambda counts: counts[1:],
}


@pytest.mark.parametrize("name", DAMAGE)
def test_arrays_that_disagree_are_refused(tmp_path, name):
    monitor = Monitor.started(AlertSettings(), Baseline())
    monitor.feed(t.loaded(t.office(300), t.flows_of(1, 9, 1, src_bytes=9e9, proto="gre")), 0)
    document, arrays = stored(monitor)

    def opened(arrays):
        archive.write(tmp_path / "state", "watch", {"monitor": document}, arrays)
        with archive.opened(tmp_path / "state", "watch", "Start again") as saved:
            return restored(saved, AlertSettings(), Baseline())

    assert opened(arrays).detector.connections == 301
    with pytest.raises(hettui.InputError, match="damaged"):
        opened({**arrays, name: DAMAGE[name](arrays[name])})
