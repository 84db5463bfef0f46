"""Turns at a folder of summaries. The system drops a lock when its process dies."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from scoreframe.sources import as_files
from scoreframe.sources.finding import expanded


def reading(data: Any) -> AbstractContextManager[None]:
    """A reader opens a file more than once, and must find the same one."""
    files = as_files(data)
    if files and len(files.paths) == 1 and os.path.isdir(folder := expanded(files.paths[0])):  # noqa: PTH112
        return _locked(Path(folder), is_shared=True)
    return nullcontext()


def writing(folder: Path) -> AbstractContextManager[None]:
    return _locked(folder, is_shared=False)


@contextmanager
def _locked(folder: Path, *, is_shared: bool) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(handle, fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX)
        yield
        if not is_shared:
            with suppress(OSError):
                os.fsync(handle)  # so that its renamed files outlast a power cut
    finally:
        os.close(handle)
