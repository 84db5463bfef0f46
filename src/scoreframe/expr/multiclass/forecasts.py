"""What `probabilities=` may be, and the rules for a row's probabilities."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.errors import InputError
from scoreframe.expr import rules
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.multiclass import types
from scoreframe.expr.rules import Check, Column
from scoreframe.metrics.multiclass import ROW_SUM_TOLERANCE, ClassMetric

Probabilities = IntoColumn | Mapping[Any, IntoColumn] | Sequence[str]

NOT_A_CHANCE = (
    "{column} holds {value}, but log loss, Brier and calibration need probabilities in [0, 1]; "
    "turn logits into probabilities, or choose metrics that only rank"
)
WRONG_LENGTH = "{column} holds a list of {value}, but must hold %s in every row: one for each class"
NO_PLACE = (
    "{column} holds {value}, which is no position in the lists of probabilities; "
    "name their classes, in order, with classes="
)
NOT_A_FORECAST = (
    "probabilities must map two or more classes to their columns, list columns that are named "
    "after their classes, or name a column of lists"
)


def by_class(probabilities: Any) -> dict[Any, Any]:
    """In a list, each column is named after its class."""
    if isinstance(probabilities, list | tuple) and all(isinstance(x, str) for x in probabilities):
        errors.require_distinct("probabilities", probabilities)
        probabilities = {name: name for name in probabilities}
    if not isinstance(probabilities, Mapping) or not probabilities:
        raise InputError(NOT_A_FORECAST)
    return dict(probabilities)


def classes_of(
    label: Column,
    columns: Mapping[Any, Column],
    listed: Iterable[Any] | None,
    dtype: pl.DataType | None = None,
) -> tuple[Any, ...] | None:
    """The class of each probability, or None where a list's positions are the classes.

    `columns` are one for each class, or one of lists. `dtype` is that of the classes.
    """
    dtype = dtype or types.class_dtype({label.title: label.dtype})
    first, *others = columns.values()
    if others:
        for column in columns.values():
            rules.require_number(column)
        return types.as_classes(columns, dtype, "probabilities")
    if not types.is_list(first.dtype) and first.dtype != pl.Null:
        raise InputError(f"{first.title} has type {first.dtype}, but {NOT_A_FORECAST}")
    rules.require_number(first._replace(dtype=types.element(first.dtype)))
    if listed is not None:
        return types.as_classes(listed, dtype, "classes")
    if not label.is_number:
        raise InputError(
            f"{label.title} has type {label.dtype}, so the lists of probabilities need their "
            "classes named, in order, with classes="
        )
    return None


def chance_checks(column: Column, metrics: Iterable[ClassMetric]) -> list[Check]:
    is_bounded = any(metric.rule != "scores" for metric in metrics)
    return [
        check._replace(template=NOT_A_CHANCE) if check.template == errors.NOT_PROBABILITY else check
        for check in rules.for_score(column, is_probability=is_bounded)
    ]


def sum_checks(total: pl.Expr, metrics: Iterable[ClassMetric]) -> list[Check]:
    if all(metric.rule != "distribution" for metric in metrics):
        return []
    column = Column("the probabilities", total, pl.Float64())
    return [Check(errors.BAD_ROW_SUM, column, (total - 1).abs() > ROW_SUM_TOLERANCE)]


def length_check(column: Column, length: pl.Expr, expected: pl.Expr | int) -> Check:
    lengths = Column(column.title, length, pl.UInt32())
    count = expected if isinstance(expected, int) and expected > 1 else "as many, two or more,"
    return Check(WRONG_LENGTH % count, lengths, (length != expected) | (length < 2))


def averaged_area(name: str, area: pl.Expr, support: pl.Expr) -> pl.Expr:
    """From each class's AUC against the rest, over those for which it is defined.

    Where every class has been given the same weight, the plain mean is the mean over all pairs.
    """
    if name != "roc_auc_weighted":
        return area.mean()
    weight = support.filter(area.is_not_null()).sum()
    return (area * support).sum() / pl.when(weight > 0).then(weight)
