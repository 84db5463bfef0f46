"""What "weak" means: for each target, row terms whose sum is near 0 in a slice that is not."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from scoreframe.expr.row_terms import EPSILON
from scoreframe.slices.evidence import Moments
from scoreframe.slices.recalibration import Recalibration
from scoreframe.slices.request import RATES, Request

Sums = Mapping[str, Any]  # of each term: a number, or an array with one for each of many slices
_Y = pl.col("y").cast(pl.Float64)
_MAX_LEVER = 4.0


class Estimate(NamedTuple):
    """Means over `rows` rows. `moments` are those of the sum of their difference."""

    observed: float
    expected: float
    rows: float
    moments: Moments


class Target(ABC):
    """Terms for every row, measured against the kept rows."""

    problems: tuple[str, ...] = ("worse",)

    def __init__(self, terms: pl.DataFrame, kept: pl.Series, request: Request) -> None:
        self.terms = pl.DataFrame(map(_summable, terms.with_columns(n=1.0).cast(pl.Float64)))
        self.totals = self.sums(kept)
        self.request = request

    def sums(self, inside: pl.Series) -> Sums:
        return self.terms.filter(inside).sum().row(0, named=True)

    @abstractmethod
    def tests(self, sums: Sums) -> list[Moments]:
        """One for each problem, less the effect that is tolerated."""

    @abstractmethod
    def estimate(self, inside: pl.Series, problem: str) -> Estimate: ...

    @abstractmethod
    def weakened(self) -> Sums:
        """The mean terms of a slice with the weakness by which the search's reach is told."""


def _summable(values: pl.Series) -> pl.Series:
    """Rounded in the last bits, so that sums are exact and row order cannot settle a tie."""
    unit = 2.0 ** (math.frexp(max(float(values.abs().sum()), 1e-200))[1] - 52)
    return (values / unit).round() * unit


def _unexplained(share: Any) -> Any:
    """The part of its variance that is left to a slice whose own rows helped to set the norm."""
    return np.maximum(1 - share, 0.5)


class Calibration(Target):
    """At the same score, do outcomes differ here?"""

    problems = ("scores too low", "scores too high", "scores rank poorly")

    def __init__(
        self, scored: pl.DataFrame, request: Request, curve: Recalibration, kept: pl.Series
    ) -> None:
        log_odds, rate = pl.col("log_odds"), pl.col("rate")
        self._rows = scored.with_columns(log_odds=curve.log_odds(kept), kept=kept).with_columns(
            rate=1 / (1 + (-log_odds).exp())
        )
        weight = rate * (1 - rate) * pl.col("kept")
        # Large where a positive has a low score, or a negative a high one.
        lever = ((log_odds * weight).sum() / weight.sum() - log_odds).clip(-_MAX_LEVER, _MAX_LEVER)
        total, variance, skew = _residual(lever)
        terms = self._rows.select(
            **_residual(pl.lit(1.0))._asdict(),
            rank_total=total,
            rank_variance=variance,
            rank_skew=skew.clip(lower_bound=0),  # rows of opposite skew do not cancel in the tail
        )
        super().__init__(terms, kept, request)

    def tests(self, sums: Sums) -> list[Moments]:
        def test(prefix: str, sign: int) -> Moments:
            total, variance, skew = (sums[prefix + name] for name in Moments._fields)
            share = variance / (self.totals[f"{prefix}variance"] or 1)
            excess = sign * total - self.request.tolerance * variance
            return Moments(excess, variance * _unexplained(share), sign * skew)

        return [test("", 1), test("", -1), test("rank_", 1)]

    def estimate(self, inside: pl.Series, problem: str) -> Estimate:
        if_positive, if_negative = pl.lit(1.0), pl.lit(0.0)
        if problem == "scores rank poorly":
            if_positive, if_negative = _losses("score", "log_loss")
        lever, rows = if_positive - if_negative, self._rows.filter(inside)
        observed, expected = (if_negative + lever * y for y in (_Y, pl.col("rate")))
        means = rows.select(observed=observed, expected=expected).mean().row(0)
        moments = Moments(*rows.select(**_residual(lever)._asdict()).sum().row(0))
        return Estimate(means[0], means[1], rows.height, moments)

    def weakened(self) -> Sums:
        rate = pl.col("rate")
        doubled_odds = self._rows.select((2 * rate / (1 + rate) - rate).mean()).item()
        return self.terms.mean().row(0, named=True) | {"total": doubled_odds, "rank_total": 0.0}


def _residual(lever: pl.Expr) -> Moments:
    """The term lever * (y - rate), and its cumulants if y has that rate."""
    rate = pl.col("rate")
    spread = rate * (1 - rate)
    return Moments(lever * (_Y - rate), lever**2 * spread, lever**3 * spread * (1 - 2 * rate))


def _losses(model: str, metric: str) -> tuple[pl.Expr, pl.Expr]:
    """A model's loss on a row if it is positive, and if it is negative."""
    if metric in RATES:
        call = pl.col(f"{model}_call").cast(pl.Float64)
        return 1 - call, call
    score = pl.col(model).cast(pl.Float64)
    if metric == "brier":
        return (1 - score) ** 2, score**2
    positive, negative = (-p.clip(EPSILON, 1 - EPSILON).log() for p in (score, 1 - score))
    return positive, negative


def _counted(metric: str) -> pl.Expr:
    """1 for the rows that the metric is a mean of."""
    return {"fnr": _Y, "fpr": 1 - _Y}.get(metric, pl.ones(pl.len()))


