"""The metrics of predicted probabilities."""

from math import inf

from scoreframe.metrics.definition import UNBOUNDED, UNIT, Metric, count
from scoreframe.metrics.formula import c, first, ln

MOST_BINS = 10**15  # Float64 tells the edges of that many apart

_total = c.positives + c.negatives
_mean = (c.positive_sum + c.negative_sum) / _total
_positive_rate, _negative_rate = c.positives / _total, c.negatives / _total
_entropy = -(_positive_rate * ln(_positive_rate) + _negative_rate * ln(_negative_rate))

METRICS = (
    Metric(
        "log_loss",
        "probability",
        "The mean of -ln(probability given to the true class), clipped at the Float64 epsilon.",
        _mean,
        "lower",
        UNBOUNDED,
        term="loss",
    ),
    Metric(
        "balanced_log_loss",
        "probability",
        "The mean of the two classes' log losses, so that a rare class counts as much.",
        (c.positive_sum / c.positives + c.negative_sum / c.negatives) / 2,
        "lower",
        UNBOUNDED,
        term="loss",
    ),
    Metric(
        "normalized_entropy",
        "probability",
        "Log loss over that of always predicting the share of positives.",
        _mean / _entropy,
        "lower",
        UNBOUNDED,
        term="loss",
    ),
    Metric(
        "brier",
        "probability",
        "The mean squared difference between the probability and the label.",
        _mean,
        "lower",
        UNIT,
        term="squared_error",
    ),
    Metric(
        "brier_skill",
        "probability",
        "1 - Brier over that of always predicting the share of positives.",
        1 - _mean / (_positive_rate * _negative_rate),
        "higher",
        (-inf, 1.0),
        term="squared_error",
    ),
    Metric(
        "calibration_ratio",
        "probability",
        "The mean score over the share of positives.",
        (c.positive_sum + c.negative_sum) / c.positives,
        None,
        UNBOUNDED,
        term="probability",
    ),
    Metric(
        "calibration_error",
        "probability",
        "The weighted mean gap between mean score and share of positives, in `bins` equal bins.",
        first(c.reduced, 0) / _total,
        "lower",
        arguments=(count("bins", "20", MOST_BINS, default=10),),
        bins=c.bins,
    ),
)
