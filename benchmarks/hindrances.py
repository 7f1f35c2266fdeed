"""Two ways to leave some processes short of time. Neither needs any privilege."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import psutil
from live import python

from camplan_ros.ros.command import catch_stop_signals

_HALF_PERIOD = 0.01  # seconds


@contextmanager
def half_a_core(processes: list[psutil.Process]) -> Iterator[None]:
    """All share the last core, and are stopped half of the time."""
    for thread in (thread for process in processes for thread in process.threads()):
        os.sched_setaffinity(thread.id, {max(os.sched_getaffinity(0))})
    with python(__file__, *(str(process.pid) for process in processes)):
        yield


@contextmanager
def busy_cores(_processes: list[psutil.Process]) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(2 * len(os.sched_getaffinity(0))):
            stack.enter_context(python("-c", "while True: pass"))
        yield


def _stop_and_go(pids: list[int]) -> None:
    should_stop = catch_stop_signals()
    while not should_stop():
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for pid in pids:
                os.kill(pid, number)
            time.sleep(_HALF_PERIOD)


if __name__ == "__main__":
    _stop_and_go([int(pid) for pid in sys.argv[1:]])
