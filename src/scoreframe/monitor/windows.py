"""Sums over windows of periods, at a cost that does not grow with a window's width."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from scoreframe.errors import InputError
from scoreframe.monitor import periods
from scoreframe.monitor.loading import Summary

_PERIOD = pl.col("period")


@dataclass(frozen=True)
class Windows:
    """Those of `width` periods that end with each period from `first` to `last`."""

    width: int
    first: int
    last: int

    @classmethod
    def one(cls, first: int, last: int) -> "Windows":
        return cls(last - first + 1, last, last)

    @classmethod
    def trailing(cls, summary: Summary, window: str | None) -> "Windows":
        if window is None or summary.rows.is_empty():
            return cls(1, *summary.span)
        return cls(periods.width(window, summary.every), *summary.span)

    @classmethod
    def reference(cls, summary: Summary, given: Any) -> "Windows":
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise InputError(f"reference is {given!r}, but must be (first period, last period)")
        (first, _), (_, last) = (periods.covered("reference", end, summary.every) for end in given)
        if first > last:
            raise InputError(f"reference runs from {given[0]} back to {given[1]}; swap them")
        if not summary.rows["period"].is_between(first, last).any():
            held = " to ".join(periods.text(end, summary.every) for end in summary.span)
            raise InputError(
                f"the reference, {given[0]} to {given[1]}, has no rows; the summary "
                + ("has none at all" if summary.rows.is_empty() else f"runs from {held}")
            )
        return cls.one(first, last)

    def after(self, reference: "Windows") -> "Windows":
        return Windows(self.width, reference.last + self.width, self.last)

    @property
    def ends(self) -> pl.DataFrame:
        return pl.select(period=pl.int_range(self.first, self.last + 1, dtype=pl.Int64))

    @property
    def holds(self) -> pl.Expr:
        """Whether a row's period is in any of them."""
        return _PERIOD.is_between(self.first - self.width + 1, self.last)

    def sums(self, cells: pl.DataFrame, series: list[str]) -> pl.DataFrame:
        """Each window's sums of the other columns, for each series that has a cell in it.

        A series has one cell in a period at most. In the result, `period` is a window's last.
        """
        cells = cells.filter(self.holds & (self.first <= self.last))
        if self.width == 1 or cells.is_empty():
            return cells
        if self.first == self.last:
            return cells.group_by(series).sum().with_columns(period=pl.lit(self.last, pl.Int64))
        return self._sliding(cells.sort(*series, "period"), series)

    def _sliding(self, cells: pl.DataFrame, series: list[str]) -> pl.DataFrame:
        """Cut time into blocks as wide as a window, which is then one's tail and the next's head.

        A difference of running sums would lose light rows after heavy ones.
        """
        width, values = self.width, pl.exclude(*series, "period")
        origin = self.first - width + 1
        stride = ((self.last - origin) // width + 2) * width
        # All series on one line, each starting a block, and over a window apart.
        offset = pl.struct(series).rle_id().cast(pl.Int64) * stride - origin
        line = cells.select("period", spot=offset + _PERIOD)
        spots, blocks = line["spot"], (line["spot"] // width).set_sorted()
        heads = cells.select(values.cum_sum().over(blocks))
        tails = cells.select(values.cum_sum(reverse=True).over(blocks))

        # A cell is the latest in the windows that end from its period until the next cell's.
        spot = pl.col("spot")
        reach = (spot.shift(-1) - spot).fill_null(width).clip(upper_bound=width)
        ends = pl.int_ranges(_PERIOD.clip(self.first), (_PERIOD + reach).clip(None, self.last + 1))
        found = (
            line.with_row_index("latest")
            .select("latest", shift=spot - _PERIOD, period=ends)
            .explode("period", empty_as_null=False)
        )
        end, latest = found["shift"] + found["period"], found["latest"]
        earliest = spots.search_sorted(end - (width - 1))
        has_head, has_tail = blocks[latest] == end // width, blocks[earliest] < end // width
        return cells.select(series)[latest].with_columns(
            found["period"],
            *(
                pl.when(has_head).then(heads[name][latest]).otherwise(0)
                + pl.when(has_tail).then(tails[name][earliest]).otherwise(0)
                for name in heads.columns
            ),
        )
