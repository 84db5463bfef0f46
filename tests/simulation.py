"""Synthetic segments from one population whose metrics are known, to count how often intervals
hold the truth. Each model's logit is normal in each class, so the truth is an integral.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit
from scipy.stats import norm


@dataclass(frozen=True)
class Population:
    prevalence: float = 0.3
    separation: float = 1.2  # between the classes' mean logits, in standard deviations
    negative_weight: int = 1  # one negative in this many is sampled

    def sample(self, segments, rows, seed=0):
        """Columns `g`, `y`, `w`, and two equally good, correlated models `s` and `t`."""
        random, size = np.random.default_rng(seed), segments * rows
        sampled = self.prevalence / (self.prevalence + (1 - self.prevalence) / self.negative_weight)
        y, shared = random.random(size) < sampled, random.normal(size=size)
        noises = {name: 0.8 * shared + 0.6 * random.normal(size=size) for name in "st"}
        return pl.DataFrame(
            {"g": np.arange(size) // rows, "y": y, "w": np.where(y, 1, self.negative_weight)}
            | {name: expit(noise + self._centre(y)) for name, noise in noises.items()}
        )

    def truth(self):
        """At a threshold of 0.5."""
        logits, step = np.linspace(-12, 12, 48_001, retstep=True)
        p, share = expit(logits), self.prevalence
        positive, negative = norm(self._centre(1)), norm(self._centre(0))
        tp, fp = share * positive.sf(0), (1 - share) * negative.sf(0)
        fn, tn = share - tp, 1 - share - fp

        def mean(values, among):
            return (values * among.pdf(logits)).sum() * step

        losses = mean(-np.log(p), positive), mean(-np.log1p(-p), negative)
        hits, misses = share * positive.sf(logits), (1 - share) * negative.sf(logits)
        return {
            "accuracy": tp + tn,
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "specificity": tn / (tn + fp),
            "npv": tn / (tn + fn),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            "roc_auc": norm.cdf(self.separation / 2**0.5),
            "average_precision": mean(hits / (hits + misses), positive),
            "log_loss": share * losses[0] + (1 - share) * losses[1],
            "balanced_log_loss": sum(losses) / 2,
            "brier": share * mean((1 - p) ** 2, positive) + (1 - share) * mean(p**2, negative),
        }

    def _centre(self, y):
        return self.separation * (y - 0.5)


PLAIN = Population()
DOWN_SAMPLED = Population(prevalence=0.05, negative_weight=10)


def coverage(result, truth):
    """For each metric, the share of the intervals given that hold its true value."""
    held = {
        name: pl.lit(value).is_between(f"{name}_low", f"{name}_high").mean()
        for name, value in truth.items()
    }
    return result.select(**held).row(0, named=True)


def false_alarms(comparison):
    """For each metric, the share of p-values below 0.05."""
    return dict(
        comparison.group_by("metric", maintain_order=True)
        .agg((pl.col("p_value") < 0.05).mean())
        .rows()
    )
