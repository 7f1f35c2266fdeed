"""Which signals ask a node to stop."""

import signal

import pytest

from camplan_ros.ros.command import catch_stop_signals

SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


@pytest.fixture(autouse=True)
def _restored_handlers():
    handlers = {number: signal.getsignal(number) for number in SIGNALS}
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("number", SIGNALS)
def test_each_asks_for_a_stop(number):
    signal.signal(number, lambda *_: None)
    should_stop = catch_stop_signals()
    assert not should_stop()
    signal.raise_signal(number)
    assert should_stop()


def test_a_hang_up_under_nohup_does_not():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    should_stop = catch_stop_signals()
    signal.raise_signal(signal.SIGHUP)
    assert not should_stop()
