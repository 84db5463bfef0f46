"""Types for columns that a file gives only as text. Every row has a say, and so has the role."""

import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.sources.source import Wanted

_NUMBERS = (pl.Int64(), pl.UInt64(), pl.Float64(), pl.Boolean())
_TIMES = (pl.Date(), pl.Datetime("us"), pl.Datetime("us", "UTC"))
# A column takes the first of its role's types that fits. Failing that, the last three stay text.
_CANDIDATES: dict[str, Sequence[pl.DataType]] = {
    "number": _NUMBERS,
    "time": _TIMES,
    "class": _NUMBERS,
    "key": (pl.Int64(), pl.Float64(), pl.Boolean(), pl.Date()),
    "feature": (*_NUMBERS, *_TIMES),
}
_NEVER_TEXT = ("number", "time")
_HINTS = {
    r"[-+]?[\d.\s]*,[\d.,]+([eE][-+]?\d+)?": "write a decimal point, not a decimal comma",
    r".*%": "write numbers as fractions, without percent signs",
    r".*": "if it means a missing value, give --missing; hard labels need threshold=None",
}
_MAY_MEAN_MISSING = ["na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"]


class Numbers:
    """Packs a column of numbers or times, each batch in the first type that has fitted so far."""

    def __init__(self, column: Wanted, missing: Sequence[str]) -> None:
        self._column, self._missing = column, missing
        self.cells = pl.Series(dtype=pl.String)  # only the few that decide the type

    def packed(self, cells: pl.Series) -> pl.Series:
        values = typed(cells, _first_fit(self.cells, self._column))
        while self._missing or values.null_count() > cells.null_count():
            cells = cleaned(cells, self._column, self._missing)
            values = typed(cells, _first_fit(self.cells, self._column))
            if (lost := cells.filter(values.is_null()).drop_nulls()).is_empty():
                break
            self.cells.append(pl.Series([lost[0]]))
        if (least := values.arg_min()) is not None:  # a later, wider type must fit this too
            self.cells.append(pl.Series([cells[least]]))
        return values

    def unpacked(self, packed: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return packed.cast(dtype)


class Codes:
    """Packs any other column as codes, so that each distinct cell is cleaned and parsed once."""

    def __init__(self, column: Wanted, missing: Sequence[str]) -> None:
        self._column, self._missing = column, missing
        self._categories = pl.Categories.random()
        # Polars forgets the categories once no column uses them.
        self._holder = pl.Series(dtype=pl.Categorical(self._categories))

    @cached_property
    def cells(self) -> pl.Series:
        return cleaned(self._categories.to_series(), self._column, self._missing)

    def packed(self, cells: pl.Series) -> pl.Series:
        return cells.cast(self._holder.dtype).to_physical()

    def unpacked(self, packed: pl.Expr, dtype: pl.DataType) -> pl.Expr:
        return pl.lit(typed(self.cells, dtype)).gather(packed)


def packer(column: Wanted, missing: Sequence[str]) -> Numbers | Codes:
    """Only a file's last row settles a type, so until then batches are packed without loss."""
    return (Numbers if column.role in _NEVER_TEXT else Codes)(column, missing)


def cleaned(cells: pl.Series, column: Wanted, missing: Sequence[str]) -> pl.Series:
    """Without spaces around them, and with the missing ones null."""
    spellings = ["", *(missing if column.may_be_missing else ())]
    spellings += ["NA"] if column.role in _NEVER_TEXT else []
    cells = cells.str.strip_chars()
    return cells.set(is_missing, None) if (is_missing := cells.is_in(spellings)).any() else cells


def dtypes(cells: Mapping[str, pl.Series], wanted: Mapping[str, Wanted]) -> dict[str, pl.DataType]:
    found = {alias: _first_fit(cells[alias], wanted[alias]) for alias in cells}
    classes = [alias for alias in cells if wanted[alias].role == "class"]
    if any(found[alias] == pl.String for alias in classes):  # labels and predictions must match
        found |= dict.fromkeys(classes, pl.String())
    return found


def guessed(cells: pl.Series, missing: Sequence[str] = ()) -> pl.DataType:
    """Good enough for a selector such as `cs.numeric()`, which comes before any role."""
    cells = cleaned(cells, Wanted(cells.name, "number"), missing)
    return next((fit for fit in _NUMBERS if _misfit(cells, fit, "number") is None), pl.String())


def typed(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """A cell that does not fit becomes null."""
    if dtype.is_numeric():
        return cells.cast(dtype, strict=False)
    return cells.to_frame().select(_parsed(pl.nth(0), dtype).alias(cells.name)).to_series()


def _parsed(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.String:
        return cells.str.normalize("NFC")  # macOS stores an accent apart from its letter
    if dtype == pl.Boolean:
        spelt = cells.str.to_lowercase()
        return pl.when(spelt.is_in(["true", "false"])).then(spelt == "true")
    cells = pl.when(cells.str.contains(r"^\d{4}-")).then(cells)  # 01-02-03 is not the year 1
    if not isinstance(dtype, pl.Datetime):
        return cells.str.to_date("%F", strict=False)
    # Times with and without an offset never pass for each other.
    spelt = cells.str.replace(" ", "T", literal=True).str.replace(" ?(Z|UTC)$", "+00:00")
    forms = ["%FT%T%.f%#z", "%FT%R%#z"] if dtype.time_zone else ["%FT%T%.f", "%FT%R", "%F"]
    return pl.coalesce(
        spelt.str.to_datetime(form, time_unit="us", time_zone=dtype.time_zone, strict=False)
        for form in forms
    )


def _first_fit(cells: pl.Series, column: Wanted) -> pl.DataType:
    misfits = {}
    for dtype in _CANDIDATES[column.role]:
        if (cell := _misfit(cells, dtype, column.role)) is None:
            return dtype
        misfits[dtype] = cell
    if column.role == "number":
        cell = misfits[pl.Float64()]
        hint = next(hint for form, hint in _HINTS.items() if re.fullmatch(form, cell, re.DOTALL))
        hint = "is the header repeated?" if cell == column.name else hint
        raise InputError(f"column {column.name!r} holds {cell!r}, which is not a number; {hint}")
    if column.role == "time":
        cell = misfits[_TIMES[1]]
        if _misfit(pl.Series([cell]), _TIMES[2], "time") is None:  # a zoned one is not at fault
            cell = misfits[_TIMES[2]]
        raise InputError(
            f"column {column.name!r} holds {cell!r}; write times as 2024-01-31 or "
            "2024-01-31T09:30:00, all with an offset such as +01:00 or all without"
        )
    return pl.String()


def _misfit(cells: pl.Series, dtype: pl.DataType, role: str) -> str | None:
    """A cell that this type would lose or alter."""
    values = typed(cells, dtype)
    if role == "key":  # `NA` and `007` stay as written
        is_lost = values.cast(pl.String).ne_missing(cells)
    else:
        is_lost = values.is_null() & (cells != "NA")
    if role in ("class", "feature") and dtype.is_numeric():  # `01` is a code, not a number
        is_lost |= cells.str.contains(r"^0\d")
    return next(iter(cells.filter(is_lost).head(1)), None)


def warn_of_odd_classes(rows: pl.LazyFrame, wanted: Mapping[str, Wanted]) -> None:
    """Of classes that are read as text, and may not be meant as classes."""
    is_own_name = []
    for alias, dtype in rows.collect_schema().items():
        if wanted[alias].role == "class" and dtype == pl.String:
            counted = rows.group_by(alias).len().drop_nulls().sort(alias)
            cells, counts = counted.collect(engine="streaming")
            _warn_of_odd_class(wanted[alias].name, cells, counts)
            is_own_name.append(wanted[alias].name in cells)
    if is_own_name[1:] and all(is_own_name):
        errors.warn("each column of classes holds its own name; is the header repeated?")


def _warn_of_odd_class(name: str, cells: pl.Series, counts: pl.Series) -> None:
    is_word = cells.cast(pl.Float64, strict=False).is_null()
    words = cells.filter(is_word & (cells != "NA"))
    if len(words) and counts.filter(is_word).sum() * 2 < counts.sum():
        odd, where = words[0], " among numbers, so every class is read as text, as it is written"
    elif len(words := cells.filter(cells.str.to_lowercase().is_in(_MAY_MEAN_MISSING))):
        odd, where = words[0], ", which is read as a class"
    else:
        return
    errors.warn(
        f"column {name!r} holds {odd!r}{where}; if it means a missing value, "
        f"empty those cells, or give --missing {shlex.quote(odd)} on the command line"
    )
