"""Types for columns that a file gives only as text. Every row has a say, and so has the role."""

import re
import shlex
from collections.abc import Mapping, Sequence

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


class Columns:
    """Types the batches of one pass. Only the last row settles a type, so packing loses nothing."""

    def __init__(self, wanted: Mapping[str, Wanted], missing: Sequence[str]) -> None:
        self._wanted, self._missing = wanted, missing
        # The distinct cells so far; of numbers and times, only a few that tell the type.
        self._seen = {alias: [_counted(pl.Series(dtype=pl.String))] for alias in wanted}

    def packed(self, batch: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([self._packed(cells, self._wanted[cells.name]) for cells in batch])

    def unpacked(self, parts: Sequence[pl.LazyFrame]) -> pl.LazyFrame:
        seen = {alias: _merged(counts) for alias, counts in self._seen.items()}
        final = dtypes(seen, self._wanted)

        def column(alias: str, packed: pl.DataType) -> pl.Expr:
            values, dtype = pl.col(alias), final[alias]
            if self._wanted[alias].role in _NEVER_TEXT or (
                packed.is_integer() and dtype == pl.Int64
            ):
                return values.cast(dtype)
            return parsed(values.cast(pl.String), dtype).alias(alias)

        return pl.concat(
            part.select(column(*packed) for packed in part.collect_schema().items())
            for part in parts
        )

    def _packed(self, cells: pl.Series, column: Wanted) -> pl.Series:
        seen = self._seen[cells.name]
        if column.role in _NEVER_TEXT:
            return self._converted(cleaned(cells, column, self._missing), column)
        counts = _counted(cells)
        distinct = cleaned(counts["cell"], column, self._missing)
        seen.append(counts.with_columns(cell=distinct))
        if len(seen) % 32 == 0:
            seen[:] = [_merged(seen)]
        if not distinct.equals(counts["cell"]):
            cells = cleaned(cells, column, self._missing)
        if _misfit(distinct, pl.Int32(), "key") is None:  # a quarter of the room that text takes
            return cells.cast(pl.Int32)
        return cells

    def _converted(self, cells: pl.Series, column: Wanted) -> pl.Series:
        """In the first type that fits these cells and those that ruled out a type before."""
        seen = self._seen[cells.name]
        while True:
            values = _as(cells, _first_fit(pl.concat(seen)["cell"], column))
            is_lost = values.is_null() & cells.is_not_null()
            if not is_lost.any():
                break
            seen.append(_counted(cells.filter(is_lost).head(1)))
        if (least := values.arg_min()) is not None:  # a later, wider type must fit these too
            seen[:] = [_merged([*seen, _counted(cells[least : least + 1])])]
        return values


def cleaned(cells: pl.Series, column: Wanted, missing: Sequence[str]) -> pl.Series:
    """Without spaces around them, and with the missing ones null."""
    spellings = ["", *(missing if column.may_be_missing else ())]
    spellings += ["NA"] if column.role in _NEVER_TEXT else []
    cells = cells.str.strip_chars()
    return cells.set(is_missing, None) if (is_missing := cells.is_in(spellings)).any() else cells


def dtypes(
    seen: Mapping[str, pl.DataFrame], wanted: Mapping[str, Wanted]
) -> dict[str, pl.DataType]:
    """From each column's distinct cells and their counts."""
    found = {alias: _first_fit(counts[:, 0], wanted[alias]) for alias, counts in seen.items()}
    classes = [alias for alias in seen if wanted[alias].role == "class"]
    if any(found[alias] == pl.String for alias in classes):  # labels and predictions must match
        found |= dict.fromkeys(classes, pl.String())
        for alias in classes:
            _warn_of_odd_class(wanted[alias].name, *seen[alias].drop_nulls())
        if classes[1:] and all(wanted[alias].name in seen[alias][:, 0] for alias in classes):
            errors.warn("each column of classes holds its own name; is the header repeated?")
    return found


def guessed(cells: pl.Series, missing: Sequence[str] = ()) -> pl.DataType:
    """Good enough for a selector such as `cs.numeric()`, which comes before any role."""
    cells = cleaned(cells, Wanted(cells.name, "number"), missing)
    return next((fit for fit in _NUMBERS if _misfit(cells, fit, "number") is None), pl.String())


def parsed(cells: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A cell that does not fit becomes null."""
    if dtype == pl.String:
        return cells.str.normalize("NFC")  # macOS stores an accent apart from its letter
    if dtype == pl.Boolean:
        spelt = cells.str.to_lowercase()
        return pl.when(spelt.is_in(["true", "false"])).then(spelt == "true")
    if not dtype.is_temporal():
        return cells.cast(dtype, strict=False)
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


def _as(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    if dtype.is_numeric():
        return cells.cast(dtype, strict=False)
    return cells.to_frame().select(parsed(pl.nth(0), dtype).alias(cells.name)).to_series()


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
    values = _as(cells, dtype)
    if role == "key":  # `NA` and `007` stay as written
        is_lost = values.cast(pl.String).ne_missing(cells)
    else:
        is_lost = values.is_null() & (cells != "NA")
    if role in ("class", "feature") and dtype.is_numeric():  # `01` is a code, not a number
        is_lost |= cells.str.contains(r"^0\d")
    return next(iter(cells.filter(is_lost).head(1)), None)


def _counted(cells: pl.Series) -> pl.DataFrame:
    return cells.alias("cell").value_counts().cast({"count": pl.Int64})


def _merged(counts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(counts).group_by("cell").agg(pl.sum("count")).sort("cell")


def _warn_of_odd_class(name: str, cells: pl.Series, counts: pl.Series) -> None:
    """In a column that is read as text."""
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
