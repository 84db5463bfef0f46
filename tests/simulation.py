"""Synthetic segments from one population whose metrics are known, to count how often intervals
hold the truth. Each model's logit is normal in each class, so the truth is an integral.
"""

from dataclasses import dataclass

import numpy as np
import oracle
import polars as pl
import samples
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
        return self._drawn(lambda: random.normal(size=size), g=np.arange(size) // rows)

    def clustered(self, segments, clusters, seed=0):
        """With a column `c` of clusters, of about ten rows on average but of very uneven sizes.

        Half of the variance of whatever is drawn is the cluster's.
        """
        random, count = np.random.default_rng(seed), segments * clusters
        c = np.repeat(np.arange(count), np.ceil(random.lognormal(1.75, 1, count)).astype(int))

        def normal():
            return (random.normal(size=count)[c] + random.normal(size=len(c))) / 2**0.5

        return self._drawn(normal, g=c // clusters, c=c)

    def truth(self):
        """At a threshold of 0.5: the metrics of a fine grid of logits, weighted by its density."""
        logits = np.arange(-9.995, 10, 0.01)
        grid = pl.concat(
            pl.DataFrame(
                {"y": y, "s": expit(logits), "w": share * norm.pdf(logits - self._centre(y))}
            )
            for y, share in ((1, self.prevalence), (0, 1 - self.prevalence))
        )
        values = oracle.binary(grid)
        return {name: values[name] for name in samples.TESTED}

    def _drawn(self, normal, **keys):
        sampled = self.prevalence / (self.prevalence + (1 - self.prevalence) / self.negative_weight)
        y, shared = normal() < norm.ppf(sampled), normal()
        scores = {name: expit(0.8 * shared + 0.6 * normal() + self._centre(y)) for name in "st"}
        return pl.DataFrame(keys | {"y": y, "w": np.where(y, 1, self.negative_weight)} | scores)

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
