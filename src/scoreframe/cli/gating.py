"""How a command ends once its gate has decided."""

import sys
from typing import NoReturn

import polars as pl
import typer

from scoreframe.cli.output import Destination
from scoreframe.display.text import printable
from scoreframe.tables.gate import Decision

_STATUS = {"passed": 0, "failed": 1, "cannot tell": 3}


def announce(decision: Decision, result: pl.DataFrame, destination: Destination) -> NoReturn:
    """A file gets every row of the `result`, and standard output those that decided."""
    if destination.output is not None:
        destination.write(result, "metric")
        destination = Destination("table", None)
    destination.write(decision.rows, "metric")
    verdict = f"gate {decision.outcome}: {printable(decision.reason)}"
    if destination.is_table:
        print(f"\n{verdict}")
    else:
        print(verdict, file=sys.stderr)
    raise typer.Exit(_STATUS[decision.outcome])
