"""The metrics of the confusion counts.

They multiply only ratios of counts, since a product of sums of weights could overflow.
"""

from scoreframe.metrics.definition import (
    SIGNED,
    UNBOUNDED,
    UNIT,
    Among,
    Argument,
    Better,
    Bounds,
    Metric,
)
from scoreframe.metrics.formula import Formula, c, sqrt, square

tp, fp, fn, tn = c.tp, c.fp, c.fn, c.tn
positives, negatives, called, uncalled = tp + fn, fp + tn, tp + fp, fn + tn
total = tp + tn + fp + fn
TRIALS: dict[Among, Formula] = {
    "all": total,
    "positives": positives,
    "negatives": negatives,
    "called": called,
    "uncalled": uncalled,
}


def _count(cell: str, better: Better, meaning: str) -> Metric:
    return Metric(cell, "count", meaning, c[cell], better, UNBOUNDED)


def _proportion(name: str, hits: Formula, among: Among, better: Better, meaning: str) -> Metric:
    """Its interval is Wilson's."""
    formula = hits / TRIALS[among]
    return Metric(name, "threshold", meaning, formula, better, term="called", among=among)


def _rate(
    name: str, formula: Formula, better: Better, bounds: Bounds, meaning: str, *arguments: Argument
) -> Metric:
    return Metric(name, "threshold", meaning, formula, better, bounds, "called", None, arguments)


_youden_j = tp / positives - fp / negatives
_chance_disagreement = called / total * (negatives / total) + uncalled / total * (positives / total)
_beta_hits = (1 + square(c.beta)) * tp

METRICS = (
    _count("tp", "higher", "True positives."),
    _count("fp", "lower", "False positives."),
    _count("fn", "lower", "False negatives."),
    _count("tn", "higher", "True negatives."),
    _proportion("accuracy", tp + tn, "all", "higher", "The share of predictions that are right."),
    _proportion(
        "precision", tp, "called", "higher", "The share of predicted positives that are positive."
    ),
    _proportion(
        "recall", tp, "positives", "higher", "The share of positives that are predicted positive."
    ),
    _rate(
        "f1",
        2 * tp / (2 * tp + fp + fn),
        "higher",
        UNIT,
        "The harmonic mean of precision and recall.",
    ),
    _rate(
        "fbeta",
        _beta_hits / (_beta_hits + square(c.beta) * fn + fp),
        "higher",
        UNIT,
        "The F-score that holds recall `beta` times as important as precision.",
        Argument("beta", (c.beta >= 0) & (c.beta <= 1e100), "finite and >= 0", "2"),
    ),
    _rate(
        "jaccard",
        tp / (tp + fp + fn),
        "higher",
        UNIT,
        "Of the rows that are positive or predicted positive, the share that are both.",
    ),
    _proportion(
        "specificity",
        tn,
        "negatives",
        "higher",
        "The share of negatives that are predicted negative.",
    ),
    _proportion(
        "npv",
        tn,
        "uncalled",
        "higher",
        "Negative predictive value: the share of predicted negatives that are negative.",
    ),
    _proportion(
        "fpr",
        fp,
        "negatives",
        "lower",
        "False positive rate: the share of negatives that are predicted positive.",
    ),
    _proportion(
        "fnr",
        fn,
        "positives",
        "lower",
        "False negative rate: the share of positives that are predicted negative.",
    ),
    _proportion(
        "false_discovery_rate",
        fp,
        "called",
        "lower",
        "The share of predicted positives that are negative.",
    ),
    _proportion(
        "false_omission_rate",
        fn,
        "uncalled",
        "lower",
        "The share of predicted negatives that are positive.",
    ),
    _rate(
        "balanced_accuracy",
        (tp / positives + tn / negatives) / 2,
        "higher",
        UNIT,
        "The mean of recall and specificity.",
    ),
    _rate("youden_j", _youden_j, "higher", SIGNED, "Recall less the false positive rate."),
    _rate(
        "mcc",
        _youden_j * sqrt(positives / called * (negatives / uncalled)),
        "higher",
        SIGNED,
        "Matthews' correlation between labels and predictions.",
    ),
    _rate(
        "kappa",
        1 - (fp + fn) / total / _chance_disagreement,
        "higher",
        SIGNED,
        "Cohen's kappa: agreement beyond what chance would give.",
    ),
    _rate(
        "positive_likelihood_ratio",
        tp / positives / (fp / negatives),
        "higher",
        UNBOUNDED,
        "Recall over the false positive rate.",
    ),
    _rate(
        "negative_likelihood_ratio",
        fn / positives / (tn / negatives),
        "lower",
        UNBOUNDED,
        "The false negative rate over specificity.",
    ),
    _rate(
        "lift",
        tp / called / (positives / total),
        "higher",
        UNBOUNDED,
        "Precision over the share of rows that are positive.",
    ),
    _proportion(
        "selection_rate", called, "all", None, "The share of rows that are predicted positive."
    ),
    _proportion("positive_rate", positives, "all", None, "The share of rows that are positive."),
)
