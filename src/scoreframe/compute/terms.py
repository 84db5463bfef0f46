"""What each row, or run of tied rows, adds to the sums that the formulas read.

For a term x, `x_sum` is sum(w x). Variances also need `x_v1` = sum(v x) and `x_v2` = sum(v x x),
where v is a row's weight squared for sampling weights, and its weight for frequency weights.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from scoreframe.compute.query import Evaluation
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Sweep, ratio
from scoreframe.expr import formulas

Terms = dict[str, pl.Expr]


class Mass(NamedTuple):
    """How much a row or run counts: `w` in a metric and `v` in its variance, if one is wanted."""

    w: pl.Expr
    v: pl.Expr | None

    def times(self, factor: pl.Expr) -> "Mass":
        return Mass(self.w * factor, None if self.v is None else self.v * factor)

    def counts(self, name: str) -> Terms:
        return {name: self.w} if self.v is None else {name: self.w, f"{name}_v": self.v}

    def moments(self, name: str, term: pl.Expr) -> Terms:
        if self.v is None:
            return {}
        return {f"{name}_v1": self.v * term, f"{name}_v2": self.v * term * term}

    def mean(self, name: str, term: pl.Expr) -> Terms:
        return {f"{name}_sum": self.w * term, **self.moments(name, term)}


class Classes(NamedTuple):
    positive: Mass
    negative: Mass

    @property
    def both(self) -> Mass:
        (w, v), (other_w, other_v) = self
        return Mass(w + other_w, None if v is None or other_v is None else v + other_v)


def of_rows(
    positive: pl.Expr, negative: pl.Expr, weight: pl.Expr | None, evaluation: Evaluation
) -> tuple[Classes, Terms]:
    """From a flag for each class, both 0 in a skipped row: its masses and the classes' totals."""
    is_frequency = evaluation.weight_kind == "frequency"

    def mass(flag: pl.Expr) -> Mass:
        w = flag if weight is None else flag * weight
        v = w if weight is None or is_frequency else w * weight
        return Mass(w, None if evaluation.confidence is None else v)

    classes = Classes(mass(positive), mass(negative))
    terms = {
        "n": positive + negative,
        "n_positive": positive,
        "n_missing": 1 - (positive + negative),
        **classes.positive.counts("positives"),
        **classes.negative.counts("negatives"),
    }
    if evaluation.confidence is not None:
        terms["positive_size"] = classes.positive.w if is_frequency else positive
        terms["negative_size"] = classes.negative.w if is_frequency else negative
    return classes, terms


def of_runs(lib: Any, evaluation: Evaluation) -> Classes:
    def mass(side: str) -> Mass:
        v = lib.col(side if evaluation.weight_kind == "frequency" else f"{side}_squares")
        return Mass(lib.col(side), None if evaluation.confidence is None else v)

    return Classes(mass("positive"), mass("negative"))


def with_row_terms(rows: Rows, evaluation: Evaluation) -> pl.LazyFrame:
    """Add, as far as needed, each model's `<model>_called`, `_log_likelihood` and `_brier`."""
    table, models = rows.table, rows.query.models
    staged, logged = {}, []
    for model in models:
        rows.checks(evaluation, model)  # a wrong type must fail before it is computed with
        if evaluation.reads_hard_labels:
            staged[f"{model}_called"] = table.flag(rows.is_positive(model))
        elif evaluation.threshold is not None and evaluation.needs("count", "threshold"):
            passes = table.passes(rows.column(model), evaluation.threshold)
            staged[f"{model}_called"] = table.flag(passes)
        if evaluation.needs("probability"):
            # Nothing checks a skipped row, which may hold NaN.
            score = table.lib.when(rows.used(model)).then(table.probability(rows.column(model)))
            truth = table.flag(rows.is_positive())
            staged[f"{model}_brier"] = formulas.squared_error(truth, score)
            logged.append(f"{model}_log_likelihood")
            staged[logged[-1]] = formulas.likelihood(formulas.chance_of_truth(truth, score))
    return table.logarithms(rows.frame.with_columns(**staged), logged) if staged else rows.frame


def masked_weight(rows: Rows, models: Sequence[str]) -> pl.Expr | None:
    """Null in a skipped row, whose weight nothing checks."""
    if rows.weight is None:
        return None
    return rows.table.lib.when(rows.used(*models)).then(rows.weight)  # type: ignore[no-any-return]


def with_rank_terms(sweep: Sweep, lib: Any, evaluation: Evaluation) -> pl.LazyFrame:
    """Add to each run the terms of the ranking metrics. Those that go unused cost nothing."""
    positive, negative, tp, fp = map(lib.col, ("positive", "negative", "tp", "fp"))
    positives, negatives = lib.col("tp_total"), lib.col("fp_total")
    negative_v = of_runs(lib, evaluation).negative.v
    has_spread = negative_v is not None and "average_precision" in evaluation.metrics
    running = {"tp": positive, "fp": negative, **({"fp_v": negative_v} if has_spread else {})}
    runs = sweep.accumulate(sweep.runs, running).with_columns(
        # The share of the other class that is ranked on the wrong side of a row.
        positive_miss=ratio(lib, fp - negative / 2, negatives),
        negative_miss=ratio(lib, positives - tp + positive / 2, positives),
        precision=tp / (tp + fp),
        gap=(ratio(lib, tp, positives) - ratio(lib, fp, negatives)).abs(),
    )
    if not has_spread:
        return runs

    precision = lib.col("precision")
    typical_negative = ratio(lib, lib.col("fp_v_total"), negatives).fill_null(0.0)
    without_one = tp + (fp - typical_negative).clip(0.0)
    effects = {
        "lift": positive * (fp / (tp + fp)) / (tp + fp),
        "drag": ratio(lib, positive * precision, without_one).fill_null(0.0),
    }
    runs = sweep.accumulate(runs, effects)
    here_and_below = {
        name: lib.col(f"{name}_total") - lib.col(name) + own for name, own in effects.items()
    }
    return runs.with_columns(
        # A row changes the precision at every positive that it outranks or ties.
        precision_gain=precision + here_and_below["lift"],
        precision_cost=here_and_below["drag"],
        cautious_precision=tp / (tp + fp + typical_negative / 4),
    )
