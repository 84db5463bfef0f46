"""Metrics of predicted probabilities, as expressions. Scores must lie in [0, 1]."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl

from scoreframe.expr import reduction
from scoreframe.expr.reduction import Group
from scoreframe.metrics import catalog, row_terms
from scoreframe.metrics.definition import ROW_MEAN, Metric
from scoreframe.rules import Column
from scoreframe.rules.columns import IntoColumn

_TERMS: dict[object, Callable[[pl.Expr, pl.Expr], pl.Expr]] = {
    "loss": lambda truth, score: -row_terms.likelihood_of(truth, score).log(),
    "squared_error": row_terms.squared_error,
    "probability": lambda _, score: score,
}


def calibration_gap(truth: pl.Expr, probability: pl.Expr, rows: Group, bins: int) -> pl.Expr:
    """The sum over uniform bins of |sum(probability - truth)|."""
    gap = probability - truth.cast(pl.Float64)
    index = row_terms.uniform_bin(probability, bins, lambda below: below.cast(pl.Int8))
    items = pl.struct(bin=index, gap=gap if rows.weight is None else gap * rows.weight)
    field = pl.element().struct.field
    running = field("gap").cum_sum().filter(field("bin").ne_missing(field("bin").shift(-1)))
    ordered = items.filter(rows.used).implode().list.eval(pl.element().sort_by(field("bin")))
    return ordered.list.agg((running - running.shift(1, fill_value=0.0)).abs().sum())


def _of_probabilities(metric: Metric, truth: pl.Expr, score: Column, rows: Group) -> pl.Expr:
    probability = score.values.cast(pl.Float64)
    sums = {"positives": rows.total(truth), "negatives": rows.total(~truth)}
    if metric.formula == ROW_MEAN.formula:  # which spares a sum for each class
        term = _TERMS[metric.term](truth.cast(pl.Int8), probability)
        return reduction.ratio(rows.sum(term), rows.total())
    if metric.bins:
        sums["reduced"] = calibration_gap(truth, probability, rows, int(metric.bins.number()))
    else:
        term = _TERMS[metric.term](truth.cast(pl.Int8), probability)
        sums |= {"positive_sum": rows.sum(term, truth), "negative_sum": rows.sum(term, ~truth)}
    return reduction.value_of(metric.value, sums)


def _reduced(metric: Metric, *inputs: Any) -> pl.Expr:
    return reduction.binary(metric.name, partial(_of_probabilities, metric), "probability", *inputs)


def calibration_error(
    label: IntoColumn,
    score: IntoColumn,
    *,
    bins: int = 10,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The mean gap between mean score and positive rate, over `bins` bins of equal width.

    Sampling noise inflates it: on few rows, even a perfectly calibrated model's is well above 0.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(calibration_error("y", "p", bins=2).round(3)).item()
    0.25
    """
    metric = catalog.METRICS["calibration_error"].given(bins=bins)
    return _reduced(metric, label, score, weight, positive)


def log_loss(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean of -ln(probability given to the true class), clipped at the Float64 epsilon.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(log_loss("y", "p").round(3)).item()
    0.295
    """
    return _reduced(catalog.find("log_loss"), label, score, weight, positive)


def balanced_log_loss(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean of the two classes' log losses, so that a rare class counts as much.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(balanced_log_loss("y", "p").round(3)).item()
    0.271
    """
    return _reduced(catalog.find("balanced_log_loss"), label, score, weight, positive)


def normalized_entropy(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """Log loss divided by the log loss of always predicting the positive rate.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(normalized_entropy("y", "p").round(3)).item()
    0.525
    """
    return _reduced(catalog.find("normalized_entropy"), label, score, weight, positive)


def brier(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean squared difference between the probability and the label.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(brier("y", "p").round(3)).item()
    0.07
    """
    return _reduced(catalog.find("brier"), label, score, weight, positive)


def brier_skill(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """One minus the ratio of the Brier score to that of always predicting the positive rate.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(brier_skill("y", "p").round(3)).item()
    0.627
    """
    return _reduced(catalog.find("brier_skill"), label, score, weight, positive)


def calibration_ratio(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean score divided by the positive rate. Above 1, the model predicts too many.

    `label` is the true class, and `score` the predicted probability that it is positive. `weight`
    is a column of row weights. `positive` names the positive class, unless labels are Boolean or 0
    and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 0, 0], "p": [0.8, 0.4, 0.2, 0.2]})
    >>> frame.select(calibration_ratio("y", "p").round(3)).item()
    1.6
    """
    return _reduced(catalog.find("calibration_ratio"), label, score, weight, positive)
