"""The classification report, beside scikit-learn's."""

from functools import partial

import numpy as np
import polars as pl

import scoreframe as sf
from benchmarks import contenders, workloads
from benchmarks.measure import heading, lead, race, row


def report(frame, engine="polars"):
    found = sf.classification_report(frame, "y", "s0", by=workloads.roles(frame)[1], engine=engine)
    return found.filter(pl.col("average").is_null())["f1"].to_numpy()


def report_loop(frame):
    from sklearn.metrics import classification_report

    reports = (
        classification_report(rows["y"].to_numpy(), rows["s0"].to_numpy(), output_dict=True)
        for rows in contenders.segments_of(frame)
    )
    return np.array([one[name]["f1-score"] for one in reports for name in one if name.isdigit()])


def run(rows):
    entered = {
        "scoreframe": report,
        "scikit-learn loop": report_loop,
        "scoreframe on DuckDB": partial(report, engine="duckdb"),
    }
    heading("`classification_report`", *entered, "Lead over scikit-learn")
    for title, shape in (
        ("20 classes, 1,000 segments", (20, 1000)),
        ("10,000 classes, no segments", (10_000, 0)),
    ):
        found = race(workloads.classified(rows, *shape), entered)
        row(title, *found.values(), lead(found, "scoreframe", "scikit-learn loop"))