def _loss(model: str, metric: str) -> pl.Expr:
    if_positive, if_negative = _losses(model, metric)
    return _counted(metric) * pl.when("y").then(if_positive).otherwise(if_negative)


def _observed_variance(sums: Sums) -> Any:
    return sums["square"] - sums["total"] ** 2 / np.maximum(sums["counted"], 1)


def _rise(mean: float, metric: str) -> float:
    """Half as much loss again, or twice the odds of a mistake."""
    return 2 * mean / (1 + mean) - mean if metric in RATES else mean / 2


class AgainstOthers(Target):
    """Is the loss, or the rate of mistakes, higher here than in the other rows?"""

    def __init__(self, scored: pl.DataFrame, request: Request, kept: pl.Series) -> None:
        rows = scored.select(
            loss=_loss("score", request.question), counted=_counted(request.question)
        )
        losses = rows.filter(kept, pl.col("counted") > 0)["loss"]
        self._mean = float(losses.sum()) / max(losses.len(), 1)
        excess = pl.col("counted") * (pl.col("loss") - self._mean)
        cubes = (losses - self._mean) ** 3
        self._is_rate = request.question in RATES
        self._skew = float((cubes if self._is_rate else cubes.clip(0)).sum()) / max(losses.len(), 1)
        super().__init__(rows.select("counted", total=excess, square=excess**2), kept, request)

    def tests(self, sums: Sums) -> list[Moments]:
        total, variance, skew = self._moments(sums)
        tolerated = self.request.tolerance * sums["counted"] * (1 - self._share(sums))
        has_others = self._share(sums) < 1
        return [Moments(total - tolerated, variance * has_others, skew)]

    def _share(self, sums: Sums) -> Any:
        return sums["counted"] / max(self.totals["counted"], 1)

    def _moments(self, sums: Sums) -> Moments:
        variance = self._share(sums) * self.totals["square"]
        if not self._is_rate:
            variance = np.maximum(variance, _observed_variance(sums))
        variance = variance * _unexplained(self._share(sums))
        return Moments(sums["total"], variance, sums["counted"] * self._skew)

    def estimate(self, inside: pl.Series, problem: str) -> Estimate:
        sums = self.sums(inside)
        here, elsewhere = sums["counted"], self.totals["counted"] - sums["counted"]
        observed, expected = (self._mean + sums["total"] / rows for rows in (here, -elsewhere))
        return Estimate(observed, expected, here * (1 - self._share(sums)), self._moments(sums))

    def weakened(self) -> Sums:
        means = self.terms.mean().row(0, named=True)
        rise = _rise(self._mean, self.request.question)
        return means | {"total": means["counted"] * rise, "square": means["square"] * 1.5}


class AgainstBaseline(Target):
    """Is the loss, or the rate of mistakes, higher here than the baseline's?"""

    def __init__(self, scored: pl.DataFrame, request: Request, kept: pl.Series) -> None:
        metric = request.question
        self._losses = scored.select(ours=_loss("score", metric), theirs=_loss("baseline", metric))
        pairs = zip(_losses("score", metric), _losses("baseline", metric), strict=True)
        if_positive, if_negative = (ours - theirs for ours, theirs in pairs)
        excess = self._losses["ours"] - self._losses["theirs"]
        # The cumulants of the excess, at the positive rate for which the two models tie.
        variance = _counted(metric) * (-if_positive * if_negative).clip(lower_bound=0)
        terms = scored.select(
            counted=_counted(metric),
            total=excess,
            square=excess**2,
            variance=variance,
            skew=(variance * (if_positive + if_negative)).clip(lower_bound=0),
        )
        super().__init__(terms, kept, request)

    def tests(self, sums: Sums) -> list[Moments]:
        total, variance, skew = self._moments(sums)
        return [Moments(total - self.request.tolerance * sums["counted"], variance, skew)]

    def _moments(self, sums: Sums) -> Moments:
        variance = np.maximum(sums["variance"], _observed_variance(sums))
        return Moments(sums["total"], variance, sums["skew"])

    def contrast(self, sums: Sums) -> Moments:
        """How far a slice stands out from the other rows, or all the rows from the baseline."""
        share = sums["counted"] / max(self.totals["counted"], 1)
        others = np.where(share < 1, share, 0.0)
        pooled = _observed_variance(self.totals) * share * (1 - others)
        return Moments(sums["total"] - others * self.totals["total"], pooled, 0.0)

    def estimate(self, inside: pl.Series, problem: str) -> Estimate:
        sums = self.sums(inside)
        ours, theirs = self._losses.filter(inside).sum().row(0)
        rows = sums["counted"]
        return Estimate(ours / rows, theirs / rows, rows, self._moments(sums))

    def weakened(self) -> Sums:
        means = self.terms.mean().row(0, named=True)
        theirs = float(self._losses["theirs"].sum()) / max(self.totals["counted"], 1)
        rise = means["counted"] * _rise(theirs, self.request.question)
        # Models must disagree to differ, which brings about this much noise with it.
        noise = rise * (2 if self.request.question == "log_loss" else 1)
        return means | {"total": rise, "variance": means["variance"] + noise}


def for_rows(scored: pl.DataFrame, request: Request) -> Callable[[pl.Series], Target]:
    """Makes the target for any set of kept rows."""
    if request.question == "calibration":
        return partial(Calibration, scored, request, Recalibration(scored["y"], scored["score"]))
    return partial(AgainstOthers if request.baseline is None else AgainstBaseline, scored, request)
