"""`evaluate`: binary metrics for many models and segments."""

from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe.compute.finish.metrics import finish
from scoreframe.compute.query import DEFAULT_THRESHOLD
from scoreframe.metrics import catalog
from scoreframe.tables import arguments, measuring
from scoreframe.tables.arguments import Engine, Models, Names, Threshold, Totals, WeightKind


def evaluate(
    data: Any,
    label: str,
    scores: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    metrics: Names | None = None,
    threshold: Threshold = DEFAULT_THRESHOLD,
    positive: Any = None,
    totals: Totals | None = None,
    confidence: float | None = None,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    cluster: str | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """One row of metrics per segment and model, from one read of the data.

    `threshold` is a number, a column, or one of those for each model. With None, the columns hold
    hard labels. `totals` adds rows for coarser groupings. `confidence` adds each metric's interval,
    for independent rows or, with `cluster`, independent clusters. An undefined metric is null.

    >>> frame = pl.DataFrame({"g": list("aabb"), "y": [0, 1, 1, 1], "p": [0.2, 0.9, 0.4, 0.8]})
    >>> evaluate(frame, "y", "p", by="g", metrics=["recall", "roc_auc"]).rows()
    [('a', 'p', 2, 1, 0, 1.0, 1.0), ('b', 'p', 2, 2, 0, 0.5, None)]
    """
    default = catalog.DEFAULT_FOR_LABELS if threshold is None else catalog.DEFAULT_FOR_SCORES
    chosen = default if metrics is None else arguments.metrics(metrics)
    asked = arguments.evaluation(
        chosen, threshold, confidence, weight_kind, min_class_size, cluster
    )
    job, evaluation = measuring.prepared(
        asked, data, label, scores, by, weight, engine, memory_limit, positive, cluster
    )
    if metrics is None and any(job.query.dtypes[model] == pl.Boolean for model in job.models):
        evaluation = replace(evaluation, metrics=catalog.DEFAULT_FOR_LABELS)
    groupings = arguments.groupings(job.query.keys, totals)
    sums = measuring.sums(job, evaluation, groupings)
    found = finish(sums, measuring.places(job, evaluation), evaluation)
    columns = [*evaluation.row_counts, *evaluation.columns]
    return job.shaped(found, columns, totals=groupings if totals else ())
