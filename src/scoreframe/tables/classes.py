"""The confusion matrix and the classification report, for any number of classes."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from scoreframe.compute import classes as shared
from scoreframe.compute.query import Classes, Query
from scoreframe.engines.duckdb import classes as in_sql
from scoreframe.errors import InputError
from scoreframe.expr.multiclass import types
from scoreframe.expr.multiclass.formulas import AVERAGES, RATES
from scoreframe.tables.arguments import Engine, Models, Names
from scoreframe.tables.inputs import prepare
from scoreframe.tables.job import Step


def confusion_matrix(
    data: Any,
    label: str,
    predictions: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    classes: Iterable[Any] | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """One row for every pair of a segment's classes, zeros included.

    `classes` fixes the set and the order for all segments.

    >>> confusion_matrix(pl.DataFrame({"y": [0, 1], "p": [1, 1]}), "y", "p").drop("model").rows()
    [(0, 0, 0), (0, 1, 1), (1, 0, 0), (1, 1, 1)]
    """
    job = prepare(data, label, predictions, by, weight, engine, memory_limit, is_hard=True)
    found = read_classes(job.query, classes)
    order = [_place(pl.col(side), found) for side in ("actual", "predicted")]
    columns = ["actual", "predicted", "count"]
    cells = job.run(Step(shared.confusion_matrix, in_sql.confusion_matrix), False, found)
    return job.shaped(cells, columns, order)


def classification_report(
    data: Any,
    label: str,
    predictions: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    classes: Iterable[Any] | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """Precision, recall, F1 and support of each class, then their micro, macro and weighted means.

    An undefined cell is null, and counts as 0 in the means.

    >>> frame = pl.DataFrame({"y": ["cat", "dog"], "p": ["cat", "cat"]})
    >>> classification_report(frame, "y", "p").select("class_name", "precision").rows()[:2]
    [('cat', 0.5), ('dog', None)]
    """
    job = prepare(data, label, predictions, by, weight, engine, memory_limit, is_hard=True)
    found = read_classes(job.query, classes)
    order = [_place_of_name(pl.col("class_name"), found), pl.col("average").cast(pl.Enum(AVERAGES))]
    columns = ["class_name", "average", *RATES, "support"]
    rows = job.run(Step(shared.classification_report, in_sql.classification_report), False, found)
    return job.shaped(rows, columns, order)


def read_classes(query: Query, listed: Iterable[Any] | None, others: Iterable[Any] = ()) -> Classes:
    """The type in which labels and predictions meet, with room for the classes that are named."""
    dtype = types.class_dtype({query.title(n): query.dtypes[n] for n in ("label", *query.models)})
    if listed is None:
        return Classes(types.holding(dtype, others))
    if isinstance(listed, str) or not (fixed := types.as_classes(listed, dtype, "classes")):
        raise InputError(f"classes is {listed!r}, but must list at least one class")
    return Classes(types.holding(dtype, [*fixed, *others]), fixed)


def _place(values: pl.Expr, classes: Classes) -> pl.Expr:
    return values if classes.fixed is None else _place_of_name(values.cast(pl.String), classes)


def _place_of_name(names: pl.Expr, classes: Classes) -> pl.Expr:
    if classes.fixed is not None:
        return names.cast(pl.Enum(pl.Series(classes.fixed, dtype=classes.dtype).cast(pl.String)))
    # The other types sort as their text does.
    return (
        names.cast(classes.dtype)
        if classes.dtype.is_integer() or classes.dtype == pl.Enum
        else names
    )
