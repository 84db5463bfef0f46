"""`evaluate`: one pass of additive sums for all models, and a sweep per model if any is needed."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from scoreframe.compute import terms
from scoreframe.compute.finish import metrics
from scoreframe.compute.query import Evaluation, Grouping, Query
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import Table, aggregate, summed


def evaluate(
    table: Table, query: Query, evaluation: Evaluation, groupings: Sequence[Grouping]
) -> list[pl.DataFrame]:
    rows = Rows(table, query, is_read_again=evaluation.needs("ranking"))
    finest = additive_sums(rows, evaluation)
    results = []
    for keys in groupings:
        parts = []
        for model, sums in finest.items():
            if keys != query.keys:
                sums = rolled_up(sums, query.keys, keys)
            if evaluation.needs("ranking"):
                sums = beside(sums, _ranking_sums(rows, keys, model, evaluation), keys)
            parts.append(sums.with_columns(model=pl.lit(model)))
        results.append(metrics.finish(pl.concat(parts), keys, evaluation))
    return results


def additive_sums(rows: Rows, evaluation: Evaluation) -> dict[str, pl.DataFrame]:
    """Check the rows, and give each model's sums that need no sort, for every segment."""
    staged = terms.with_row_terms(rows, evaluation)
    each = {model: _additive_terms(rows, model, evaluation) for model in rows.query.models}
    return checked_by_model(rows, staged, each, evaluation, [[model] for model in each])


def checked_by_model(
    rows: Rows,
    staged: pl.LazyFrame,
    each: dict[str, terms.Terms],
    evaluation: Evaluation,
    together: Sequence[Sequence[str]],
) -> dict[str, pl.DataFrame]:
    wide = {f"{model}_of_{name}": term for model in each for name, term in each[model].items()}
    sums = rows.checked_sums(staged, wide, evaluation, together)
    return {
        model: pl.DataFrame(
            {key: sums[key] for key in rows.query.keys}
            | {name: sums[f"{model}_of_{name}"] for name in names}
        )
        for model, names in each.items()
    }


def rolled_up(sums: pl.DataFrame, finest: Grouping, keys: Grouping) -> pl.DataFrame:
    totals = pl.exclude(finest).sum()
    return sums.group_by(keys).agg(totals) if keys else sums.select(totals)


def beside(segments: pl.DataFrame, more: pl.DataFrame, keys: Grouping) -> pl.DataFrame:
    """Every segment, with its rows of `more`, or with nulls if it has none."""
    if keys:
        return segments.join(more, on=keys, how="left", nulls_equal=True)
    found = more if more.height else more.clear(1)
    return segments.join(found, how="cross") if segments.width else found


def class_flags(rows: Rows, *models: str) -> tuple[pl.Expr, pl.Expr]:
    used, truth = rows.used(*models), rows.is_positive()
    return rows.table.flag(used & truth), rows.table.flag(used & ~truth)


def _additive_terms(rows: Rows, model: str, evaluation: Evaluation) -> terms.Terms:
    def staged(name: str) -> Any:
        return rows.table.lib.col(f"{model}_{name}")

    weight = terms.masked_weight(rows, [model])
    classes, found = terms.of_rows(*class_flags(rows, model), weight, evaluation)
    positive, negative = classes
    if evaluation.needs("count", "threshold"):
        called = staged("called")
        found |= positive.times(called).counts("tp") | positive.times(1 - called).counts("fn")
        found |= negative.times(called).counts("fp") | negative.times(1 - called).counts("tn")
    loss = staged("log_likelihood") * -1
    if "log_loss" in evaluation.metrics:
        found |= classes.both.mean("log_loss", loss)
    if "balanced_log_loss" in evaluation.metrics:
        found |= positive.mean("positive_loss", loss) | negative.mean("negative_loss", loss)
    if "brier" in evaluation.metrics:
        found |= classes.both.mean("brier", staged("brier"))
    return found


def _ranking_sums(rows: Rows, keys: Grouping, model: str, evaluation: Evaluation) -> pl.DataFrame:
    lib = rows.table.lib
    sweep = rows.table.sweep(rows.scored(model), keys, rows.column(model), purpose="metrics")
    positive, negative = terms.of_runs(lib, evaluation)
    found: terms.Terms = {}
    if "roc_auc" in evaluation.metrics:
        found |= positive.mean("positive_miss", lib.col("positive_miss"))
        found |= negative.moments("negative_miss", lib.col("negative_miss"))
    if "average_precision" in evaluation.metrics:
        found["precision_sum"] = positive.w * lib.col("precision")
        if evaluation.confidence is not None:
            found["cautious_precision_sum"] = positive.w * lib.col("cautious_precision")
        found |= positive.moments("precision_gain", lib.col("precision_gain"))
        found |= negative.moments("precision_cost", lib.col("precision_cost"))
    aggregates = summed(found)
    if "ks" in evaluation.metrics:
        aggregates["ks"] = lib.col("gap").max().clip(0.0, 1.0)
    runs = terms.with_rank_terms(sweep, lib, evaluation)
    return sweep.fetch(aggregate(runs, sweep.keys, aggregates))
