"""From a table function's `data` and column arguments to a job that is fit to run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import polars as pl
import polars.selectors as cs

from scoreframe import errors
from scoreframe.compute.query import Query
from scoreframe.errors import InputError
from scoreframe.expr import rules
from scoreframe.sources import open_source
from scoreframe.sources.source import Source, Wanted
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Models, Names
from scoreframe.tables.job import Job


def prepare(
    data: Any,
    label: str,
    models: Models | None,
    by: Names,
    weight: str | None,
    engine: Engine,
    memory_limit: str | None,
    *,
    is_hard: bool = False,
    positive: Any = None,
    baseline: str | None = None,
    probabilities: Sequence[str] = (),
    extra: Mapping[str, Wanted] = {},
    allows_lists: bool = False,
) -> Job:
    """`is_hard` says that the models' columns hold classes, not scores.

    `extra` are further columns to read, by the engines' names for them. With `allows_lists`, a
    column of classes or numbers may hold a list of them in each row.
    """
    reads = "prediction" if is_hard else "score"
    errors.require_choice("engine", engine, ("auto", "polars", "duckdb"))
    if engine == "polars" and memory_limit is not None:
        raise InputError("memory_limit caps the DuckDB engine; drop it, or engine='polars'")
    keys = arguments.names("by", by)
    others = {"label": Wanted(arguments.one_name("label", label), "class")}
    if weight is not None:
        others["weight"] = Wanted(arguments.one_name("weight", weight), "number")
    others |= {f"probability_{n}": Wanted(name, "number") for n, name in enumerate(probabilities)}
    others |= {f"key_{n}": Wanted(name, "key") for n, name in enumerate(keys)}
    others |= extra
    leading = () if baseline is None else (baseline,)
    listed = () if isinstance(models, pl.Expr) else arguments.names(f"the {reads}s", models)
    taken = [*(column.name for column in others.values()), *leading]

    source = open_source(data, [*taken, *listed])
    if isinstance(models, pl.Expr):
        listed = selected(source, models, taken)
    if not listed and not probabilities:
        raise InputError(f"no column of {reads}s is named or selected; name at least one")
    role: Literal["class", "number"] = "class" if is_hard else "number"
    wanted = others | {f"model_{n}": Wanted(name, role) for n, name in enumerate(leading + listed)}
    _require_columns(source, [column.name for column in wanted.values()])

    selection = source.select(wanted)
    names = {alias: column.name for alias, column in wanted.items()}
    query = Query(names, selection.dtypes, reads)
    _require_types(query, wanted, allows_lists)
    query = replace(query, positive=rules.coded_like(query.column("label"), positive))
    shown = {model: names[model] for model in query.models[len(leading) :]}
    return Job(source, selection, query, engine, memory_limit, shown)


def selected(source: Source, selector: pl.Expr, taken: Sequence[str]) -> tuple[str, ...]:
    """A column that has another role is never taken for a model."""
    if not selector.meta.is_column_selection():
        raise InputError(
            "models are given by name or by a selector; add the expression as a column"
        )
    try:
        matches = cs.expand_selector(source.schema(), selector, strict=False)
    except pl.exceptions.ColumnNotFoundError as error:
        raise InputError(f"the selector names a column that is not there: {error}") from None
    return tuple(name for name in matches if name not in taken)


def _require_columns(source: Source, names: Sequence[str]) -> None:
    known = source.columns()
    for name in names:
        if name not in known:
            raise errors.unknown_name("column", name, known)
        if known.count(name) > 1:
            raise InputError(f"the data has two columns named {name!r}; rename one")


def _require_types(query: Query, wanted: Mapping[str, Wanted], allows_lists: bool) -> None:
    for alias, (_, role) in wanted.items():
        column = query.column(alias)
        may_be_list = allows_lists and role in ("class", "number") and alias != "weight"
        if may_be_list and isinstance(column.dtype, pl.List | pl.Array):
            column = rules.Column(column.title, column.values, column.dtype.inner)  # type: ignore[arg-type]
        if role == "number":
            rules.require_number(column)
        elif role == "time" and column.dtype not in (pl.Date, pl.Datetime):
            raise InputError(f"{column.title} has type {column.dtype}; cast it to a date or time")
        elif column.dtype == pl.Object or (role == "class" and column.dtype.is_nested()):
            raise InputError(f"{column.title} has type {column.dtype}; cast it to text or numbers")
