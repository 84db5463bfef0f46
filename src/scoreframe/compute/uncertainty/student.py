"""Student's t by way of the normal, with Wallace's (1959) transformation.

It is its own inverse's exact twin, so an interval and its test always agree. From 5 degrees of
freedom, a 95% quantile is within 0.4% of the true one; below, it errs on the wide side.
"""

from statistics import NormalDist

from scoreframe.metrics.formula import Formula, exp, first, ln, sqrt, square, where


def z_score(confidence: float) -> float:
    # From the lower tail, where a confidence near 1 loses no digits.
    return -NormalDist().inv_cdf((1 - confidence) / 2)


def _where_it_matters(freedom: Formula, of_t: Formula, of_normal: Formula) -> Formula:
    """A null `freedom` is the normal. Beyond this bound, the logarithm would lose digits."""
    return where(first(freedom, 1e6) < 1e6, where(freedom > 0.99, of_t), of_normal)


def as_t(z: Formula, freedom: Formula) -> Formula:
    growth = exp(square(z * (8 * freedom + 3) / (8 * freedom + 1)) / freedom)
    return _where_it_matters(freedom, sqrt(freedom * (growth - 1)), z)


def as_z(t: Formula, freedom: Formula) -> Formula:
    size = (8 * freedom + 1) / (8 * freedom + 3) * sqrt(freedom * ln(1 + square(t) / freedom))
    return _where_it_matters(freedom, where(t < 0, -size, size), t)
