"""Compute what a report shows, with the table functions."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from scoreframe.errors import InputError
from scoreframe.metrics import catalog
from scoreframe.sources import open_source
from scoreframe.tables import arguments, curves, inputs
from scoreframe.tables.arguments import Models, Names
from scoreframe.tables.comparison import compare
from scoreframe.tables.metrics import evaluate

_CURVE_POINTS = 400


@dataclass(frozen=True)
class Results:
    label: str
    keys: tuple[str, ...]
    baseline: str | None
    settings: Mapping[str, Any]
    rates: list[str]  # the metrics, apart from the four counts
    metrics: pl.DataFrame  # of the segments and the whole table
    comparison: pl.DataFrame | None
    curves: Mapping[str, pl.DataFrame]  # of the whole table


def gather(
    data: Any,
    label: str,
    scores: Models,
    baseline: str | None,
    by: Names,
    metrics: Names | None,
    reading: Mapping[str, Any],
    measuring: Mapping[str, Any],
) -> Results:
    """`reading` are the arguments of every table function, `measuring` those of the metrics."""
    keys = arguments.names("by", by)
    if "model" in keys:
        raise InputError("a report takes each model as a column, not as a key; pivot the data")
    taken = [arguments.one_name("label", label), *keys, *filter(None, [reading["weight"]])]
    listed = () if isinstance(scores, pl.Expr) else arguments.names("the scores", scores)
    source = open_source(data, [*taken, *listed])
    if isinstance(scores, pl.Expr):
        listed = inputs.selected(source, scores, taken)
    candidates = [name for name in listed if name != baseline]
    models = [*arguments.names("baseline", baseline), *candidates]
    if metrics is not None:
        metrics = list(dict.fromkeys([*catalog.COUNTS, *arguments.metrics(metrics)]))

    options = {"by": keys, "totals": "overall", **reading, **measuring}
    measured = evaluate(source, label, models, metrics=metrics, **options)
    outputs = measured.columns[len(keys) :]
    rates = [name for name in outputs if name in catalog.METRICS and name not in catalog.COUNTS]
    if not rates:
        raise InputError("a report needs a metric besides the four counts, such as 'f1'")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # `evaluate` has given them
        comparison = None
        if baseline is not None:
            paired = [name for name in rates if name in catalog.PAIRED]
            tested = [catalog.main_metric(paired or rates)]
            comparison = compare(source, label, baseline, candidates, metrics=tested, **options)
        drawn = {}
        if measuring["threshold"] is not None:
            drawn["roc"] = curves.roc_curve(
                source, label, models, max_points=_CURVE_POINTS, **reading
            )
            drawn["pr"] = curves.pr_curve(
                source, label, models, max_points=_CURVE_POINTS, **reading
            )
        if set(rates) & set(catalog.of_kind("probability")):
            drawn["calibration"] = curves.calibration_curve(source, label, models, **reading)
    if measured["n"].sum() and any(later.is_empty() for later in drawn.values()):
        raise InputError("a report reads the data several times, but it had rows only the first")
    return Results(
        label, keys, baseline, {**reading, **measuring}, rates, measured, comparison, drawn
    )
