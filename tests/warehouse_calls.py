"""A call of each table function, which every warehouse must run and every dialect compile."""

import polars as pl
import samples

import scoreframe as sf

DATA = samples.synthetic(300).with_columns(
    g=pl.col("g").replace(2, None), p=(pl.col("s") * 2).round().cast(pl.Int64)
)


def _call(function, *columns, **fixed):
    return lambda rows, **options: function(rows, "y", *columns, **fixed, **options)


SWEEPS = {
    "evaluate": _call(sf.evaluate, "s", metrics=samples.EVERY, confidence=0.95),
    "compare": _call(sf.compare, "s", "t", metrics=samples.TESTED),
    "roc_curve": _call(sf.roc_curve, "s", max_points=20),
    "pr_curve": _call(sf.pr_curve, "s", max_points=20),
    "quantile_calibration": _call(sf.calibration_curve, "s", strategy="quantile"),
    "best_threshold": _call(sf.best_threshold, "s"),
}
CALLS = SWEEPS | {
    "calibration_curve": _call(sf.calibration_curve, "s"),
    "confusion_matrix": _call(sf.confusion_matrix, "p"),
    "classification_report": _call(sf.classification_report, "p"),
    "multiclass": _call(sf.multiclass.evaluate, "p"),
}
