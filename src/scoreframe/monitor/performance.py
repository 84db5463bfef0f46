"""`evaluate` and `compare`: metrics and tests from a summary, by the formulas that rows get."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.compute import audit
from scoreframe.compute.finish.comparison import independent, with_verdicts
from scoreframe.compute.finish.metrics import finish, with_intervals
from scoreframe.compute.query import DEFAULT_THRESHOLD, Evaluation, Query
from scoreframe.errors import InputError
from scoreframe.metrics import catalog
from scoreframe.monitor import edges
from scoreframe.monitor.grid import Grid
from scoreframe.monitor.loading import Summary, load
from scoreframe.monitor.merging import Merger, stored_sums
from scoreframe.monitor.periods import Moment
from scoreframe.monitor.windows import Windows
from scoreframe.tables import arguments
from scoreframe.tables.arguments import Names, Totals, WeightKind
from scoreframe.tables.segments import GAP_COLUMNS

Threshold = float | Mapping[str, float]
TEST_COLUMNS = ("period", "model", "metric", "n", "reference_n", *GAP_COLUMNS)


def evaluate(
    summary: Any,
    *,
    by: Names = (),
    window: str | None = None,
    metrics: Names | None = None,
    threshold: Threshold = DEFAULT_THRESHOLD,
    totals: Totals | None = None,
    confidence: float | None = None,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    cluster: None = None,
) -> pl.DataFrame:
    """`sf.evaluate` of the rows behind a summary, which is a frame, a path or a table.

    With a `window` such as "7d", there is a row for each period, over the window that ends with it.
    Ranking metrics are those of the binned scores, and the rows' own AUC is within
    `roc_auc_max_error`. The others are exact.
    """
    chosen = catalog.DEFAULT_FOR_SCORES if metrics is None else arguments.metrics(metrics)
    evaluation = _evaluation(chosen, threshold, confidence, weight_kind, min_class_size, cluster)
    grid = Grid(load(summary, by, stored_sums(evaluation)), totals)
    windows = Windows.trailing(grid.summary, window) if window is not None else None
    merger = checked_merger(grid, evaluation)
    sums = merger.sums(windows or Windows.one(*grid.summary.span))
    merger.warn_if_coarse(sums)

    columns = [*evaluation.row_counts, *evaluation.columns]
    bound = ["roc_auc_max_error"] if "roc_auc" in chosen else []
    if bound:
        columns.insert(
            columns.index("roc_auc" if confidence is None else "roc_auc_high") + 1, *bound
        )
    kept = [*grid.segments.columns, "period", "n_periods", *evaluation.row_counts, *bound]
    leading = ["period", "n_periods"] if windows else []
    return grid.shaped(finish(sums, kept, evaluation), [*leading, "model", *columns])


def compare(
    summary: Any,
    reference: tuple[Moment, Moment],
    *,
    by: Names = (),
    window: str | None = None,
    metrics: Names = ("roc_auc",),
    threshold: Threshold = DEFAULT_THRESHOLD,
    confidence: float = 0.95,
    margin: float | Mapping[str, float] = 0.0,
    weight_kind: WeightKind = "sampling",
    min_class_size: int = 10,
    cluster: None = None,
) -> pl.DataFrame:
    """Test each window that lies wholly after `reference=(first period, last period)` against it.

    A window is one period by default. The tests and verdicts are `sf.compare_segments`'.
    """
    evaluation = test_of(
        metrics, threshold, confidence, margin, weight_kind, min_class_size, cluster
    )
    grid = Grid(load(summary, by, stored_sums(evaluation)))
    before = Windows.reference(grid.summary, reference)
    windows = Windows.trailing(grid.summary, window).after(before)
    return tests(grid, evaluation, before, windows).drop("n_missing")


def test_of(
    metrics: Names,
    threshold: Threshold,
    confidence: float,
    margin: float | Mapping[str, float],
    weight_kind: WeightKind,
    min_class_size: int,
    cluster: None = None,
) -> Evaluation:
    chosen, level = arguments.tested_metrics(metrics), arguments.number("confidence", confidence)
    asked = _evaluation(chosen, threshold, level, weight_kind, min_class_size, cluster)
    return replace(asked, margins=arguments.margins(margin, chosen))


def tests(grid: Grid, evaluation: Evaluation, reference: Windows, windows: Windows) -> pl.DataFrame:
    """`compare`'s columns, and then `n_missing`."""
    merger = checked_merger(grid, evaluation)
    sums = merger.sums(windows), merger.sums(reference)
    merger.warn_if_coarse(*sums)
    kept = [*grid.segments.columns, "period", *evaluation.row_counts]
    own, theirs = (with_intervals(side, kept, evaluation) for side in sums)
    found = independent(own, theirs, ["segment", "metric"])
    found = with_verdicts(found, ("grouping", "model", "metric", "period"))
    as_given = pl.col("metric").cast(pl.Enum(evaluation.metrics))
    return grid.shaped(found, [*TEST_COLUMNS, "n_missing"], [as_given])


