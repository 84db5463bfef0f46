"""Formulas of the multiclass metrics.

Each reduces columns that hold one row per class: that class's counts against all the others.
"""

from typing import Literal, NamedTuple

import polars as pl

from scoreframe.expr.reduction import ratio
from scoreframe.metrics import catalog

Average = Literal["micro", "macro", "weighted"]
AVERAGES: tuple[Average, ...] = ("micro", "macro", "weighted")
RATES = ("precision", "recall", "f1")


class Tallies(NamedTuple):
    """Float columns: the weight that a class got right, wrongly claimed, and missed."""

    tp: pl.Expr
    fp: pl.Expr
    fn: pl.Expr

    @property
    def support(self) -> pl.Expr:
        return self.tp + self.fn

    @property
    def predicted(self) -> pl.Expr:
        return self.tp + self.fp


def class_rate(metric: str, t: Tallies) -> pl.Expr:
    """Precision, recall or F1 of each class. None of them reads the true negatives."""
    return catalog.find(metric).formula.expression(t._asdict().__getitem__).alias(metric)


def averaged(metric: str, average: Average, t: Tallies) -> pl.Expr:
    if average == "micro":
        return class_rate(metric, Tallies(*(cell.sum() for cell in t)))
    rates = class_rate(metric, t).fill_null(0.0)
    if average == "weighted":
        return weighted_mean(rates, t.support)
    return pl.when(t.support.sum() > 0).then(rates.mean())


def weighted_mean(values: pl.Expr, weights: pl.Expr) -> pl.Expr:
    """Over the values that are defined."""
    return ratio((values * weights).sum(), (weights * values.is_not_null()).sum())


def accuracy(t: Tallies) -> pl.Expr:
    return averaged("recall", "micro", t)


def balanced_accuracy(t: Tallies) -> pl.Expr:
    recalls = class_rate("recall", t)
    return pl.when(recalls.count() > 1).then(recalls.mean())


def mcc(t: Tallies) -> pl.Expr:
    variances = _mismatch(t.support, t.support) * _mismatch(t.predicted, t.predicted)
    return ratio(_covariance(t), variances.sqrt()).clip(-1.0, 1.0)


def kappa(t: Tallies) -> pl.Expr:
    return ratio(_covariance(t), _mismatch(t.support, t.predicted))


def _covariance(t: Tallies) -> pl.Expr:
    """The numerator of each class's binary MCC, summed."""
    tn = t.support.sum() - t.support - t.fp
    return (t.tp * tn - t.fp * t.fn).sum()


def _mismatch(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """The weight of all pairs of different classes: exactly 0 where there is only one class."""
    return (first * (second.sum() - second)).sum()
