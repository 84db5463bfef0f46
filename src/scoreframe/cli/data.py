"""From the argument DATA, and the flags on how to read it, to what the table functions take."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scoreframe.cli import database, progress
from scoreframe.cli.options import Data
from scoreframe.display import saving
from scoreframe.errors import InputError
from scoreframe.sources import finding, remote
from scoreframe.sources.files import Files
from scoreframe.sources.header import Dialect

_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/fd/")  # as in `<(command)`


@contextmanager
def reading(data: Data, output: Path | None) -> Iterator[Any]:
    """The data, with progress shown while it is worked on. `output` must not be the input."""
    location = data.location
    if output is not None:
        saving.require_writable(output, location.removeprefix("duckdb://"))
        if location == "-" and output.exists() and os.path.samestat(os.fstat(0), output.stat()):
            raise InputError(f"{str(output)!r} is the input, and would be overwritten")
    files = Files([location], Dialect(_separator(data.separator), data.quoting), data.missing or ())
    with ExitStack() as stack:
        stack.enter_context(progress.shown())
        if _is_database(data):
            if files != Files([location]):
                raise InputError("--separator, --quoting and --missing are for files; use --query")
            yield stack.enter_context(database.opened(location, data.table, data.query))
        elif location == "-" or location.startswith(_DESCRIPTORS) or Path(location).is_fifo():
            yield replace(files, paths=[stack.enter_context(_copied(location))])
        else:
            yield files


def _is_database(data: Data) -> bool:
    is_server = database.is_url(data.location) and not remote.is_url(data.location)
    is_file = (
        data.location.endswith((".duckdb", ".ddb", ".db")) and not Path(data.location).is_dir()
    )
    return is_server or is_file or data.table is not None or data.query is not None


def _separator(written: str | None) -> str | None:
    if written in ("tab", "\\t"):
        return "\t"
    if written is not None and (len(written) != 1 or written in '"\\\r\n'):
        raise InputError(f"--separator is {written!r}, but must be one character, or tab")
    return written


@contextmanager
def _copied(location: str) -> Iterator[str]:
    """A pipe as a file, which can be read again. It is CSV unless its name says otherwise."""
    name = Path(location).name if finding.format_of(location) else "input.csv"
    with TemporaryDirectory(prefix="scoreframe-") as folder, ExitStack() as stack:
        pipe = (
            sys.stdin.buffer if location == "-" else stack.enter_context(Path(location).open("rb"))
        )
        with Path(folder, name).open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        try:
            yield copy.name
        except InputError as error:
            title = "standard input" if location == "-" else repr(location)
            raise InputError(str(error).replace(repr(copy.name), title)) from None
