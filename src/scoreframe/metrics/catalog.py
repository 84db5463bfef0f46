"""One row per binary metric. Engines, the command line, docs and tests all read this table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["count", "threshold", "ranking", "probability"]
Interval = Literal["wilson", "logit", "log"]


@dataclass(frozen=True)
class Metric:
    name: str
    kind: Kind
    better: Literal["higher", "lower"]
    bounds: tuple[float, float] = (0.0, 1.0)
    interval: Interval | None = None  # None: no sound method, so its interval is null
    paired: bool = False  # whether `compare` can test it


_UNBOUNDED = (0.0, float("inf"))

METRICS = {
    metric.name: metric
    for metric in (
        Metric("tp", "count", "higher", _UNBOUNDED),
        Metric("fp", "count", "lower", _UNBOUNDED),
        Metric("fn", "count", "lower", _UNBOUNDED),
        Metric("tn", "count", "higher", _UNBOUNDED),
        Metric("accuracy", "threshold", "higher", interval="wilson", paired=True),
        Metric("precision", "threshold", "higher", interval="wilson", paired=True),
        Metric("recall", "threshold", "higher", interval="wilson", paired=True),
        Metric("f1", "threshold", "higher", interval="logit", paired=True),
        Metric("specificity", "threshold", "higher", interval="wilson"),
        Metric("npv", "threshold", "higher", interval="wilson"),
        Metric("fpr", "threshold", "lower", interval="wilson"),
        Metric("fnr", "threshold", "lower", interval="wilson"),
        Metric("balanced_accuracy", "threshold", "higher", interval="logit"),
        Metric("mcc", "threshold", "higher", (-1.0, 1.0)),
        Metric("kappa", "threshold", "higher", (-1.0, 1.0)),
        Metric("roc_auc", "ranking", "higher", interval="logit", paired=True),
        Metric("average_precision", "ranking", "higher", interval="logit", paired=True),
        Metric("ks", "ranking", "higher"),
        Metric("log_loss", "probability", "lower", _UNBOUNDED, interval="log", paired=True),
        Metric("balanced_log_loss", "probability", "lower", _UNBOUNDED, interval="log"),
        Metric("brier", "probability", "lower", interval="logit", paired=True),
    )
}


def find(name: str) -> Metric:
    return METRICS[name.partition("@")[0]]


def is_metric(name: str) -> bool:
    return name.partition("@")[0] in METRICS


def of_kind(*kinds: Kind) -> tuple[str, ...]:
    return tuple(name for name, metric in METRICS.items() if metric.kind in kinds)


COUNTS = of_kind("count")
PAIRED = tuple(name for name, metric in METRICS.items() if metric.paired)
DEFAULT_FOR_LABELS = (*COUNTS, "accuracy", "precision", "recall", "f1")
DEFAULT_FOR_SCORES = (*DEFAULT_FOR_LABELS, "roc_auc", "average_precision", "log_loss", "brier")


def main_metric(metrics: Sequence[str]) -> str:
    """The one of these that ranks segments when the user names none."""
    rates = [name for name in metrics if name not in COUNTS]
    return next(name for name in ("roc_auc", "f1", *rates, *metrics) if name in metrics)
