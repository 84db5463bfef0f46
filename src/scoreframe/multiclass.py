"""Metrics of more than two classes: expressions, and the table function `evaluate`."""

from scoreframe.expr.multiclass.labels import (
    accuracy,
    balanced_accuracy,
    f1,
    kappa,
    mcc,
    precision,
    recall,
)
from scoreframe.expr.multiclass.probabilities import brier, log_loss, roc_auc, top_k_accuracy
from scoreframe.tables.multiclass import evaluate

__all__ = [
    "accuracy",
    "balanced_accuracy",
    "brier",
    "evaluate",
    "f1",
    "kappa",
    "log_loss",
    "mcc",
    "precision",
    "recall",
    "roc_auc",
    "top_k_accuracy",
]
