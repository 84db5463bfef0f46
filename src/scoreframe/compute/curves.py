"""ROC and precision-recall curves and the best threshold: points of the sweep that gives AUC."""

from collections.abc import Callable
from typing import Any

import polars as pl

from scoreframe.compute.metrics import additive_sums, beside
from scoreframe.compute.query import Evaluation, Goal, Query, threshold_dtype
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Sweep, Table, aggregate, ratio
from scoreframe.expr import formulas
from scoreframe.expr.formulas import Counts

_SLACK = 1e-12  # sums of weights round, which must not decide between equal thresholds
_CELLS = Counts._fields


def roc_curve(table: Table, query: Query, max_points: int | None) -> pl.DataFrame:
    def curve(sweep: Sweep, segments: pl.DataFrame) -> pl.DataFrame:
        points = sweep.fetch(_thinned(sweep, table.lib, max_points, opening_points=1))
        opening = segments.select(*query.keys, tp=0, fp=0, fn="positives", tn="negatives")
        return pl.concat([opening, _descending(points)], how="diagonal_relaxed")

    counts = Counts.from_columns()
    return _each_model(table, query, curve).with_columns(
        formulas.rate("fpr", counts), formulas.rate("recall", counts).alias("tpr")
    )


def pr_curve(table: Table, query: Query, max_points: int | None) -> pl.DataFrame:
    def curve(sweep: Sweep, _: pl.DataFrame) -> pl.DataFrame:
        return _descending(sweep.fetch(_thinned(sweep, table.lib, max_points, opening_points=0)))

    rates = [formulas.value(metric) for metric in ("precision", "recall")]
    return _each_model(table, query, curve).with_columns(rates).drop(_CELLS)


def best_threshold(table: Table, query: Query, goal: Goal) -> pl.DataFrame:
    lib = table.lib

    def rate(metric: str) -> pl.Expr:
        return ratio(lib, *formulas.FRACTIONS[metric](Counts(*map(lib.col, _CELLS))))

    def best(sweep: Sweep, segments: pl.DataFrame) -> pl.DataFrame:
        allowed = _points(sweep, lib).with_columns(merit=rate(goal.maximize))
        for metric, floor in goal.at_least.items():
            allowed = allowed.filter(rate(metric) >= floor - _SLACK)
        allowed = sweep.with_highest(allowed, "top", lib.col("merit"))
        equals = allowed.filter(lib.col("merit") >= lib.col("top") - _SLACK)
        found = sweep.fetch(aggregate(equals, sweep.keys, _highest_point(lib)))
        return beside(segments.select(query.keys), found, query.keys)

    return _each_model(table, query, best).with_columns(map(formulas.value, goal.reported))


def _each_model(
    table: Table, query: Query, points: Callable[[Sweep, pl.DataFrame], pl.DataFrame]
) -> pl.DataFrame:
    rows = Rows(table, query, is_read_again=True)
    count = pl.Float64 if query.is_weighted else pl.Int64
    return pl.concat(
        points(rows.table.sweep(rows.scored(model), query.keys, rows.column(model)), sums).select(
            *query.keys,
            pl.lit(model).alias("model"),
            pl.col("threshold").cast(threshold_dtype(query)),
            pl.col(_CELLS).cast(count),
        )
        for model, sums in additive_sums(rows, Evaluation(("roc_auc",))).items()
    )


def _points(sweep: Sweep, lib: Any) -> pl.LazyFrame:
    """The confusion counts at `score >= threshold`, and each point's position on its curve."""
    running = {
        "tp": lib.col("positive"),
        "fp": lib.col("negative"),
        "position": lib.col("n").clip(1, 1),
    }
    return sweep.accumulate(sweep.runs, running).with_columns(
        fn=lib.col("tp_total") - lib.col("tp"), tn=lib.col("fp_total") - lib.col("fp")
    )


def _highest_point(lib: Any) -> dict[str, pl.Expr]:
    """Of several points, the one with the highest threshold: counts move one way along a curve."""
    lowest = {name: lib.col(name).min() for name in ("tp", "fp")}
    return lowest | {name: lib.col(name).max() for name in ("threshold", "fn", "tn")}


def _thinned(sweep: Sweep, lib: Any, max_points: int | None, opening_points: int) -> pl.LazyFrame:
    """The last point, and the first of each equal step along the ROC curve.

    Steps are in TPR + FPR, not in rows, so rare positives get half of them.
    """
    points = _points(sweep, lib)
    if max_points is None:
        return points.select(*sweep.keys, "threshold", *_CELLS)
    position, length = lib.col("position"), lib.col("position_total")
    tpr, fpr = (
        ratio(lib, lib.col(cell), lib.col(f"{cell}_total")).fill_null(0.0) for cell in ("tp", "fp")
    )
    step = ((tpr + fpr) / 2 * (max_points - 1) + 1e-9).floor().clip(0, max_points - 2)
    if not opening_points:
        step = lib.when(position == 1).then(0.0).otherwise(step)
    stays = (length + opening_points <= max_points) | (position == length)
    stepped = points.with_columns(step=lib.when(stays).then(position * -1).otherwise(step))
    if opening_points:
        stepped = stepped.filter(lib.col("step") != 0)
    return aggregate(stepped, (*sweep.keys, "step"), _highest_point(lib))


def _descending(points: pl.DataFrame) -> pl.DataFrame:
    return points.sort("threshold", descending=True)
