"""Metrics of how scores rank the two classes, as expressions.

Each class is sorted alone, and a binary search finds how much of it lies above each positive.
Two sorts of plain integers cost far less than ranking all rows together.
"""

from functools import partial
from typing import Any, NamedTuple

import polars as pl

from scoreframe.expr import reduction
from scoreframe.expr.reduction import Group
from scoreframe.metrics import catalog
from scoreframe.metrics.definition import Metric, Reduction
from scoreframe.metrics.formula import c
from scoreframe.rules import Column, columns
from scoreframe.rules.columns import IntoColumn


class _Class(NamedTuple):
    """One class's rows, highest score first. A place is an integer that grows as scores fall."""

    places: pl.Expr
    weights: pl.Expr | None
    total: pl.Expr

    @classmethod
    def counted(cls, members: pl.Expr, score: Column, rows: Group) -> "_Class":
        # As a list, a group's scattered rows are brought together before they are sorted.
        if score.dtype.is_float():  # whose places cost several passes, so only members get them
            own = _place(score._replace(values=pl.element()))
            places = score.values.filter(members).implode().list.eval(own)
        else:
            places = _place(score).filter(members).implode()
        total = rows.total(members).cast(pl.Float64)
        return cls(places.list.sort().explode(empty_as_null=False), None, total)

    @classmethod
    def weighed(cls, members: pl.Expr, place: pl.Expr, weight: pl.Expr) -> "_Class":
        places, weights = place.filter(members), weight.filter(members)
        return cls(places.sort(), weights.sort_by(places), weights.sum())

    def before(self, places: pl.Expr) -> pl.Expr:
        """How much of this class has an earlier place than each of these."""
        counts = self.places.search_sorted(places, side="left")
        if self.weights is None:
            return counts.cast(pl.Float64)
        return pl.lit(0.0).append(self.weights.cum_sum()).gather(counts)

    def sum(self, values: pl.Expr) -> pl.Expr:
        return (values if self.weights is None else values * self.weights).sum()

    def around_ties(self) -> "_Class":
        """Each row twice: placed just before its tie, and just after."""
        both = self.places.implode().list.eval(pl.element().append(pl.element() + 1))
        weights = None if self.weights is None else self.weights.append(self.weights)
        return _Class(both.explode(empty_as_null=False), weights, self.total * 2)


def _place(score: Column) -> pl.Expr:
    return 0 - columns.ordinal(score)  # Polars cannot negate an Int128


def _value(metric: Metric, positives: _Class, negatives: _Class) -> pl.Expr:
    assert metric.reduction
    value, sums = metric.value, {"positives": positives.total, "negatives": negatives.total}
    if metric.reduction != catalog.METRICS["roc_auc"].reduction:
        sums["reduced"] = _swept(metric.reduction, positives, negatives)
        return reduction.value_of(value, sums)
    # It is the mean of the two sides of a tie, so one search of the negatives serves both.
    probes = positives.around_ties()
    above = negatives.before(probes.places)
    if positives.weights is None:
        value, sums["above"] = value.given({"reduced": c.above / 2 / c.negatives}), above.sum()
    else:  # the product of two weights could overflow
        sums["reduced"] = probes.sum(reduction.ratio(above, negatives.total)) / 2
    return reduction.value_of(value, sums)


def _swept(sweep: Reduction, positives: _Class, negatives: _Class) -> pl.Expr:
    known = {
        "tp": positives.before(positives.places + 1),
        "fp": negatives.before(positives.places + 1),
        "tp_above": positives.before(positives.places),
        "fp_above": negatives.before(positives.places),
        "positives": positives.total,
        "negatives": negatives.total,
    }
    # As fields, so that a formula that reads one twice does not sort twice.
    fields = pl.struct(known[name].alias(name) for name in sweep.of.names).implode()
    each = fields.list.eval(sweep.of.expression(pl.element().struct.field))
    values = each.explode(empty_as_null=False)
    return positives.sum(values) if sweep.how == "sum" else values.max()


def _of_ranks(metric: Metric, truth: pl.Expr, score: Column, rows: Group) -> pl.Expr:
    truth = pl.when(rows.used).then(truth)
    if rows.weight is None:
        return _value(metric, *(_Class.counted(side, score, rows) for side in (truth, ~truth)))
    # Weights multiply the uses of each column, so gather a group's rows once, into a list.
    packed = pl.struct(truth=truth, place=_place(score), weight=rows.weight).implode()
    truth, place, weight = map(pl.element().struct.field, ("truth", "place", "weight"))
    classes = (_Class.weighed(side, place, weight) for side in (truth, ~truth))
    return packed.list.agg(_value(metric, *classes))


