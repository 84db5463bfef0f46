"""The arguments that the commands share, and the parsing of their values."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from scoreframe.errors import InputError
from scoreframe.metrics import catalog
from scoreframe.tables import arguments


def in_panel(panel: str) -> Any:
    def option(help_text: str, *flags: str, **more: Any) -> Any:
        return typer.Option(*flags, help=help_text, rich_help_panel=panel, **more)

    return option


column, measuring, database, writing = map(in_panel, ("Columns", "Method", "Data", "Output"))

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A file, glob or folder (Parquet, CSV, Arrow IPC, JSON Lines), - for CSV on standard "
        "input, or a DuckDB file or database URL with --table or --query.",
    ),
]
Table = Annotated[str | None, database("The database's table or view.", metavar="NAME")]
Query = Annotated[str | None, database("A SELECT to run in the database.", metavar="SQL")]
Engine = Annotated[arguments.Engine, database("auto, polars or duckdb.", metavar="NAME")]
MemoryLimit = Annotated[str | None, database("Cap DuckDB's memory, as in 2GB.", metavar="SIZE")]

Label = Annotated[str, column("The true classes.", metavar="COL")]
Scores = Annotated[
    list[str], column("A model's scores. Repeat for more.", "--score", metavar="COL")
]
By = Annotated[list[str] | None, column("A segment key. Repeat for more.", metavar="COL")]
Weight = Annotated[str | None, column("The rows' weights.", metavar="COL")]
Positive = Annotated[
    str | None, column("The positive class, unless labels are 0/1 or Boolean.", metavar="VALUE")
]

Metrics = Annotated[
    list[str] | None,
    measuring(f"Repeat for more: {', '.join(catalog.METRICS)}.", "--metric", metavar="NAME"),
]
Threshold = Annotated[
    str, measuring("The lowest positive score, or none for hard labels.", metavar="NUMBER")
]
Totals = Annotated[
    arguments.Totals | None, measuring("Add totals: overall, margins or cube.", metavar="KIND")
]
Confidence = Annotated[float, measuring("The intervals' level.", metavar="LEVEL")]
WeightKind = Annotated[arguments.WeightKind, measuring("sampling or frequency.", metavar="KIND")]
MinClassSize = Annotated[
    int, measuring("The rows of each class that an interval or test needs.", metavar="ROWS")
]

FormatName = Literal["table", "csv", "json"]
Format = Annotated[
    FormatName | None, writing("table (the default), csv or json.", "--format", metavar="NAME")
]
Output = Annotated[Path | None, writing("Write a .parquet, .csv or .json file.", metavar="FILE")]


def number(flag: str, written: str) -> float:
    try:
        return int(written) if written.lstrip("-").isdigit() else float(written)
    except ValueError:
        raise InputError(f"{flag} is {written!r}, but must be a number") from None


def threshold(written: str) -> float | None:
    return None if written.lower() == "none" else number("--threshold", written)


def by_metric(flag: str, written: list[str]) -> dict[str, float]:
    if malformed := [pair for pair in written if "=" not in pair]:
        raise InputError(f"{flag} is {malformed[0]!r}, but must be METRIC=NUMBER")
    pairs = [pair.split("=", 1) for pair in written]
    arguments.names(flag, [metric for metric, _ in pairs])
    return {metric: number(flag, value) for metric, value in pairs}


def margin(written: list[str] | None) -> float | dict[str, float]:
    if written and len(written) == 1 and "=" not in written[0]:
        return number("--margin", written[0])
    return by_metric("--margin", written or [])
