"""Multiclass metrics of hard labels, as expressions. The classes are found in each group."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from scoreframe import errors
from scoreframe.expr import reduction, rules
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.multiclass import formulas, types
from scoreframe.expr.multiclass.formulas import Average, Tallies
from scoreframe.expr.reduction import Rows
from scoreframe.expr.rules import Check, Column


def class_checks(column: Column) -> list[Check]:
    return [*rules.no_nan(column), *rules.whole(column, errors.NOT_A_CLASS)]


def _tallies(actual: pl.Expr, predicted: pl.Expr, rows: Rows) -> pl.Expr:
    """A list with one struct of `Tallies` per class."""
    weight = pl.lit(1.0) if rows.weight is None else rows.weight
    right = actual == predicted
    hit, miss, nothing = weight * right, weight * ~right, pl.lit(0.0)
    # A row counts for its actual class, and a mistake also against the predicted one.
    entries = (
        pl.struct(name=actual, tp=hit, fp=nothing, fn=miss)
        .filter(rows.used)
        .append(
            pl.struct(name=predicted, tp=nothing, fp=miss, fn=nothing).filter(rows.used & ~right)
        )
    )
    field = pl.element().struct.field
    ends_class = field("name").ne_missing(field("name").shift(-1))

    def per_class(cell: str) -> pl.Expr:
        running = field(cell).cum_sum().filter(ends_class)
        return running - running.shift(1, fill_value=0.0)

    return (
        entries.implode()
        .list.eval(pl.element().sort_by(field("name")))
        .list.eval(pl.struct(per_class(cell).alias(cell) for cell in Tallies._fields))
    )


def _from_tallies(
    name: str,
    formula: Callable[[Tallies], pl.Expr],
    label: IntoColumn,
    prediction: IntoColumn,
    weight: IntoColumn | None,
) -> pl.Expr:
    def body(inputs: Sequence[Column], rows: Rows) -> tuple[pl.Expr, list[pl.Expr]]:
        dtype = types.plain(types.class_dtype({column.title: column.dtype for column in inputs}))
        actual, predicted = (column.values.cast(dtype, strict=False) for column in inputs)
        tallies = Tallies(*map(pl.element().struct.field, Tallies._fields))
        result = _tallies(actual, predicted, rows).list.agg(formula(tallies))
        return result, rows.complaints(check for found in inputs for check in class_checks(found))

    return reduction.reduce(name, [("label", label), ("prediction", prediction)], weight, body)


def _averaged(name: str, average: Average) -> Callable[[Tallies], pl.Expr]:
    errors.require_choice("average", average, formulas.AVERAGES)
    return partial(formulas.averaged, name, average)


def accuracy(
    label: IntoColumn, prediction: IntoColumn, *, weight: IntoColumn | None = None
) -> pl.Expr:
    """The share of predictions that are right."""
    return _from_tallies("accuracy", formulas.accuracy, label, prediction, weight)


def balanced_accuracy(
    label: IntoColumn, prediction: IntoColumn, *, weight: IntoColumn | None = None
) -> pl.Expr:
    """The mean recall of the classes among the labels, or null if there are fewer than two."""
    return _from_tallies("balanced_accuracy", formulas.balanced_accuracy, label, prediction, weight)


def mcc(label: IntoColumn, prediction: IntoColumn, *, weight: IntoColumn | None = None) -> pl.Expr:
    """Matthews' correlation between labels and predictions, for any number of classes."""
    return _from_tallies("mcc", formulas.mcc, label, prediction, weight)


def kappa(
    label: IntoColumn, prediction: IntoColumn, *, weight: IntoColumn | None = None
) -> pl.Expr:
    """Cohen's kappa: agreement beyond what chance would give."""
    return _from_tallies("kappa", formulas.kappa, label, prediction, weight)


def precision(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    average: Average = "macro",
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """The classes' precisions, averaged. One that is undefined counts as 0."""
    return _from_tallies("precision", _averaged("precision", average), label, prediction, weight)


def recall(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    average: Average = "macro",
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """The classes' recalls, averaged. One that is undefined counts as 0."""
    return _from_tallies("recall", _averaged("recall", average), label, prediction, weight)


def f1(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    average: Average = "macro",
    weight: IntoColumn | None = None,
) -> pl.Expr:
    """The classes' F1 scores, averaged.

    >>> frame = pl.DataFrame({"y": ["a", "b", "c", "c"], "p": ["a", "b", "c", "b"]})
    >>> frame.select(f1("y", "p", average="micro")).item()
    0.75
    """
    return _from_tallies("f1", _averaged("f1", average), label, prediction, weight)
