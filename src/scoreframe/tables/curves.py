"""The curves of a binary classifier, and its best threshold."""

from collections.abc import Mapping
from typing import Any, Literal

import polars as pl

from scoreframe import compute, errors
from scoreframe.compute.query import Binning, Goal
from scoreframe.metrics import catalog
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Engine, Models, Names
from scoreframe.tables.inputs import prepare


def roc_curve(
    data: Any,
    label: str,
    scores: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    positive: Any = None,
    max_points: int | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """The counts and rates at each distinct score, highest first, after a point at (0, 0).

    `max_points` keeps at most that many real points per curve, the two ends among them.

    >>> frame = pl.DataFrame({"y": [1, 0], "p": [0.8, 0.3]})
    >>> roc_curve(frame, "y", "p").select("threshold", "fpr", "tpr").rows()
    [(None, 0.0, 0.0), (0.8, 0.0, 1.0), (0.3, 1.0, 1.0)]
    """
    job = prepare(data, label, scores, by, weight, engine, memory_limit, positive=positive)
    return job.run(
        compute.roc_curve,
        [_most(max_points)],
        ["threshold", *catalog.COUNTS, "fpr", "tpr"],
        sorts=True,
    )


def pr_curve(
    data: Any,
    label: str,
    scores: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    positive: Any = None,
    max_points: int | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """Precision and recall at each distinct score, highest first.

    >>> pr_curve(pl.DataFrame({"y": [1, 0], "p": [0.8, 0.3]}), "y", "p").rows()
    [('p', 0.8, 1.0, 1.0), ('p', 0.3, 0.5, 1.0)]
    """
    job = prepare(data, label, scores, by, weight, engine, memory_limit, positive=positive)
    return job.run(
        compute.pr_curve, [_most(max_points)], ["threshold", "precision", "recall"], sorts=True
    )


def calibration_curve(
    data: Any,
    label: str,
    scores: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    positive: Any = None,
    bins: int = 10,
    strategy: Literal["uniform", "quantile"] = "uniform",
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """The mean score and the share of positives in each bin of probabilities that has rows.

    Bins are closed on the right. Quantile bins hold equal weight, and never split a tie.

    >>> frame = pl.DataFrame({"y": [0, 1, 1], "p": [0.25, 0.5, 0.75]})
    >>> calibration_curve(frame, "y", "p", bins=2).rows()
    [('p', 0.0, 0.5, 2, 0.375, 0.5), ('p', 0.5, 1.0, 1, 0.75, 1.0)]
    """
    errors.require_count("bins", bins, least=1)
    errors.require_choice("strategy", strategy, ("uniform", "quantile"))
    columns = ["bin_low", "bin_high", "n", "mean_score", "positive_rate"]
    binning = Binning(int(bins), strategy)
    job = prepare(data, label, scores, by, weight, engine, memory_limit, positive=positive)
    return job.run(compute.calibration_curve, [binning], columns, sorts=strategy == "quantile")


def best_threshold(
    data: Any,
    label: str,
    scores: Models,
    *,
    by: Names = (),
    weight: str | None = None,
    positive: Any = None,
    maximize: str = "f1",
    at_least: Mapping[str, float] | None = None,
    engine: Engine = "auto",
    memory_limit: str | None = None,
) -> pl.DataFrame:
    """The highest threshold that maximises a metric, or nulls if none meets `at_least`.

    The figures are in-sample, so they flatter: confirm the threshold on other rows.

    >>> frame = pl.DataFrame({"y": [1, 0, 1, 0], "p": [0.9, 0.7, 0.6, 0.1]})
    >>> best_threshold(frame, "y", "p", maximize="recall", at_least={"precision": 0.9})[0, 1]
    0.9
    """
    if not isinstance(at_least, Mapping | None):
        raise errors.InputError("at_least must map metrics to numbers, as {'precision': 0.9} does")
    floors = {name: arguments.number("at_least", floor) for name, floor in (at_least or {}).items()}
    errors.require_choice("maximize", maximize, catalog.of_kind("threshold"))
    for name in floors:
        errors.require_choice("a metric in at_least", name, catalog.of_kind("threshold"))
    goal = Goal(maximize, floors)
    job = prepare(data, label, scores, by, weight, engine, memory_limit, positive=positive)
    return job.run(
        compute.best_threshold, [goal], ["threshold", *catalog.COUNTS, *goal.reported], sorts=True
    )


def _most(max_points: int | None) -> int | None:
    if max_points is None:
        return None
    errors.require_count("max_points", max_points, least=2)
    return int(max_points)
