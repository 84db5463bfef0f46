"""The points and bins of curves, from the macros' steps."""

import polars as pl

from scoreframe.compute.query import Binning, Evaluation, Goal, Query, threshold_dtype
from scoreframe.engines.duckdb import text
from scoreframe.engines.duckdb.audit import Audit
from scoreframe.engines.duckdb.table import Call, DuckTable
from scoreframe.engines.duckdb.text import literal
from scoreframe.metrics.definition import CELLS


def curve(table: DuckTable, query: Query, max_points: int | None, opens: bool) -> pl.DataFrame:
    macro = f"_sf_curve_sql(r, {literal(max_points)}, {opens}, _sf_counts_sql(r))"
    return _points(table, query, macro, *CELLS).sort("threshold", descending=True)


def best_point(table: DuckTable, query: Query, goal: Goal) -> pl.DataFrame:
    given = goal.maximize or "f1", goal.at_least or None, goal.at_most or None, goal.costs or None
    macro = (
        f"[_sf_best_threshold_sql(r, g) FOR g IN [_sf_goal({', '.join(map(literal, given))})]][1]"
    )
    return _points(table, query, macro, *CELLS)


def quantile_bins(table: DuckTable, query: Query, bins: int) -> pl.DataFrame:
    sums = ["n", "positives", "negatives"]
    return _points(table, query, f"_sf_gains_sql(r, {bins}, {literal(sums)})", *sums)


def calibration_curve(
    table: DuckTable, query: Query, binning: Binning, evaluation: Evaluation
) -> pl.DataFrame:
    macro = f"_sf_calibration_sql(r, {binning.bins}, {literal(binning.strategy)})"
    settings = f"{literal(evaluation.confidence)}, {literal(evaluation.weight_kind)}"
    calls = []
    for models in table.batches(query.models):
        asked = f"_sf_calibration_request({text.request(query, models, query.keys)}, {settings})"
        calls.append(Call(text.built(macro, asked), models))
    found = pl.concat(table.run(query, calls, Audit.of_each_model(query)))
    return found.sort("bin_low", "bin_high")


def _points(table: DuckTable, query: Query, macro: str, *columns: str) -> pl.DataFrame:
    dtype = threshold_dtype(query)
    # As text, the widest integers reach Polars whole.
    threshold = f"threshold::{'DOUBLE' if dtype == pl.Float64 else 'VARCHAR'} AS threshold"
    selected = ", ".join([*query.keys, "model", threshold, *columns])
    calls = []
    for model in query.models:
        asked = f"_sf_evaluation({text.request(query, [model], query.keys)}, 'roc_auc')"
        calls.append(Call(f"SELECT {selected} {text.built(macro, asked)}", [model]))
    points = pl.concat(table.run(query, calls, Audit.of_each_model(query)))
    return points.cast({"threshold": dtype})
