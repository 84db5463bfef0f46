"""Each table function as a call of its macro."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from scoreframe.compute.query import (
    Binning,
    Classes,
    Classifier,
    Evaluation,
    Goal,
    Grouping,
    Query,
    threshold_dtype,
)
from scoreframe.engines.duckdb.table import INPUT, DuckTable
from scoreframe.engines.duckdb.text import literal
from scoreframe.errors import InputError
from scoreframe.expr import rules


def evaluate(
    table: DuckTable, query: Query, evaluation: Evaluation, groupings: Sequence[Grouping]
) -> list[pl.DataFrame]:
    options = _options(query, evaluation)
    calls = [_call("evaluate", query, query.models, by=keys, **options) for keys in groupings]
    return table.run(query, calls, _each_alone(query), is_hard=evaluation.reads_hard_labels)


def compare(
    table: DuckTable, query: Query, evaluation: Evaluation, groupings: Sequence[Grouping]
) -> list[pl.DataFrame]:
    baseline, *candidates = query.models
    options = _options(query, evaluation) | {"margin": evaluation.margins}
    calls = [
        _call("compare", query, baseline, candidates, by=keys, **options) for keys in groupings
    ]
    pairs = [(baseline, candidate) for candidate in candidates]
    return table.run(query, calls, pairs, is_hard=evaluation.reads_hard_labels)


def roc_curve(table: DuckTable, query: Query, max_points: int | None) -> pl.DataFrame:
    return _points("roc_curve", table, query, max_points=max_points)


def pr_curve(table: DuckTable, query: Query, max_points: int | None) -> pl.DataFrame:
    return _points("pr_curve", table, query, max_points=max_points)


def best_threshold(table: DuckTable, query: Query, goal: Goal) -> pl.DataFrame:
    at_least = goal.at_least or None
    return _points("best_threshold", table, query, maximize=goal.maximize, at_least=at_least)


def calibration_curve(table: DuckTable, query: Query, binning: Binning) -> pl.DataFrame:
    call = _call("calibration_curve", query, query.models, **asdict(binning))
    return table.run(query, [call], _each_alone(query))[0].sort("bin_low", "bin_high")


def confusion_matrix(table: DuckTable, query: Query, classes: Classes) -> pl.DataFrame:
    call = _call("confusion_matrix", query, query.models, classes=classes.fixed)
    cells = table.run(query, [call], _each_alone(query))[0]
    return cells.with_columns(pl.col("actual", "predicted").cast(classes.dtype))


def classification_report(table: DuckTable, query: Query, classes: Classes) -> pl.DataFrame:
    call = _call("classification_report", query, query.models, classes=classes.fixed)
    return table.run(query, [call], _each_alone(query))[0]


def multiclass_evaluate(
    table: DuckTable, query: Query, classes: Classes, classifiers: Mapping[str, Classifier]
) -> pl.DataFrame:
    probabilities = {
        model: one.probabilities for model, one in classifiers.items() if one.probabilities
    }
    call = _call(
        "multiclass_evaluate",
        query,
        query.models or None,
        probabilities=probabilities or None,
        classes=classes.fixed,
    )
    return table.run(query, [call], [one.columns for one in classifiers.values()])[0]


def _call(macro: str, query: Query, *models: Any, **options: Any) -> str:
    shared = {"by": query.keys, "weight": "weight" if query.is_weighted else None}
    if query.positive is not None:
        shared["positive"] = query.positive
    named = [f"{name} := {literal(value)}" for name, value in (shared | options).items()]
    return f"sf_{macro}({', '.join([*map(literal, (INPUT, 'label', *models)), *named])})"


def _each_alone(query: Query) -> list[list[str]]:
    return [[model] for model in query.models]


def _options(query: Query, evaluation: Evaluation) -> dict[str, Any]:
    options = asdict(evaluation)
    del options["margins"]
    if evaluation.reads_hard_labels:
        for model in query.models:
            rules.require_same_coding(query.column("label"), query.column(model))
    dtypes = {query.dtypes[model] for model in query.models}
    if pl.Float16() in dtypes and evaluation.threshold is not None:
        # DuckDB has no such type, so it cannot round the threshold for each column itself.
        cuts = {rules.cut_for(dtype, evaluation.threshold) for dtype in dtypes}
        if len(cuts) > 1:
            raise InputError("DuckDB cannot mix Float16 scores with others; use engine='polars'")
        options["threshold"] = cuts.pop()
    return options


def _points(macro: str, table: DuckTable, query: Query, **options: Any) -> pl.DataFrame:
    dtype = threshold_dtype(query)
    # A call for several models gives DOUBLE thresholds, which would round the widest integers.
    models = [query.models] if dtype == pl.Float64 else _each_alone(query)
    calls = [_call(macro, query, some, **options) for some in models]
    points = pl.concat(table.run(query, calls, _each_alone(query)))
    return points.sort("threshold", descending=True).cast({"threshold": dtype})
