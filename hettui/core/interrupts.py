"""Ctrl-C, SIGTERM and SIGHUP: all three unwind the program, so that it can clean up."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise `KeyboardInterrupt` on SIGTERM or SIGHUP too, then exit with 128 plus the signal."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        # `timeout` and a closing terminal signal twice, which must not cut the clean-up short.
        if not received:
            received.append(number)
            raise KeyboardInterrupt

    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` ignores SIGHUP
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield
        except KeyboardInterrupt:
            raise SystemExit(128 + signal.SIGINT) from None
        finally:
            if received:
                raise SystemExit(128 + received[0])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off the stop signals until the block ends. For short steps that must not be half done."""
    received: list[int] = []
    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                for number in STOP_SIGNALS:
                    before = signal.signal(number, lambda number, _: received.append(number))
                    stack.callback(signal.signal, number, before)
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
