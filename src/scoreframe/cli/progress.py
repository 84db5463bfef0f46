"""A spinner on standard error, if that is a terminal and the work takes a while."""

import atexit
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

_QUIET_SECONDS = 1.0
_activity = TextColumn("", markup=False)


def report_progress(activity: str) -> None:
    """Says what the command is doing now."""
    _activity.text_format = activity.replace("{", "{{").replace("}", "}}")


@contextmanager
def shown() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    report_progress("Computing")
    columns = (SpinnerColumn(), _activity, TimeElapsedColumn())
    progress = Progress(*columns, console=Console(stderr=True), transient=True)
    progress.add_task("", total=None)
    delay = threading.Timer(_QUIET_SECONDS, progress.start)
    delay.daemon = True
    atexit.register(progress.stop)  # gives the cursor back even if a signal cuts the work off
    delay.start()
    try:
        yield
    finally:
        delay.cancel()
        delay.join()
        progress.stop()
