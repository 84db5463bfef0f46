"""Exact, fast classifier metrics for Polars, DuckDB and warehouse tables."""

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
