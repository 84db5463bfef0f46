"""Confidence intervals and normal tests, from a value and its variance."""

from statistics import NormalDist

import polars as pl

from scoreframe.expr.formulas import FRACTIONS, Counts, ratio
from scoreframe.metrics import catalog

Ends = tuple[pl.Expr, pl.Expr]


def z_score(confidence: float) -> float:
    # From the lower tail, where a confidence near 1 loses no digits.
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def has_enough_rows(min_class_size: int) -> pl.Expr:
    return pl.min_horizontal("positive_size", "negative_size") >= min_class_size


def _wilson(metric: str, share: pl.Expr, variance: pl.Expr, z: float) -> Ends:
    _, weight = FRACTIONS[metric](Counts.from_columns())
    _, weight_v = FRACTIONS[metric](Counts.from_columns("{}_v"))
    size = (
        pl.when(variance > 0)
        .then(share * (1 - share) / variance)
        .otherwise(ratio(weight**2, weight_v))  # Kish's
    )
    centre = share * size + z * z / 2
    reach = z * (share * (1 - share) * size + z * z / 4).sqrt()
    low, high = ((end / (size + z * z)).clip(0, 1) for end in (centre - reach, centre + reach))
    return (
        pl.when(share == 0).then(0.0).otherwise(low),
        pl.when(share == 1).then(1.0).otherwise(high),
    )


def _scale_odds(share: pl.Expr, log_factor: pl.Expr) -> pl.Expr:
    return share / (share + (1 - share) * (-log_factor).exp())


def _logit(metric: str, value: pl.Expr, reach: pl.Expr) -> Ends:
    half_width = ratio(reach, value * (1 - value))
    start = value
    if metric == "average_precision":  # biased upwards where heavy negatives are sparse
        start = ratio(pl.col("cautious_precision_sum"), pl.col("positives"))
    return _scale_odds(start, -half_width), _scale_odds(value, half_width)


def _log(value: pl.Expr, reach: pl.Expr) -> Ends:
    factor = ratio(reach, value).exp()
    return value / factor, value * factor


def ends(metric: str, value: pl.Expr, variance: pl.Expr, z: float, min_class_size: int) -> Ends:
    """The interval of a metric that has one, by the catalog's method."""
    method = catalog.METRICS[metric].interval
    if method == "wilson":
        return _wilson(metric, value, variance, z)
    reach = pl.when(has_enough_rows(min_class_size), variance > 0).then(z * variance.sqrt())
    return _logit(metric, value, reach) if method == "logit" else _log(value, reach)


def p_value(difference: pl.Expr, error: pl.Expr, margin: float) -> pl.Expr:
    """The chance of a difference this large in either direction, were the true one `margin`."""

    def upper_tail(distance: pl.Expr) -> pl.Expr:
        return (distance / error / 2**0.5).erfc() / 2

    size = difference.abs()
    return (upper_tail(size - margin) + upper_tail(size + margin)).clip(upper_bound=1.0)
