"""Ctrl-C and SIGTERM end the command promptly, and leave no temporary file behind."""

import atexit
import os
import signal
import socket
import threading
import time
from types import FrameType

_SECONDS_TO_UNWIND = 1.0


def end_on_signals() -> list[int]:
    """Returns a list that gains the exit status once a signal has come."""
    statuses: list[int] = []

    def interrupt(number: int, _frame: FrameType | None) -> None:
        statuses.append(128 + number)
        if len(statuses) == 1:  # a second one must not cut the cleaning up short
            raise KeyboardInterrupt

    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.detach())
    threading.Thread(target=_end_if_stuck, args=[alarm], daemon=True).start()
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return statuses


def _end_if_stuck(alarm: socket.socket) -> None:
    """Python's handlers wait for the main thread, which a read or a query may hold for good."""
    [number] = alarm.recv(1)
    time.sleep(_SECONDS_TO_UNWIND)
    atexit._run_exitfuncs()  # they remove every `TemporaryDirectory`
    os._exit(128 + number)
