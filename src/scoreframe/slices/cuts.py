"""Where to cut a number or a time: near its quantiles, at values that people can read."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

import polars as pl

BINS = 32
_LEEWAY = 0.3  # how far from its quantile a cut may move to be rounder, in bins
_WIDE = Context(prec=700)  # holds any two floats at once
_YEAR_START = {"microsecond": 0, "second": 0, "minute": 0, "hour": 0, "day": 1, "month": 1}
_DURATIONS = ("days", "hours", "minutes", "seconds", "milliseconds", "microseconds")


def choose(ordered: pl.Series) -> pl.Series:
    """The cuts of these sorted, finite values, rising and of their type. A cut starts a bin."""
    distinct = ordered.unique(maintain_order=True)
    if distinct.len() <= BINS:
        if ordered.dtype.is_numeric() or ordered.dtype == pl.Date:
            return distinct[1:]
        gaps = [(distinct[n - 1], distinct[n], distinct[n]) for n in range(1, distinct.len())]
    else:
        gaps = list(_gaps_at_quantiles(ordered))
    cuts = pl.Series([_roundest(*gap, ordered.dtype) for gap in gaps], dtype=ordered.dtype).sort()
    below = ordered.search_sorted(cuts, side="left")
    return cuts.filter((below > 0) & (below < ordered.len()) & below.is_first_distinct())


def _gaps_at_quantiles(ordered: pl.Series) -> Iterator[tuple[Any, Any, Any]]:
    """For each cut: a value that it must exceed, its ideal, and the most that it may be."""
    rows = ordered.len()
    for step in range(1, BINS):
        low, ideal, high = (int((step + shift) * rows / BINS) for shift in (-_LEEWAY, 0, _LEEWAY))
        if ordered[low] == ordered[high]:  # a tie cannot be split, so take its nearer end
            tie = ordered[ideal : ideal + 1]
            start = ordered.search_sorted(tie, side="left")[0]
            end = ordered.search_sorted(tie, side="right")[0]
            ends = [place for place in (start, end) if 0 < place < rows]
            high = ideal = min(ends, key=lambda place: abs(place - ideal))
            low = high - 1
        yield ordered[low], ordered[ideal], ordered[high]


def _roundest(low: Any, ideal: Any, high: Any, dtype: pl.DataType) -> Any:
    if dtype.is_numeric():
        number = _roundest_number(*(Decimal(str(value)) for value in (low, ideal, high)))
        return type(high)(number)
    return next((cut for cut in _truncations(high) if cut > low), high)


def _roundest_number(low: Decimal, ideal: Decimal, high: Decimal) -> Decimal:
    largest = max(low.adjusted(), high.adjusted()) + 1
    for exponent in range(largest, largest - 40, -1):
        unit = Decimal(f"1e{exponent}")
        nearest = ideal.quantize(unit, context=_WIDE)
        for cut in (nearest, high.quantize(unit, ROUND_FLOOR, _WIDE)):
            if low < cut <= high:
                return cut or Decimal(0)  # never -0
    return high


def _truncations(value: date | time | timedelta) -> list[Any]:
    """The start of its year, of its month, and so on."""
    if isinstance(value, timedelta):
        return [value - value % timedelta(**{unit: 1}) for unit in _DURATIONS]
    starts: list[date | datetime | time] = []
    for field, first in _YEAR_START.items():
        if hasattr(value, field):
            starts.append(value := value.replace(**{field: first}))  # type: ignore[arg-type]
    return starts[::-1]
