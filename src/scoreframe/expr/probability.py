"""Losses of predicted probabilities, as expressions. Scores must lie in [0, 1]."""

from typing import Any

import polars as pl

from scoreframe.expr import formulas, reduction
from scoreframe.expr.columns import IntoColumn
from scoreframe.expr.formulas import ratio
from scoreframe.expr.reduction import Rows
from scoreframe.expr.rules import Column


def _row_log_loss(truth: pl.Expr, score: Column) -> pl.Expr:
    chance = formulas.chance_of_truth(truth.cast(pl.Float64), score.values.cast(pl.Float64))
    return -formulas.likelihood(chance).log()


def _log_loss(truth: pl.Expr, score: Column, rows: Rows) -> pl.Expr:
    return ratio(rows.sum(_row_log_loss(truth, score)), rows.total())


def _balanced_log_loss(truth: pl.Expr, score: Column, rows: Rows) -> pl.Expr:
    loss = _row_log_loss(truth, score)
    positive, negative = (ratio(rows.sum(loss, side), rows.total(side)) for side in (truth, ~truth))
    return (positive + negative) / 2


def _brier(truth: pl.Expr, score: Column, rows: Rows) -> pl.Expr:
    error = formulas.squared_error(truth.cast(pl.Float64), score.values.cast(pl.Float64))
    return ratio(rows.sum(error), rows.total())


def log_loss(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean of -ln(probability given to the true class), clipped at the Float64 epsilon."""
    return reduction.binary("log_loss", _log_loss, "probability", label, score, weight, positive)


def balanced_log_loss(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean of the two classes' log losses, so that a rare class counts as much as the other."""
    return reduction.binary(
        "balanced_log_loss", _balanced_log_loss, "probability", label, score, weight, positive
    )


def brier(
    label: IntoColumn, score: IntoColumn, *, weight: IntoColumn | None = None, positive: Any = None
) -> pl.Expr:
    """The mean squared difference between the probability and the label.

    >>> pl.DataFrame({"y": [1, 0], "p": [0.5, 0.0]}).select(brier("y", "p")).item()
    0.125
    """
    return reduction.binary("brier", _brier, "probability", label, score, weight, positive)
