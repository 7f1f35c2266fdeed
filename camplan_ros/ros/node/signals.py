"""The signals on which a node stops its vehicle, and then ends."""

from __future__ import annotations

import signal
from collections.abc import Callable


def catch_stop_signals() -> Callable[[], bool]:
    """Returns a test of whether one has come. A SIGHUP that is ignored, as under nohup, stays so."""
    received: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda caught, _frame: received.append(caught))
    return lambda: bool(received)
