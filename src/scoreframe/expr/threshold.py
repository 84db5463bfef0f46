"""Metrics of the confusion counts, as expressions.

Without `threshold`, a prediction is a hard label, coded like the label. With it, a prediction is a
score, and is positive when `score >= threshold`.
"""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from scoreframe.errors import InputError
from scoreframe.expr import columns, formulas, reduction, rules
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.formulas import Counts


def _from_counts(
    name: str,
    finish: Callable[[Counts], pl.Expr],
    label: IntoColumn,
    prediction: IntoColumn,
    threshold: float | None,
    weight: IntoColumn | None,
    positive: Any,
) -> pl.Expr:
    rules.require_threshold(threshold)

    def formula(truth: pl.Expr, model: rules.Column, rows: reduction.Rows) -> pl.Expr:
        called = model.values if threshold is None else columns.passes(model, threshold)
        cells = (truth & called, ~truth & called, truth & ~called, ~truth & ~called)
        return finish(Counts(*map(rows.total, cells)))

    if threshold is None:
        return reduction.binary(name, formula, "prediction", label, prediction, weight, positive)
    return reduction.binary(name, formula, "score", label, prediction, weight, positive)


def _rate(name: str, *arguments: Any) -> pl.Expr:
    return _from_counts(name, lambda counts: formulas.rate(name, counts.as_floats()), *arguments)


def confusion(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """A struct of `tp`, `fp`, `fn` and `tn`: Int64 counts, or Float64 sums of weights.

    >>> frame = pl.DataFrame({"y": [1, 1, 0, 0], "p": [0.9, 0.5, 0.5, 0.1]})
    >>> frame.select(confusion("y", "p", threshold=0.5)).item()
    {'tp': 2, 'fp': 1, 'fn': 0, 'tn': 1}
    """

    def finish(counts: Counts) -> pl.Expr:
        return pl.struct(count.alias(cell) for cell, count in counts._asdict().items())

    return _from_counts("confusion", finish, label, prediction, threshold, weight, positive)


def accuracy(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of predictions that are right."""
    return _rate("accuracy", label, prediction, threshold, weight, positive)


def precision(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of predicted positives that are positive: tp / (tp + fp)."""
    return _rate("precision", label, prediction, threshold, weight, positive)


def recall(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of positives that are predicted positive: tp / (tp + fn)."""
    return _rate("recall", label, prediction, threshold, weight, positive)


def f1(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The harmonic mean of precision and recall: 2 tp / (2 tp + fp + fn)."""
    return _rate("f1", label, prediction, threshold, weight, positive)


def fbeta(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    beta: float,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The F-score that holds recall `beta` times as important as precision."""
    if not 0 <= beta < math.inf:
        raise InputError(f"beta is {beta!r}, but must be finite and >= 0")

    def finish(counts: Counts) -> pl.Expr:
        return formulas.ratio(*formulas.fbeta(counts.as_floats(), beta))

    return _from_counts("fbeta", finish, label, prediction, threshold, weight, positive)


def specificity(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of negatives that are predicted negative: tn / (tn + fp)."""
    return _rate("specificity", label, prediction, threshold, weight, positive)


def npv(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Negative predictive value, the share of predicted negatives that are negative."""
    return _rate("npv", label, prediction, threshold, weight, positive)


def fpr(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """False positive rate, the share of negatives that are predicted positive."""
    return _rate("fpr", label, prediction, threshold, weight, positive)


def fnr(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """False negative rate, the share of positives that are predicted negative."""
    return _rate("fnr", label, prediction, threshold, weight, positive)


def balanced_accuracy(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The mean of recall and specificity."""
    return _rate("balanced_accuracy", label, prediction, threshold, weight, positive)


def mcc(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Matthews' correlation between labels and predictions, from -1 to 1."""
    return _rate("mcc", label, prediction, threshold, weight, positive)


def kappa(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Cohen's kappa: agreement beyond what chance would give, from -1 to 1."""
    return _rate("kappa", label, prediction, threshold, weight, positive)