def _evaluation(
    chosen: tuple[str, ...],
    threshold: Any,
    confidence: float | None,
    weight_kind: WeightKind,
    min_class_size: int,
    cluster: None,
) -> Evaluation:
    """Without what only the rows can give."""
    asked = arguments.evaluation(chosen, threshold, confidence, weight_kind, min_class_size)
    is_mapping = isinstance(threshold, Mapping)
    cuts = threshold.values() if is_mapping else [threshold]
    lacking = {
        "cluster=": cluster is not None,
        "a threshold column": any(isinstance(cut, str) for cut in cuts),
        "calibration_error": any(metric.bins for metric in asked.definitions),
    }
    for what, is_asked in lacking.items():
        if is_asked:
            raise InputError(f"a summary keeps too little for {what}; use sf.evaluate on the rows")
    if asked.reads_hard_labels:
        raise InputError("a summary holds scores, so threshold must be a number, such as 0.5")
    if is_mapping:
        return replace(asked, threshold={str(name): float(cut) for name, cut in threshold.items()})
    return asked


def checked_merger(grid: Grid, evaluation: Evaluation) -> Merger:
    """Applies the input rules that depend on what is computed, as rows would meet them."""
    summary, rows = grid.summary, grid.summary.rows
    if evaluation.needs("count", "threshold") and rows.height:
        _require_thresholds(summary, evaluation, grid.segments["model"].unique().sort().to_list())
    if evaluation.needs("probability") and rows["n_not_probability"].sum():
        model, edge = rows.filter(pl.col("n_not_probability") > 0).select("model", "bin").row(0)
        value = f"a value in the bin from {edge:g}"
        raise InputError(errors.NOT_PROBABILITY.format(column=f"score {model!r}", value=value))
    if evaluation.weight_kind == "frequency" and rows["n_fractional_weight"].sum():
        column = f"weight {summary.settings.weight!r}"
        raise InputError(errors.NOT_WHOLE.format(column=column, value="fractions"))
    if evaluation.may_miss_the_scores:
        ranges = rows.group_by("model").agg(low=pl.col("bin").min(), high=pl.col("bin").max())
        for model, *ends in ranges.rows():
            audit.warn_if_one_sided(Query({"model_0": model}, {}, "score"), "model_0", *ends)
    return Merger(grid, evaluation)


def _require_thresholds(summary: Summary, evaluation: Evaluation, models: list[str]) -> None:
    given: Any = evaluation.threshold
    cuts = given if isinstance(given, Mapping) else dict.fromkeys(models, given)
    if lacking := [name for name in models if name not in cuts]:
        raise InputError(f"threshold must name every model, but lacks {lacking[0]!r}")
    if stray := [name for name in cuts if name not in models]:
        raise InputError(f"threshold names {stray[0]!r}, which is not among the models")
    for cut in set(cuts.values()):
        edges.require_edge(cut, summary.settings.digits)
