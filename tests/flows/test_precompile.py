from threading import Event
from unittest.mock import MagicMock

from hettui.api import precompile


def test_compiling_ahead_is_done_once_for_an_install():
    assert precompile.compile_ahead().wait() == 0
    assert precompile.compile_ahead() is None


def test_a_child_helps_only_a_block_that_compiles_and_ends_with_it(monkeypatch):
    child, started, compiling = MagicMock(), Event(), Event()
    monkeypatch.setattr(precompile, "_child", lambda: started.set() or child)
    monkeypatch.setattr(precompile, "compiling", compiling)
    with precompile.compiling_beside():
        assert not started.wait(0.1)
        compiling.set()
        assert started.wait(60)
    child.__enter__.return_value.terminate.assert_called_once()
