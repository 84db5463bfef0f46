"""`compare`: sums of each row's difference between a candidate and the baseline."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import polars as pl

from scoreframe.compute import terms
from scoreframe.compute.finish import comparison
from scoreframe.compute.metrics import beside, checked_by_model, class_flags, rolled_up
from scoreframe.compute.query import Evaluation, Grouping, Query
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Table, aggregate, summed

_RANK_TERMS = {
    "roc_auc": ("positive_miss", "negative_miss"),
    "average_precision": ("precision", "precision_gain", "precision_cost"),
}


def compare(
    table: Table, query: Query, evaluation: Evaluation, groupings: Sequence[Grouping]
) -> list[pl.DataFrame]:
    """The query's first model is the baseline."""
    rows = Rows(table, query, is_read_again=evaluation.needs("ranking"))
    baseline, *candidates = query.models
    staged = terms.with_row_terms(rows, evaluation)
    each = {model: _additive_terms(rows, baseline, model, evaluation) for model in candidates}
    pairs = [(baseline, model) for model in candidates]
    finest = checked_by_model(rows, staged, each, evaluation, pairs)
    results = []
    for keys in groupings:
        parts = []
        for model, sums in finest.items():
            if keys != query.keys:
                sums = rolled_up(sums, query.keys, keys)
            if evaluation.needs("ranking"):
                sums = beside(sums, _ranking_sums(rows, keys, baseline, model, evaluation), keys)
            parts.append(sums.with_columns(model=pl.lit(model)))
        results.append(comparison.finish(pl.concat(parts), keys, evaluation))
    return results


def _paired_mean(mass: terms.Mass, name: str, baseline: pl.Expr, candidate: pl.Expr) -> terms.Terms:
    return {
        f"baseline_{name}_sum": mass.w * baseline,
        f"candidate_{name}_sum": mass.w * candidate,
        **mass.moments(name, candidate - baseline),
    }


def _additive_terms(
    rows: Rows, baseline: str, candidate: str, evaluation: Evaluation
) -> terms.Terms:
    def both(name: str) -> list[Any]:
        return [rows.table.lib.col(f"{model}_{name}") for model in (baseline, candidate)]

    weight = terms.masked_weight(rows, [baseline, candidate])
    classes, found = terms.of_rows(*class_flags(rows, baseline, candidate), weight, evaluation)
    found["n_missing_candidate"] = rows.table.flag(rows.used(baseline) & ~rows.used(candidate))
    if evaluation.needs("threshold"):
        masses = (classes.negative, classes.positive)
        first, second = ((1 - called, called) for called in both("called"))
        for y, b, c in product((0, 1), repeat=3):
            found |= masses[y].times(first[b] * second[c]).counts(f"cell_{y}{b}{c}")
    if "log_loss" in evaluation.metrics:
        losses = (column * -1 for column in both("log_likelihood"))
        found |= _paired_mean(classes.both, "log_loss", *losses)
    if "brier" in evaluation.metrics:
        found |= _paired_mean(classes.both, "brier", *both("brier"))
    return found


def _ranking_sums(
    rows: Rows, keys: Grouping, baseline: str, candidate: str, evaluation: Evaluation
) -> pl.DataFrame:
    table, lib = rows.table, rows.table.lib
    names = [name for metric in evaluation.metrics for name in _RANK_TERMS.get(metric, ())]
    paired = shared = rows.scored(baseline, candidate)
    for model in (baseline, candidate):
        sweep = table.sweep(shared, keys, rows.column(model), purpose="rows")
        runs = terms.with_rank_terms(sweep, lib, evaluation)
        paired = sweep.spread(runs, {name: f"{model}_{name}" for name in names}, paired)

    def both(name: str) -> list[Any]:
        return [lib.col(f"{model}_{name}") for model in (baseline, candidate)]

    def change(name: str) -> Any:
        return both(name)[1] - both(name)[0]

    flag, weight = lib.col("is_positive"), lib.col("weight") if rows.query.is_weighted else None
    (positive, negative), _ = terms.of_rows(flag, 1 - flag, weight, evaluation)
    found: terms.Terms = {}
    if "roc_auc" in evaluation.metrics:
        found |= _paired_mean(positive, "positive_miss", *both("positive_miss"))
        found |= negative.moments("negative_miss", change("negative_miss"))
    if "average_precision" in evaluation.metrics:
        for side, precision in zip(("baseline", "candidate"), both("precision"), strict=True):
            found[f"{side}_precision_sum"] = positive.w * precision
        found |= positive.moments("precision_gain", change("precision_gain"))
        found |= negative.moments("precision_cost", change("precision_cost"))
    return table.fetch(aggregate(paired, keys, summed(found)))
