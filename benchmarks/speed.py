"""The main workloads, beside the other libraries."""

from functools import partial
from pathlib import Path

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


def run(rows):
    heading("Segments", *EVALUATORS, "Lead over polarbearings")
    for segments in (0, 1000, rows // 100):
        entered = dict(EVALUATORS)
        if segments > 1000:  # one takes too long, and the other fails on a segment of one class
            del entered["scikit-learn loop"], entered["polars-ds"]
        found = race(workloads.binary(rows, segments), entered)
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
