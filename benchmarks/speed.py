"""The main workloads, beside the other libraries."""

from functools import partial
from pathlib import Path

import polars as pl

from benchmarks import chart, contenders, workloads
from benchmarks.contenders import AUC
from benchmarks.measure import heading, lead, race, row

EVALUATORS = {
    "scoreframe": contenders.evaluate,
    "polarbearings": contenders.polarbearings,
    "polars-ds": contenders.polars_ds,
    "scikit-learn loop": contenders.scikit_learn,
    "scoreframe on DuckDB": partial(contenders.evaluate, engine="duckdb"),
}


def evaluators(frame, metrics=workloads.EIGHT):
    """Those that can do this workload."""
    entered = {name: partial(work, metrics=metrics) for name, work in EVALUATORS.items()}
    classes = frame.group_by(*workloads.roles(frame)[1] or [True]).agg(pl.col("y").n_unique())["y"]
    if "w" in frame.columns or classes.min() < 2:
        del entered["polars-ds"]
    if classes.len() > 1000:  # it would take half an hour
        del entered["scikit-learn loop"]
    return entered


def run(rows):
    heading("Segments", *EVALUATORS, "Lead over polarbearings")
    for segments in (0, 1000, rows // 100):
        frame = workloads.binary(rows, segments)
        found = race(frame, evaluators(frame))
        cells = (found.get(name, "not run") for name in EVALUATORS)
        row(f"{segments:,}" if segments else "none", *cells, lead(found, *list(found)[:2]))
        if segments == 1000:
            title = f"Eight metrics, {rows:,} rows, 1,000 segments"
            chart.save(found, title, Path("speed.svg"))

    ours = {"scoreframe": contenders.expression}
    weighing = {"polarbearings": partial(contenders.polarbearings, metrics=AUC)}
    grouping = weighing | {"polars-ds": partial(contenders.polars_ds, metrics=AUC)}
    in_sql = {"scoreframe": contenders.table_macro, "midrank query": contenders.midrank_query}
    heading("ROC AUC alone", "scoreframe", "Against", "Lead over the fastest")
    for title, options, entered in (
        ("`select`", {"segments": 0}, ours | grouping | {"rapidstats": contenders.rapidstats}),
        ("`group_by`, 1,000 segments", {}, ours | grouping),
        ("the same with weights", {"weighted": True}, ours | weighing),
        ("`sf_evaluate`, 1,000 segments", {}, in_sql),
        ("`sf_roc_auc`, 1,000 segments", {}, in_sql | {"scoreframe": contenders.aggregate_macro}),
    ):
        found = race(workloads.binary(rows, **options), entered)
        peers = "; ".join(f"{name} {measured}" for name, measured in list(found.items())[1:])
        row(title, found["scoreframe"], peers, lead(found, *found))
