"""`evaluate`: binary metrics for many models and segments."""

from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe import compute
from scoreframe.metrics import catalog
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Models, Names, Totals, WeightKind
from scoreframe.tables.inputs import prepare


def evaluate(
    data: Any,
    label: str,
    scores: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    metrics: Names | None = None,
    threshold: float | None = 0.5,
    positive: Any = None,
    totals: Totals | None = None,
    confidence: float | None = None,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """One row of metrics per segment and model, from one read of the data.

    With `threshold=None`, the columns hold hard labels. `totals` adds rows for coarser groupings,
    and `confidence` adds each metric's interval. An undefined metric is null.

    >>> frame = pl.DataFrame({"g": list("aabb"), "y": [0, 1, 1, 1], "p": [0.2, 0.9, 0.4, 0.8]})
    >>> evaluate(frame, "y", "p", by="g", metrics=["recall", "roc_auc"]).rows()
    [('a', 'p', 2, 1, 0, 1.0, 1.0), ('b', 'p', 2, 2, 0, 0.5, None)]
    """
    default = catalog.DEFAULT_FOR_LABELS if threshold is None else catalog.DEFAULT_FOR_SCORES
    chosen = default if metrics is None else arguments.metrics(metrics)
    evaluation = arguments.evaluation(chosen, threshold, confidence, weight_kind, min_class_size)
    job = prepare(
        data,
        label,
        scores,
        by,
        weight,
        engine,
        memory_limit,
        positive=positive,
        is_hard=evaluation.reads_hard_labels,
    )
    if metrics is None and any(job.query.dtypes[model] == pl.Boolean for model in job.models):
        evaluation = replace(evaluation, metrics=catalog.DEFAULT_FOR_LABELS)

    columns = ["n", "n_positive", "n_missing"]
    for metric in evaluation.metrics:
        has_interval = confidence is not None and metric not in catalog.COUNTS
        columns += [metric, f"{metric}_low", f"{metric}_high"] if has_interval else [metric]
    return job.run_by_grouping(compute.evaluate, evaluation, totals, columns)
