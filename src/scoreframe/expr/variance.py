"""Sampling variances of the metrics, and of paired differences, from an engine's sums.

Each is linearised: a row moves the metric by its weight times its *influence*, and the variance
adds up the squares of those moves. A sum named `*_v` counts each row as v, which is its weight
squared for sampling weights and its weight for frequency weights. For a per-row term x,
`x_v1` is sum(v x) and `x_v2` is sum(v x x).
"""

from collections.abc import Sequence
from functools import reduce
from itertools import product
from operator import add

import polars as pl

from scoreframe.expr.formulas import FRACTIONS, Counts, Sums, ratio

# The confusion cell of a (label, prediction).
_CELLS = {(1, 1): "tp", (0, 1): "fp", (1, 0): "fn", (0, 0): "tn"}
# A paired row's (label, baseline's prediction, candidate's prediction).
_OUTCOMES = tuple(product((0, 1), repeat=3))
_SIDES = {"baseline": 1, "candidate": 2}


def _total(terms: Sequence[pl.Expr]) -> pl.Expr:
    return reduce(add, terms)


def _both_classes(positive: str, negative: str) -> pl.Expr:
    return pl.col(positive) + pl.col(negative)


def _bessel(size: pl.Expr) -> pl.Expr:
    return pl.when(size > 1).then(size / (size - 1))


def _spread(term: str, centre: pl.Expr, total_v: pl.Expr) -> pl.Expr:
    """sum(v (x - centre)^2), with what rounding leaves of a constant term set to zero."""
    squares = pl.col(f"{term}_v2")
    spread = squares - 2 * centre * pl.col(f"{term}_v1") + centre * centre * total_v
    return pl.when(spread <= 1e-12 * squares).then(0.0).otherwise(spread)


def _mean(term: str, centre: pl.Expr) -> pl.Expr:
    spread = _spread(term, centre, _both_classes("positives_v", "negatives_v"))
    size = _both_classes("positive_size", "negative_size")
    return ratio(spread, _both_classes("positives", "negatives") ** 2) * _bessel(size)


def _class_mean(term: str, centre: pl.Expr, side: str) -> pl.Expr:
    spread = _spread(term, centre, pl.col(f"{side}s_v"))
    return ratio(spread, pl.col(f"{side}s") ** 2) * _bessel(pl.col(f"{side}_size"))


def _class_loss(side: str) -> pl.Expr:
    mean = ratio(pl.col(f"{side}_loss_sum"), pl.col(f"{side}s"))
    return _class_mean(f"{side}_loss", mean, side)


def _delong(mean_miss: pl.Expr) -> pl.Expr:
    sides = ("positive", "negative")
    return _total([_class_mean(f"{side}_miss", mean_miss, side) for side in sides])


def _average_precision(centre: pl.Expr) -> pl.Expr:
    gains = _spread("precision_gain", centre, pl.col("positives_v"))
    return ratio(gains + pl.col("precision_cost_v2"), pl.col("positives") ** 2)


def _influence(metric: str, counts: Counts, cell: str) -> pl.Expr:
    """The derivative in one cell of a fraction whose two parts are linear in the counts."""
    numerator, denominator = FRACTIONS[metric](counts)
    one_row = Counts(*(float(name == cell) for name in Counts._fields))
    adds_above, adds_below = FRACTIONS[metric](one_row)
    return ratio(adds_above * denominator - adds_below * numerator, denominator**2)


def _fraction(metric: str) -> pl.Expr:
    counts = Counts.from_columns()
    return _total(
        [pl.col(f"{cell}_v") * _influence(metric, counts, cell) ** 2 for cell in Counts._fields]
    )


def _without_rounding_noise(variance: pl.Expr) -> pl.Expr:
    return pl.when(variance <= 1e-24).then(0.0).otherwise(variance)


def of_metric(metric: str, value: pl.Expr) -> pl.Expr:
    """The variance of a metric that has an interval."""
    match metric:
        case "log_loss" | "brier":
            variance = _mean(metric, value)
        case "balanced_log_loss":
            variance = (_class_loss("positive") + _class_loss("negative")) / 4
        case "roc_auc":
            variance = _delong(1 - value)
        case "average_precision":
            variance = _average_precision(value)
        case "balanced_accuracy":
            variance = (_fraction("recall") + _fraction("specificity")) / 4
        case _:
            variance = _fraction(metric)
    return _without_rounding_noise(variance)


def _outcome_column(outcome: tuple[int, ...]) -> str:
    return "cell_" + "".join(map(str, outcome))


def _cell(outcome: tuple[int, ...], side: str) -> str:
    return _CELLS[outcome[0], outcome[_SIDES[side]]]


def sums_of(side: str) -> Sums:
    """The baseline's or the candidate's own sums, found among the paired ones."""

    def find(name: str) -> pl.Expr:
        if name in Counts._fields:
            outcomes = [outcome for outcome in _OUTCOMES if _cell(outcome, side) == name]
            return _total([pl.col(_outcome_column(outcome)) for outcome in outcomes])
        return pl.col(f"{side}_{name}" if name.endswith("_sum") else name)

    return find


def _paired_fraction(metric: str) -> pl.Expr:
    def influence(outcome: tuple[int, ...], side: str) -> pl.Expr:
        counts = Counts(*map(sums_of(side), Counts._fields))
        return _influence(metric, counts, _cell(outcome, side))

    squares = [
        pl.col(f"{_outcome_column(outcome)}_v")
        * (influence(outcome, "candidate") - influence(outcome, "baseline")) ** 2
        for outcome in _OUTCOMES
    ]
    return _total(squares) * _bessel(_both_classes("positive_size", "negative_size"))


def of_difference(metric: str, difference: pl.Expr) -> pl.Expr:
    """The variance of candidate - baseline, from sums of each row's difference in its terms."""
    match metric:
        case "log_loss" | "brier":
            variance = _mean(metric, difference)
        case "roc_auc":
            variance = _delong(-difference)
        case "average_precision":
            variance = _average_precision(difference)
        case _:
            variance = _paired_fraction(metric)
    return _without_rounding_noise(variance)
