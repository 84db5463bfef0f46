"""Axes for shares, fitted to the data so that rare positives do not hug zero."""

import math

from scoreframe.display.charts.common import Spec, field

_SKEW = 10  # where the highest value is this many times the typical one, the axis is logarithmic
_MOST_DECADES = 6


def share(name: str, title: str, highest: float = 1, typical: float = 1) -> Spec:
    """The encoding of a field that runs from 0 to `highest`."""
    top = _round_up(highest)
    scale: Spec = {"domain": [0, top], "clamp": True}
    axis: Spec = {"tickCount": 5, "format": "~r"}
    if 0 < typical < highest / _SKEW:
        last = math.floor(math.log10(top))
        first = max(math.floor(math.log10(typical)), last - _MOST_DECADES)
        decades = [float(f"1e{power}") for power in range(first, last + 1)]
        scale |= {"type": "symlog", "constant": decades[0] / 2}  # a logarithm with room for 0
        axis = {"values": [0, *decades], "format": "~r", "labelOverlap": "greedy"}
        title += " (log scale)"
    return field(name, title=title, scale=scale, axis=axis)


def _round_up(highest: float) -> float:
    if not 1e-12 < highest <= 0.8:
        return 1
    power = math.floor(math.log10(highest))
    tops = (float(f"{digit}e{power}") for digit in (1, 1.5, 2, 3, 4, 5, 6, 8, 10))
    return next(top for top in tops if top >= highest)
