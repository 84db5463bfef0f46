"""Types for columns that a file gives only as text. Every row has a say, and so has the role."""

import re
from collections.abc import Collection, Mapping

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.expr.columns import named
from scoreframe.sources.source import Wanted

_NUMBERS = (pl.Int64(), pl.UInt64(), pl.Float64(), pl.Boolean())
_KEYS = (pl.Int64(), pl.Float64(), pl.Boolean(), pl.Date())
_TIMES = (pl.Date(), pl.Datetime("us"), pl.Datetime("us", "UTC"))
_HINTS = {
    r"[-+]?[\d.\s]*,[\d.,]+([eE][-+]?\d+)?": "write a decimal point, not a decimal comma",
    r".*%": "write numbers as fractions, without percent signs",
    r".*": "a missing number is an empty cell or NA, and hard labels need threshold=None",
}


def typed(frame: pl.LazyFrame, columns: Mapping[str, Wanted]) -> tuple[pl.LazyFrame, int]:
    """The frame with each of these columns in the first type that fits, and its number of rows."""
    misfits = {
        f"{alias} {dtype}": _misfits(pl.col(alias), dtype, column.role).max()
        for alias, column in columns.items()
        for dtype in _candidates(column)
    }
    classes = [alias for alias, column in columns.items() if column.role == "class"]
    strays = {f"{alias} stray": _stray_text(pl.col(alias)) for alias in classes}
    found = (
        frame.select(pl.len(), **misfits, **strays).collect(engine="streaming").row(0, named=True)
    )
    dtypes = {
        alias: next((fit for fit in _candidates(column) if found[f"{alias} {fit}"] is None), None)
        for alias, column in columns.items()
    }
    if any(dtypes[alias] is None for alias in classes):  # labels and predictions must match
        dtypes |= dict.fromkeys(classes)
    for alias, column in columns.items():
        if column.role == "number" and dtypes[alias] is None:
            raise _not_a_number(column.name, found[f"{alias} {pl.Float64()}"])
        if column.role == "time" and dtypes[alias] is None:
            raise _not_a_time(column.name, found[f"{alias} {_TIMES[1]}"])
        if (stray := found.get(f"{alias} stray")) is not None:
            errors.warn(
                f"column {column.name!r} holds {stray!r} among numbers, so every class is read as "
                "text, as it is written; if that cell means a missing value, empty it"
            )
    parsed = frame.with_columns(_parsed(pl.col(name), fit) for name, fit in dtypes.items())
    return parsed, found["len"]


def guessed_schema(frame: pl.LazyFrame, untyped: Collection[str]) -> pl.Schema:
    """Good enough for a selector such as `cs.numeric()`: from the first rows, whatever the role."""
    sample = frame.head(10_000).collect()

    def guess(name: str) -> pl.DataType:
        fits = (
            dtype
            for dtype in _NUMBERS
            if not sample.select(_misfits(named(name), dtype, "number").count()).item()
        )
        return next(fits, pl.String())

    return pl.Schema({**sample.schema, **{name: guess(name) for name in untyped}})


def _candidates(column: Wanted) -> tuple[pl.DataType, ...]:
    return {"key": _KEYS, "time": _TIMES}.get(column.role, _NUMBERS)


def _parsed(cells: pl.Expr, dtype: pl.DataType | None) -> pl.Expr:
    if dtype is None:
        return cells.str.normalize("NFC")  # macOS stores an accent apart from its letter
    if dtype == pl.Boolean:
        spelt = cells.str.to_lowercase()
        return pl.when(spelt.is_in(["true", "false"])).then(spelt == "true")
    if dtype == pl.Date:
        return cells.str.to_date("%Y-%m-%d", strict=False)
    if isinstance(dtype, pl.Datetime):
        return _time(cells, dtype.time_zone)
    return cells.cast(dtype, strict=False)


def _time(cells: pl.Expr, zone: str | None) -> pl.Expr:
    """ISO 8601. Times with and without an offset never pass for each other."""
    spelt = cells.str.replace(" ", "T", literal=True).str.replace(" ?(Z|UTC)$", "+00:00")
    forms = ["%FT%T%.f%#z", "%FT%R%#z"] if zone else ["%FT%T%.f", "%FT%R", "%F"]
    return pl.coalesce(
        spelt.str.to_datetime(form, time_unit="us", time_zone=zone, strict=False) for form in forms
    )


def _misfits(cells: pl.Expr, dtype: pl.DataType, role: str) -> pl.Expr:
    """The cells that this type would lose or alter. The rest are null."""
    values = _parsed(cells, dtype)
    if role == "key":  # `NA` and `007` stay as written
        return pl.when(values.cast(pl.String).ne_missing(cells)).then(cells)
    is_lost = values.is_null() & (cells != "NA")
    if role == "class":  # `01` is a code, not a number
        is_lost |= cells.str.contains(r"^0\d")
    return pl.when(is_lost).then(cells)


def _stray_text(cells: pl.Expr) -> pl.Expr:
    """A cell such as `n/a` or `#DIV/0!`, if most of the column is numbers."""
    text = _misfits(cells, pl.Float64(), "number")
    return pl.when(text.count() * 2 < cells.count()).then(text.max())


def _not_a_number(name: str, cell: str) -> InputError:
    hint = next(hint for pattern, hint in _HINTS.items() if re.fullmatch(pattern, cell, re.DOTALL))
    return InputError(f"column {name!r} holds {cell!r}, which is not a number; {hint}")


def _not_a_time(name: str, cell: str) -> InputError:
    return InputError(
        f"column {name!r} holds {cell!r}; write times as 2024-01-31 or 2024-01-31T09:30:00, "
        "all with an offset such as +01:00 or all without"
    )
