"""The `scoreframe` command: how a run starts and ends."""

import io
import re
import signal
import sys
import warnings
from types import FrameType
from typing import Any

import typer

from scoreframe.cli import database
from scoreframe.cli.commands import app
from scoreframe.display.text import printable

_FAILURE, _INTERRUPTED = 2, 130  # 1 and 3 are the gate's
_FLAGS = {
    "threshold=None": "--threshold none",
    "metrics=": "--metric",
    "sf.multiclass": "`scoreframe classes`",
    "sf.compare": "`scoreframe compare`",
    "weight_kind=": "--weight-kind ",
    "memory_limit=": "--memory-limit",
    "engine=": "--engine ",
    **{f"{name}=": f"--{name}" for name in ("positive", "threshold", "classes")},
}


def main() -> None:
    interruptions = []

    def interrupt(number: int, _frame: FrameType | None) -> None:
        interruptions.append(number)  # the engines each turn Ctrl-C into an error of their own
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):  # for a terminal that lacks a key's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = _show_warning
    try:
        status = app(sys.argv[1:] or ["--help"], prog_name="scoreframe", standalone_mode=False)
    except BaseException as error:  # a panic in Polars is no Exception
        status = _FAILURE
        if not interruptions:
            _say("error", _described(error))
    sys.exit(_INTERRUPTED if interruptions else status)


def _described(error: BaseException) -> str:
    if isinstance(error, typer.TyperException):
        return f"{error.format_message()} See --help."
    return str(error) or type(error).__name__


def _show_warning(message: Warning | str, *_where: Any, **_more: Any) -> None:
    _say("warning", str(message))


def _say(kind: str, message: str) -> None:
    """One line, in the command line's terms, with no password and no control code."""
    message = database.without_passwords(message, sys.argv)
    message = re.sub("|".join(map(re.escape, _FLAGS)), lambda found: _FLAGS[found[0]], message)
    line = re.sub(r"\s*\n\s*", " ", message.strip())
    print(f"{kind}: {printable(line)}", file=sys.stderr)