area = partial(_of_ranks, catalog.METRICS["roc_auc"])


def _reduced(metric: Metric, *inputs: Any) -> pl.Expr:
    return reduction.binary(metric.name, partial(_of_ranks, metric), "score", *inputs)


def partial_auc(
    label: IntoColumn,
    score: IntoColumn,
    *,
    max_fpr: float,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The area under the ROC curve up to a false positive rate of `max_fpr`.

    It is standardised as by McClish, so that 0.5 is chance and 1 is perfect.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(partial_auc("y", "p", max_fpr=0.5).round(3)).item()
    0.667
    """
    metric = catalog.METRICS["partial_auc"].given(max_fpr=max_fpr)
    return _reduced(metric, label, score, weight, positive)


def recall_at_fpr(
    label: IntoColumn,
    score: IntoColumn,
    *,
    max_fpr: float,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The best recall of a threshold whose false positive rate is at most `max_fpr`, or 0.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(recall_at_fpr("y", "p", max_fpr=0.1)).item()
    0.5
    """
    metric = catalog.METRICS["recall_at_fpr"].given(max_fpr=max_fpr)
    return _reduced(metric, label, score, weight, positive)


def recall_at_precision(
    label: IntoColumn,
    score: IntoColumn,
    *,
    min_precision: float,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The best recall of a threshold whose precision is at least `min_precision`, or 0.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(recall_at_precision("y", "p", min_precision=0.6)).item()
    1.0
    """
    metric = catalog.METRICS["recall_at_precision"].given(min_precision=min_precision)
    return _reduced(metric, label, score, weight, positive)


def precision_at_recall(
    label: IntoColumn,
    score: IntoColumn,
    *,
    min_recall: float,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The best precision of a threshold whose recall is at least `min_recall`.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(precision_at_recall("y", "p", min_recall=0.8).round(3)).item()
    0.667
    """
    metric = catalog.METRICS["precision_at_recall"].given(min_recall=min_recall)
    return _reduced(metric, label, score, weight, positive)


def precision_at_top(
    label: IntoColumn,
    score: IntoColumn,
    *,
    k: int | None = None,
    share: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of positives among the rows with the highest scores.

    Give either `k`, a number of rows, or `share`, a fraction of them. Rows that tie across the cut
    share the credit.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(precision_at_top("y", "p", k=2)).item()
    0.5
    """
    metric = catalog.METRICS["precision_at_top"].given(k=k, share=share)
    return _reduced(metric, label, score, weight, positive)


def recall_at_top(
    label: IntoColumn,
    score: IntoColumn,
    *,
    k: int | None = None,
    share: float | None = None,
    weight: IntoColumn | None = None,
    positive: Any = None,
) -> pl.Expr:
    """The share of all positives that are among the rows with the highest scores.

    Give either `k`, a number of rows, or `share`, a fraction of them. Rows that tie across the cut
    share the credit.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(recall_at_top("y", "p", share=0.25)).item()
    0.5
    """
    metric = catalog.METRICS["recall_at_top"].given(k=k, share=share)
    return _reduced(metric, label, score, weight, positive)


def roc_auc(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The probability that a positive outscores a negative, a tie counting half.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(roc_auc("y", "p")).item()
    0.75
    """
    return _reduced(catalog.find("roc_auc"), label, score, weight, positive)


def gini(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The Gini coefficient, or accuracy ratio: twice the ROC AUC, minus 1.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(gini("y", "p")).item()
    0.5
    """
    return _reduced(catalog.find("gini"), label, score, weight, positive)


def average_precision(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean, over the positives, of the precision at each one's score.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(average_precision("y", "p").round(3)).item()
    0.833
    """
    return _reduced(catalog.find("average_precision"), label, score, weight, positive)


def ks(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The Kolmogorov-Smirnov statistic: the largest absolute TPR - FPR at any threshold.

    `label` is the true class, and a higher `score` means more likely positive. `weight` is a column
    of row weights. `positive` names the positive class, unless labels are Boolean or 0 and 1.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.2]})
    >>> frame.select(ks("y", "p")).item()
    0.5
    """
    return _reduced(catalog.find("ks"), label, score, weight, positive)


def averaged_area(name: str, area: pl.Expr, support: pl.Expr) -> pl.Expr:
    """From each class's AUC against the rest, over those for which it is defined.

    Where every class has been given the same weight, the plain mean is the mean over all pairs.
    """
    if name != "roc_auc_weighted":
        return area.mean()
    weight = support.filter(area.is_not_null()).sum()
    return (area * support).sum() / pl.when(weight > 0).then(weight)
