"""`compare`: paired tests of candidates against a baseline."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe.compute.finish.comparison import paired
from scoreframe.compute.query import DEFAULT_THRESHOLD
from scoreframe.errors import InputError
from scoreframe.tables import arguments, measuring
from scoreframe.tables.arguments import Engine, Models, Names, Threshold, Totals, WeightKind

TEST_COLUMNS = (
    *("baseline_value", "candidate_value", "difference", "low", "high"),
    *("p_value", "q_value", "verdict"),
)


def compare(
    data: Any,
    label: str,
    baseline: str,
    candidates: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    metrics: Names = ("roc_auc",),
    threshold: Threshold = DEFAULT_THRESHOLD,
    positive: Any = None,
    confidence: float = 0.95,
    margin: float | Mapping[str, float] = 0.0,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    cluster: str | None = None,
    totals: Totals | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """Test each candidate against the baseline, on the rows where both have a score.

    One row per segment, candidate and metric. Its `verdict` is "better", "worse", "equivalent",
    "unclear" or "untested", from p-values adjusted across the segments (Benjamini-Hochberg).
    A metric of no direction is "higher" or "lower".

    >>> frame = pl.DataFrame({"y": [0, 1] * 10, "old": range(20), "new": range(0, 40, 2)})
    >>> compare(frame, "y", "old", "new").select("difference", "p_value", "verdict").rows()
    [(0.0, 1.0, 'equivalent')]
    """
    chosen, confidence = (
        arguments.tested_metrics(metrics),
        arguments.number("confidence", confidence),
    )
    asked = arguments.evaluation(
        chosen, threshold, confidence, weight_kind, min_class_size, cluster
    )
    asked = replace(asked, margins=arguments.margins(margin, chosen))
    if baseline is None:
        raise InputError("baseline must be one column's name, not NoneType")
    job, evaluation = measuring.prepared(
        asked,
        data,
        label,
        candidates,
        by,
        weight,
        engine,
        memory_limit,
        positive,
        cluster,
        baseline,
    )
    groupings = arguments.groupings(job.query.keys, totals)
    sums = measuring.sums(job, evaluation, groupings, baseline=job.query.models[0])
    tests = paired(sums, [*measuring.places(job, evaluation), "n_missing_candidate"], evaluation)
    columns = ["metric", *evaluation.row_counts, "n_missing_candidate", *TEST_COLUMNS]
    as_given = pl.col("metric").cast(pl.Enum(chosen))
    return job.shaped(tests, columns, [as_given], groupings if totals else ())
