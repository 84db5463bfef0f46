"""From the argument DATA to what the table functions take."""

import atexit
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from scoreframe.cli import database
from scoreframe.display import saving
from scoreframe.errors import InputError

_QUIET_SECONDS = 1.0


@contextmanager
def opened(
    location: str, table: str | None, query: str | None, output: Path | None
) -> Iterator[Any]:
    """The data, with progress shown while it is worked on. `output` must not be the input."""
    if output is not None:
        saving.require_writable(output, location.removeprefix("duckdb://"))
        if location == "-" and output.exists() and os.path.samestat(os.fstat(0), output.stat()):
            raise InputError(f"{str(output)!r} is the input, and would be overwritten")
    in_database = location.endswith((".duckdb", ".ddb", ".db")) or database.is_url(location)
    with ExitStack() as stack:
        stack.enter_context(_progress())
        if in_database or table is not None or query is not None:
            yield stack.enter_context(database.opened(location, table, query))
        else:
            yield stack.enter_context(_standard_input()) if location == "-" else location


@contextmanager
def _standard_input() -> Iterator[Path]:
    """As a file, since CSV is read once for its types and again for its values."""
    with TemporaryDirectory(prefix="scoreframe-") as folder:
        copy = Path(folder, "stdin.csv")
        with copy.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        yield copy


@contextmanager
def _progress() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    columns = (SpinnerColumn(), TextColumn("Computing"), TimeElapsedColumn())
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
