"""Metrics of how scores rank the two classes, as expressions.

Each class is sorted alone, and a binary search finds how much of it lies above each positive.
Two sorts of plain integers cost far less than ranking all rows together.
"""

from typing import Any, NamedTuple

import polars as pl

from scoreframe.expr import columns, reduction
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.formulas import ratio
from scoreframe.expr.reduction import Rows
from scoreframe.expr.rules import Column


class _Class(NamedTuple):
    """One class's rows, highest score first. A place is an integer that grows as scores fall."""

    places: pl.Expr
    weights: pl.Expr | None
    total: pl.Expr

    @classmethod
    def of(cls, members: pl.Expr, score: Column, rows: Rows) -> "_Class":
        inside = rows.used & members
        places = (-columns.ordinal(score)).filter(inside)
        weights = None if rows.weight is None else rows.weight.filter(inside).sort_by(places)
        return cls(places.sort(), weights, rows.total(members).cast(pl.Float64))

    def before(self, places: pl.Expr) -> pl.Expr:
        """How much of this class has an earlier place than each of these."""
        counts = self.places.search_sorted(places, side="left")
        if self.weights is None:
            return counts.cast(pl.Float64)
        return pl.lit(0.0).append(self.weights.cum_sum()).gather(counts)

    def around_ties(self) -> pl.Expr:
        """The places just before each row's tie, then the places just after."""
        return self.places.append(self.places + 1)


def _classes(truth: pl.Expr, score: Column, rows: Rows) -> tuple[_Class, _Class]:
    return _Class.of(truth, score, rows), _Class.of(~truth, score, rows)


def area(truth: pl.Expr, score: Column, rows: Rows) -> pl.Expr:
    positives, negatives = _classes(truth, score, rows)
    # A negative above a positive is counted on both sides of the tie, a tied one on one side.
    misses = negatives.before(positives.around_ties())
    if positives.weights is not None:
        misses *= positives.weights.append(positives.weights)
    return 1 - ratio(ratio(misses.sum(), negatives.total), positives.total * 2)


def _average_precision(truth: pl.Expr, score: Column, rows: Rows) -> pl.Expr:
    positives, negatives = _classes(truth, score, rows)
    after_tie = positives.places + 1
    precision = 1 / (1 + negatives.before(after_tie) / positives.before(after_tie))
    if positives.weights is not None:
        precision *= positives.weights
    return ratio(precision.sum(), positives.total)


def _ks(truth: pl.Expr, score: Column, rows: Rows) -> pl.Expr:
    positives, negatives = _classes(truth, score, rows)
    # TPR - FPR peaks just after a positive, and is lowest just before one.
    tpr, fpr = (
        ratio(side.before(positives.around_ties()), side.total) for side in (positives, negatives)
    )
    return (tpr - fpr).abs().max()


def roc_auc(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The chance that a positive outscores a negative, a tie counting half.

    >>> frame = pl.DataFrame({"y": [0, 1, 0, 1], "p": [0.2, 0.6, 0.6, 0.9]})
    >>> frame.select(roc_auc("y", "p")).item()
    0.875
    """
    return reduction.binary("roc_auc", area, "score", label, score, weight, positive)


def average_precision(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean, over the positives, of the precision at each one's score."""
    return reduction.binary(
        "average_precision", _average_precision, "score", label, score, weight, positive
    )


def ks(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The Kolmogorov-Smirnov statistic: the largest absolute TPR - FPR at any threshold."""
    return reduction.binary("ks", _ks, "score", label, score, weight, positive)
