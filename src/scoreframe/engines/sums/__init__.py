"""The table functions' reductions, written once for Polars and for the warehouses.

They use only the part of Polars' API that Narwhals mirrors. `table.Table` lists the few steps that
each engine does in its own way.
"""

from scoreframe.engines.sums.calibration import calibration_curve
from scoreframe.engines.sums.classes import classification_report, confusion_matrix
from scoreframe.engines.sums.comparison import compare
from scoreframe.engines.sums.curves import best_threshold, pr_curve, roc_curve
from scoreframe.engines.sums.metrics import evaluate
from scoreframe.engines.sums.multiclass import multiclass_evaluate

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
