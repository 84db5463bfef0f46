"""The table functions' reductions, written once for Polars and for the warehouses.

They use only the part of Polars' API that Narwhals mirrors. `table.Table` lists the few steps that
each engine does in its own way.
"""

from scoreframe.compute.calibration import calibration_curve
from scoreframe.compute.classes import classification_report, confusion_matrix
from scoreframe.compute.comparison import compare
from scoreframe.compute.curves import best_threshold, pr_curve, roc_curve
from scoreframe.compute.metrics import evaluate
from scoreframe.compute.multiclass import multiclass_evaluate

__all__ = [
    "best_threshold",
    "calibration_curve",
    "classification_report",
    "compare",
    "confusion_matrix",
    "evaluate",
    "multiclass_evaluate",
    "pr_curve",
    "roc_curve",
]
