"""Seeded synthetic predictions."""

import numpy as np
import polars as pl

EIGHT = (
    *("accuracy", "precision", "recall", "f1"),
    *("roc_auc", "average_precision", "log_loss", "brier"),
)


def binary(rows, segments=1000, *, prevalence=0.1, models=1, weighted=False, seed=0):
    """A label `y`, distinct probabilities `s0`, `s1`..., and unsorted integer keys `g` if any."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < prevalence).astype(np.int8)
    columns = {"y": y}
    for model in range(models):
        columns[f"s{model}"] = 1 / (1 + np.exp(2 - 1.5 * y - random.normal(size=rows)))
    if segments:
        columns["g"] = random.integers(0, segments, rows)
    if weighted:
        columns["w"] = random.uniform(0.5, 1.5, rows)
    return pl.DataFrame(columns)


def classified(rows, classes, segments=1000):
    """A label `y`, and a prediction `s0` that is right in 80% of rows and otherwise nearby."""
    random = np.random.default_rng(0)
    y = random.integers(0, classes, rows)
    slips = (random.random(rows) < 0.2) * random.integers(1, 20, rows)
    keys = {"g": random.integers(0, segments, rows)} if segments else {}
    return pl.DataFrame({"y": y, "s0": (y + slips) % classes} | keys)


def roles(frame):
    """The models, keys and weight of a workload."""
    models = [name for name in frame.columns if name.startswith("s")]
    return models, ["g"] if "g" in frame.columns else [], "w" if "w" in frame.columns else None
