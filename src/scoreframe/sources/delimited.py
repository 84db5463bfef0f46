"""CSV files as columns of text. DuckDB finds the separator and splits the cells."""

import glob
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from scoreframe.errors import InputError

_LINES_ABOVE_HEADER = 100
_UNEVEN = "a row has more or fewer cells than the header"


def scan(files: Sequence[Path], expected: Collection[str]) -> pl.LazyFrame:
    import duckdb

    database = duckdb.connect(config={"memory_limit": "500MB"})  # or it keeps what it has read
    tables = [_table(_cells(database.cursor(), file), file, expected) for file in files]
    names = [table.collect_schema().names() for table in tables]
    # A column that only some files have is left out: it must not pass for missing values.
    shared = pl.selectors.by_name([name for name in names[0] if all(name in own for own in names)])
    return pl.concat(table.select(shared) for table in tables)


def cause(error: Exception) -> str:
    """A reader's error in one line."""
    text = str(error)
    if "Error when sniffing" in text:
        return (
            "its rows do not form one table; look for an unclosed quote, mixed line ends "
            "or an encoding other than UTF-8"
        )
    if re.search("(?i)utf-?(8|16)|unicode", text):
        return "the text is not UTF-8; save the file with the UTF-8 encoding"
    if _UNEVEN in text:
        row = text.partition(_UNEVEN)[2].partition('"')[0]
        return f"{_UNEVEN}{row}; quote cells that hold the separator, such as decimal commas"
    lines = text.partition("Possible")[0].strip().splitlines()
    return "; ".join(line.strip() for line in lines[:3] if line.strip())


def _cells(connection: Any, file: Path) -> Any:
    """Every line, header and titles too. An empty cell is "", and one that a line lacks is null."""
    connection.execute("SET enable_progress_bar = false")
    return connection.read_csv(
        glob.escape(str(file.absolute())),
        header=False,
        all_varchar=True,
        quotechar='"',
        escapechar='"',
        comment="",
        na_values="\x1f",
        null_padding=True,
        parallel=False,  # padding rules it out where a cell holds a line break
        hive_partitioning=False,
        compression={".gz": "gzip", ".zst": "zstd"}.get(file.suffix.lower(), "none"),
    )


def _table(cells: Any, file: Path, expected: Collection[str]) -> pl.LazyFrame:
    """The rows below the header, which is the first line with most of the expected names."""
    lines = [
        [cell.strip() for cell in line if cell is not None]
        for line in cells.limit(_LINES_ABOVE_HEADER).fetchall()
    ]
    if not any(map(any, lines)):
        raise InputError(f"{str(file)!r} is empty")
    folded = {name.casefold() for name in expected}
    header = max(
        lines,
        key=lambda line: (bool(folded & {cell.casefold() for cell in line}), sum(map(bool, line))),
    )
    if twice := [name for name in expected if header.count(name) > 1]:
        raise InputError(f"{str(file)!r} has two columns named {twice[0]!r}")

    inside = [pl.col(name) for name in cells.columns[: len(header)]]
    filled = [
        pl.col(name).str.strip_chars().ne_missing("") & pl.col(name).is_not_null()
        for name in cells.columns
    ]
    is_uneven = pl.any_horizontal(inside[-1].is_null(), *filled[len(header) :])
    complaint = pl.format(f"{_UNEVEN} (row {{}})", pl.col("row"))
    rows: pl.LazyFrame = cells.pl(lazy=True)
    return (
        rows.with_row_index("row", offset=1)
        .filter(pl.col("row") > lines.index(header) + 1, pl.any_horizontal(filled))
        # Casting a complaint to a number fails, and the error then shows its text.
        .filter(pl.when(is_uneven).then(complaint).cast(pl.Int8).is_null())
        .select(
            cell.str.strip_chars().replace("", None).alias(name)
            for name, cell in dict(zip(header, inside, strict=True)).items()
            if name
        )
    )
