"""Metrics of how scores rank the two classes, as expressions.

Each class is sorted alone, and a binary search finds how much of it lies above each positive.
Two sorts of plain integers cost far less than ranking all rows together.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from scoreframe.expr import columns, reduction
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.reduction import Rows
from scoreframe.expr.rules import Column


class _Class(NamedTuple):
    """One class's rows, highest score first. A place is an integer that grows as scores fall."""

    places: pl.Expr
    weights: pl.Expr | None
    total: pl.Expr  # null for an absent class, which leaves the metric undefined

    @classmethod
    def of(cls, members: pl.Expr, place: pl.Expr, weight: pl.Expr | None) -> "_Class":
        places = place.filter(members)
        if weight is None:
            # As a list, a group's scattered rows are brought together before they are sorted.
            ordered = places.implode().list.sort().explode(empty_as_null=False)
            return cls(ordered, None, members.sum().replace(0, None))
        weights = weight.filter(members)
        return cls(places.sort(), weights.sort_by(places), weights.sum().replace(0, None))

    def before(self, places: pl.Expr) -> pl.Expr:
        """How much of this class has an earlier place than each of these."""
        counts = self.places.search_sorted(places, side="left")
        if self.weights is None:
            return counts.cast(pl.Float64)
        return pl.lit(0.0).append(self.weights.cum_sum()).gather(counts)

    def mean(self, values: pl.Expr) -> pl.Expr:
        if self.weights is None:
            return values.mean()
        return (values * self.weights).sum() / self.total

    def around_ties(self) -> "_Class":
        """Each row twice: placed just before its tie, and just after."""
        both = self.places.implode().list.eval(pl.element().append(pl.element() + 1))
        weights = None if self.weights is None else self.weights.append(self.weights)
        return _Class(both.explode(empty_as_null=False), weights, self.total * 2)


def _over_classes(
    formula: Callable[[_Class, _Class], pl.Expr], truth: pl.Expr, score: Column, rows: Rows
) -> pl.Expr:
    def apply(truth: pl.Expr, place: pl.Expr, weight: pl.Expr | None) -> pl.Expr:
        positives, negatives = (_Class.of(side, place, weight) for side in (truth, ~truth))
        return formula(positives, negatives).clip(0.0, 1.0)  # sums of weights round

    truth = pl.when(rows.used).then(truth)
    place = 0 - columns.ordinal(score)  # Polars cannot negate an Int128
    if rows.weight is None:
        return apply(truth, place, None)
    # Weights multiply the uses of each column, so gather a group's rows once, into a list.
    fields = {"truth": truth, "place": place, "weight": rows.weight}
    packed = pl.struct(values.alias(name) for name, values in fields.items()).implode()
    return packed.list.agg(apply(*map(pl.element().struct.field, fields)))


def _area(positives: _Class, negatives: _Class) -> pl.Expr:
    # A negative above a positive is counted on both sides of the tie, a tied one on one side.
    probes = positives.around_ties()
    return 1 - probes.mean(negatives.before(probes.places)) / negatives.total


def _average_precision(positives: _Class, negatives: _Class) -> pl.Expr:
    after_tie = positives.places + 1
    return positives.mean(1 / (1 + negatives.before(after_tie) / positives.before(after_tie)))


def _ks(positives: _Class, negatives: _Class) -> pl.Expr:
    # TPR - FPR peaks just after a positive, and is lowest just before one.
    probes = positives.around_ties().places
    tpr, fpr = (side.before(probes) / side.total for side in (positives, negatives))
    return (tpr - fpr).abs().max()


area = partial(_over_classes, _area)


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
    formula = partial(_over_classes, _average_precision)
    return reduction.binary("average_precision", formula, "score", label, score, weight, positive)


def ks(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The Kolmogorov-Smirnov statistic: the largest absolute TPR - FPR at any threshold."""
    formula = partial(_over_classes, _ks)
    return reduction.binary("ks", formula, "score", label, score, weight, positive)
