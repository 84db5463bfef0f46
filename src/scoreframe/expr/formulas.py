"""Formulas that turn sums into metrics.

The threshold metrics are fractions of the confusion counts. Only arithmetic operators appear in
them, so warehouse columns can stand in for Polars expressions. Keeping numerator and denominator
apart gives one place where undefined becomes null, and lets the intervals linearise a metric
without restating it.
"""

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import polars as pl

EPSILON = 2.220446049250313e-16  # log loss clips here, whatever the column's type

Fraction = tuple[Any, Any]
Sums = Callable[[str], pl.Expr]  # finds a sum by its name


class Counts(NamedTuple):
    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @classmethod
    def from_columns(cls, pattern: str = "{}") -> "Counts":
        return cls(*(pl.col(pattern.format(cell)) for cell in cls._fields)).as_floats()

    def as_floats(self) -> "Counts":
        """Products of integer counts could overflow."""
        return Counts(*(cell.cast(pl.Float64) for cell in self))


def ratio(numerator: pl.Expr, denominator: pl.Expr) -> pl.Expr:
    """Null, never NaN, where the metric is undefined."""
    return numerator / pl.when(denominator != 0).then(denominator)


def fbeta(c: Counts, beta: float) -> Fraction:
    hits = c.tp * (1 + beta**2)
    return hits, hits + c.fn * beta**2 + c.fp


def _balanced_accuracy(c: Counts) -> Fraction:
    positives, negatives = c.tp + c.fn, c.fp + c.tn
    return c.tp * negatives + c.tn * positives, positives * negatives * 2


def _mcc(c: Counts) -> Fraction:
    predicted, actual = (c.tp + c.fp) * (c.fn + c.tn), (c.tp + c.fn) * (c.fp + c.tn)
    return c.tp * c.tn - c.fp * c.fn, (predicted * actual) ** 0.5


def _kappa(c: Counts) -> Fraction:
    chance_disagreement = (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)
    return (c.tp * c.tn - c.fp * c.fn) * 2, chance_disagreement


FRACTIONS: dict[str, Callable[[Counts], Fraction]] = {
    "accuracy": lambda c: (c.tp + c.tn, c.tp + c.tn + c.fp + c.fn),
    "precision": lambda c: (c.tp, c.tp + c.fp),
    "recall": lambda c: (c.tp, c.tp + c.fn),
    "f1": lambda c: fbeta(c, 1.0),
    "specificity": lambda c: (c.tn, c.tn + c.fp),
    "npv": lambda c: (c.tn, c.tn + c.fn),
    "fpr": lambda c: (c.fp, c.tn + c.fp),
    "fnr": lambda c: (c.fn, c.tp + c.fn),
    "balanced_accuracy": _balanced_accuracy,
    "mcc": _mcc,
    "kappa": _kappa,
}


def likelihood(chance_of_truth: pl.Expr) -> pl.Expr:
    """What log loss takes the logarithm of."""
    return chance_of_truth.clip(EPSILON, 1 - EPSILON)


def chance_of_truth(is_positive: pl.Expr, probability: pl.Expr) -> pl.Expr:
    """The probability given to the true class. `is_positive` is the number 1 or 0."""
    return (probability - (1 - is_positive)).abs()


def squared_error(is_positive: pl.Expr, probability: pl.Expr) -> pl.Expr:
    return (probability - is_positive) ** 2


def rate(metric: str, counts: Counts) -> pl.Expr:
    return ratio(*FRACTIONS[metric](counts)).alias(metric)


def value(metric: str, sums: Sums = pl.col) -> pl.Expr:
    """Any metric of the catalog, by default from the columns of an engine's table of sums."""

    def mean(term: str, *classes: str) -> pl.Expr:
        return ratio(sums(f"{term}_sum"), reduce(add, map(sums, classes)))

    if metric in FRACTIONS:
        return rate(metric, Counts(*map(sums, Counts._fields)).as_floats())
    match metric:
        case "roc_auc":
            result: pl.Expr = pl.when(sums("negatives") > 0).then(
                1 - mean("positive_miss", "positives").clip(upper_bound=1.0)
            )
        case "average_precision":
            result = mean("precision", "positives").clip(upper_bound=1.0)
        case "log_loss" | "brier":
            result = mean(metric, "positives", "negatives")
        case "balanced_log_loss":
            result = (mean("positive_loss", "positives") + mean("negative_loss", "negatives")) / 2
        case _:  # the counts and `ks` need no finishing
            result = sums(metric)
    return result.alias(metric)
