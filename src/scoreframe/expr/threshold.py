"""Metrics of the confusion counts, as expressions.

Without `threshold`, a prediction is a hard label, coded like the label. With it, a prediction is a
score, and is positive when `score >= threshold`. A threshold is a number or a column.
"""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from scoreframe.expr import reduction
from scoreframe.metrics import catalog
from scoreframe.metrics.definition import CELLS
from scoreframe.rules import Column
from scoreframe.rules.columns import IntoColumn

Threshold = float | IntoColumn | None


def _from_counts(
    name: str,
    finish: Callable[[Mapping[str, pl.Expr]], pl.Expr],
    *inputs: Any,
    threshold: Threshold,
) -> pl.Expr:
    def formula(truth: pl.Expr, model: Column, rows: reduction.Group) -> pl.Expr:
        called = model.values
        cells = (truth & called, ~truth & called, truth & ~called, ~truth & ~called)
        return finish(dict(zip(CELLS, map(rows.total, cells), strict=True)))

    return reduction.binary(name, formula, "call", *inputs, threshold=threshold)


def _rate(name: str, *inputs: Any, threshold: Threshold, **arguments: float) -> pl.Expr:
    metric = catalog.METRICS[name].given(**arguments) if arguments else catalog.find(name)

    def finish(counts: Mapping[str, pl.Expr]) -> pl.Expr:
        return reduction.value_of(metric.value, counts)

    return _from_counts(metric.name, finish, *inputs, threshold=threshold)


def confusion(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """A struct of `tp`, `fp`, `fn` and `tn`: Int64 counts, or Float64 sums of weights.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(confusion("y", "p", threshold=0.5)).item()
    {'tp': 2, 'fp': 1, 'fn': 1, 'tn': 1}
    """

    def finish(counts: Mapping[str, pl.Expr]) -> pl.Expr:
        return pl.struct(count.alias(cell) for cell, count in counts.items())

    inputs = (label, prediction, weight, positive)
    return _from_counts("confusion", finish, *inputs, threshold=threshold)


def fbeta(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    beta: float,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The F-score that holds recall `beta` times as important as precision.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(fbeta("y", "p", beta=2, threshold=0.3).round(3)).item()
    0.938
    """
    return _rate("fbeta", label, prediction, weight, positive, threshold=threshold, beta=beta)


def accuracy(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of predictions that are right.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(accuracy("y", "p", threshold=0.5)).item()
    0.6
    """
    return _rate("accuracy", label, prediction, weight, positive, threshold=threshold)


def balanced_accuracy(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The mean of recall and specificity.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(balanced_accuracy("y", "p", threshold=0.5).round(3)).item()
    0.583
    """
    return _rate("balanced_accuracy", label, prediction, weight, positive, threshold=threshold)


def f1(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The harmonic mean of precision and recall.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(f1("y", "p", threshold=0.5).round(3)).item()
    0.667
    """
    return _rate("f1", label, prediction, weight, positive, threshold=threshold)


def false_discovery_rate(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of predicted positives that are negative.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(false_discovery_rate("y", "p", threshold=0.5).round(3)).item()
    0.333
    """
    return _rate("false_discovery_rate", label, prediction, weight, positive, threshold=threshold)


def false_omission_rate(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of predicted negatives that are positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(false_omission_rate("y", "p", threshold=0.5)).item()
    0.5
    """
    return _rate("false_omission_rate", label, prediction, weight, positive, threshold=threshold)


def fnr(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """False negative rate: the share of positives that are predicted negative.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(fnr("y", "p", threshold=0.5).round(3)).item()
    0.333
    """
    return _rate("fnr", label, prediction, weight, positive, threshold=threshold)


def fpr(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """False positive rate: the share of negatives that are predicted positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(fpr("y", "p", threshold=0.5)).item()
    0.5
    """
    return _rate("fpr", label, prediction, weight, positive, threshold=threshold)


def jaccard(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Of the rows that are positive or predicted positive, the share that are both.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(jaccard("y", "p", threshold=0.5)).item()
    0.5
    """
    return _rate("jaccard", label, prediction, weight, positive, threshold=threshold)


def kappa(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Cohen's kappa: agreement beyond what chance would give.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(kappa("y", "p", threshold=0.5).round(3)).item()
    0.167
    """
    return _rate("kappa", label, prediction, weight, positive, threshold=threshold)


def lift(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Precision divided by the share of rows that are positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(lift("y", "p", threshold=0.5).round(3)).item()
    1.111
    """
    return _rate("lift", label, prediction, weight, positive, threshold=threshold)


def mcc(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Matthews' correlation between labels and predictions.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(mcc("y", "p", threshold=0.5).round(3)).item()
    0.167
    """
    return _rate("mcc", label, prediction, weight, positive, threshold=threshold)


def negative_likelihood_ratio(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The false negative rate divided by specificity.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(negative_likelihood_ratio("y", "p", threshold=0.5).round(3)).item()
    0.667
    """
    return _rate(
        "negative_likelihood_ratio", label, prediction, weight, positive, threshold=threshold
    )


def npv(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Negative predictive value: the share of predicted negatives that are negative.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(npv("y", "p", threshold=0.5)).item()
    0.5
    """
    return _rate("npv", label, prediction, weight, positive, threshold=threshold)


def positive_likelihood_ratio(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Recall divided by the false positive rate.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(positive_likelihood_ratio("y", "p", threshold=0.5).round(3)).item()
    1.333
    """
    return _rate(
        "positive_likelihood_ratio", label, prediction, weight, positive, threshold=threshold
    )


def positive_rate(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of rows that are positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(positive_rate("y", "p", threshold=0.5)).item()
    0.6
    """
    return _rate("positive_rate", label, prediction, weight, positive, threshold=threshold)


def precision(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of predicted positives that are positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(precision("y", "p", threshold=0.5).round(3)).item()
    0.667
    """
    return _rate("precision", label, prediction, weight, positive, threshold=threshold)


def recall(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of positives that are predicted positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(recall("y", "p", threshold=0.5).round(3)).item()
    0.667
    """
    return _rate("recall", label, prediction, weight, positive, threshold=threshold)


def selection_rate(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of rows that are predicted positive.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(selection_rate("y", "p", threshold=0.5)).item()
    0.6
    """
    return _rate("selection_rate", label, prediction, weight, positive, threshold=threshold)


def specificity(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of negatives that are predicted negative.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(specificity("y", "p", threshold=0.5)).item()
    0.5
    """
    return _rate("specificity", label, prediction, weight, positive, threshold=threshold)


def youden_j(
    label: IntoColumn,
    prediction: IntoColumn,
    *,
    threshold: Threshold = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """Youden's J: recall minus the false positive rate.

    `label` is the true class. `prediction` is the predicted class, or a score that counts as
    positive at or above `threshold`. `weight` is a column of row weights. `positive` names the
    positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 1, 1, 0, 0], "p": [0.9, 0.8, 0.4, 0.7, 0.1]})
    >>> frame.select(youden_j("y", "p", threshold=0.5).round(3)).item()
    0.167
    """
    return _rate("youden_j", label, prediction, weight, positive, threshold=threshold)
