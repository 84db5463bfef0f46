"""`compare`: paired tests of candidates against a baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe import compute
from scoreframe.errors import InputError
from scoreframe.metrics import catalog
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Models, Names, Totals, WeightKind
from scoreframe.tables.inputs import prepare

_COLUMNS = (
    *("metric", "n", "n_positive", "n_missing", "n_missing_candidate"),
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
    threshold: float | None = 0.5,
    positive: Any = None,
    confidence: float = 0.95,
    margin: float | Mapping[str, float] = 0.0,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    totals: Totals | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """Test each candidate against the baseline, on the rows where both have a score.

    One row per segment, candidate and metric. Its `verdict` is "better", "worse", "equivalent",
    "unclear" or "untested", from p-values adjusted across the segments (Benjamini-Hochberg).

    >>> frame = pl.DataFrame({"y": [0, 1] * 10, "old": range(20), "new": range(0, 40, 2)})
    >>> compare(frame, "y", "old", "new").select("difference", "p_value", "verdict").rows()
    [(0.0, 1.0, 'equivalent')]
    """
    chosen = _paired_metrics(metrics)
    confidence = arguments.number("confidence", confidence)
    evaluation = arguments.evaluation(chosen, threshold, confidence, weight_kind, min_class_size)
    evaluation = replace(evaluation, margins=margins_by_metric(margin, chosen))
    baseline = arguments.one_name("baseline", baseline)
    job = prepare(
        data,
        label,
        candidates,
        by,
        weight,
        engine,
        memory_limit,
        positive=positive,
        is_hard=evaluation.reads_hard_labels,
        baseline=baseline,
    )
    as_given = pl.col("metric").cast(pl.Enum(chosen))
    return job.run_by_grouping(compute.compare, evaluation, totals, _COLUMNS, [as_given])


def margins_by_metric(margin: Any, metrics: Sequence[str]) -> dict[str, float]:
    """A metric that a mapping leaves out has no margin."""
    given = margin if isinstance(margin, Mapping) else dict.fromkeys(metrics, margin)
    if unused := [name for name in given if name not in metrics]:
        raise InputError(f"margin names {unused[0]!r}, which is not among the metrics compared")
    return {name: arguments.number("margin", given.get(name, 0.0), least=0) for name in metrics}


def _paired_metrics(metrics: Names) -> tuple[str, ...]:
    chosen = arguments.metrics(metrics)
    if refused := [name for name in chosen if name not in catalog.PAIRED]:
        raise InputError(
            f"{refused[0]!r} has no paired test; compare takes {', '.join(catalog.PAIRED)}"
        )
    return chosen
