"""Makes Ctrl-C and SIGTERM end a command quietly, through its clean-up, wherever they land."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interruptible() -> Iterator[None]:
    """Python discards an interrupt that lands in a callback from C, and the compiler makes many of those.

    The compiler then either carries on, and is interrupted again, or fails with an error of its own.
    """
    interrupted = False

    def interrupt(_number: int, _frame: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def on_discarded(discarded: sys.UnraisableHookArgs) -> None:
        if discarded.exc_type is KeyboardInterrupt:
            again = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
            again.daemon = True
            again.start()
        elif not interrupted:
            sys.__unraisablehook__(discarded)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    sys.unraisablehook = on_discarded
    try:
        yield
    except Exception:
        if not interrupted:
            raise
        sys.exit("\nAborted!")
    finally:
        if interrupted:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
