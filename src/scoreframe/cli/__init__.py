"""The `scoreframe` command: how a run starts and ends."""

import io
import re
import sys
import warnings
from collections.abc import Sequence

from scoreframe.cli import database, signals
from scoreframe.cli.commands import app
from scoreframe.display.text import printable

_FAILURE = 2  # 1 and 3 are the gate's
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
    interruptions = signals.end_on_signals()
    if isinstance(sys.stdout, io.TextIOWrapper):  # for a terminal that lacks a key's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    status = run(sys.argv[1:], interruptions)
    sys.exit(interruptions[0] if interruptions else status)


def run(arguments: Sequence[str], interruptions: Sequence[int] = ()) -> int:
    """Runs one command in this process, and returns its exit status."""

    def say(kind: str, message: str) -> None:
        print(f"{kind}: {_line(database.without_passwords(message, arguments))}", file=sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say("warning", str(message))
            return app(arguments or ["--help"], prog_name="scoreframe", standalone_mode=False) or 0
    except BaseException as error:  # a panic in Polars is no Exception
        if not interruptions:  # the engines each turn Ctrl-C into an error of their own
            say("error", _described(error))
        return _FAILURE


def _described(error: BaseException) -> str:
    if hasattr(error, "format_message"):  # a usage error, whose class depends on Typer's version
        return f"{error.format_message()} See --help."
    return str(error) or type(error).__name__


def _line(message: str) -> str:
    """One line, in the command line's terms, with no control code."""
    message = re.sub("|".join(map(re.escape, _FLAGS)), lambda found: _FLAGS[found[0]], message)
    return printable(re.sub(r"\s*\n\s*", " ", message.strip()))
