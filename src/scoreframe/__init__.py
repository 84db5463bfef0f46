"""Exact, fast classifier metrics for Polars, DuckDB and warehouse tables."""

from scoreframe import multiclass, plot
from scoreframe.display.report import html_report
from scoreframe.engines.duckdb.macros import register
from scoreframe.errors import InputError
from scoreframe.expr.probability import balanced_log_loss, brier, log_loss
from scoreframe.expr.ranking import average_precision, ks, roc_auc
from scoreframe.expr.threshold import (
    accuracy,
    balanced_accuracy,
    confusion,
    f1,
    fbeta,
    fnr,
    fpr,
    kappa,
    mcc,
    npv,
    precision,
    recall,
    specificity,
)
from scoreframe.slices import find_slices
from scoreframe.tables.classes import classification_report, confusion_matrix
from scoreframe.tables.comparison import compare
from scoreframe.tables.curves import best_threshold, calibration_curve, pr_curve, roc_curve
from scoreframe.tables.metrics import evaluate

__all__ = [
    "InputError",
    "accuracy",
    "average_precision",
    "balanced_accuracy",
    "balanced_log_loss",
    "best_threshold",
    "brier",
    "calibration_curve",
    "classification_report",
    "compare",
    "confusion",
    "confusion_matrix",
    "evaluate",
    "f1",
    "fbeta",
    "find_slices",
    "fnr",
    "fpr",
    "html_report",
    "kappa",
    "ks",
    "log_loss",
    "mcc",
    "multiclass",
    "npv",
    "plot",
    "pr_curve",
    "precision",
    "recall",
    "register",
    "roc_auc",
    "roc_curve",
    "specificity",
]
