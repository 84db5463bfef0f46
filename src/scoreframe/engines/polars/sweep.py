"""The sweep in Polars: sort each segment once, then make flat passes over the whole column.

Work done per group is what costs with many segments, so only the sort and the running sums are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from scoreframe.compute.table import ByClass, Needs, Terms
from scoreframe.engines.polars.sorting import ends, of_own_class, run_number, sort_segments
from scoreframe.rules import Column, columns

_SEGMENT = pl.col("segment")
_IS_POSITIVE = pl.col("is_positive")
_PAYLOAD = pl.col("payload")


@dataclass(frozen=True)
class SortedSweep:
    runs: pl.LazyFrame
    segments: pl.DataFrame  # the table's keys, in the order of `segment`
    ordered: pl.DataFrame  # the sorted rows
    keys = ("segment",)

    @classmethod
    def of(
        cls, rows: pl.LazyFrame, keys: Sequence[str], score: Column, needs: Needs
    ) -> "SortedSweep":
        is_weighted = "weight" in rows.collect_schema()
        carried = {"weight": pl.col("weight")} if is_weighted else {}
        if needs.every_score:
            carried["threshold"] = score.values
        ordinal = columns.ordinal(score).alias("ordinal")
        frame = _run(rows.select(*keys, ordinal, _IS_POSITIVE.cast(pl.Boolean), **carried))
        if not (needs.every_score or needs.rows or is_weighted):
            return cls._of_counts(frame, keys)
        row = pl.int_range(pl.len(), dtype=pl.UInt64)
        bits = frame.height.bit_length() + 1
        segments, flat = sort_segments(frame, keys, row * 2 + _IS_POSITIVE, bits)
        flat = flat.with_columns(is_positive=(_PAYLOAD & 1) == 1).select(
            _SEGMENT,
            _IS_POSITIVE,
            row=(_PAYLOAD // 2).cast(pl.get_index_type()),
            ends_run=_ends_run(merge=not needs.every_score),
        )
        ordered = flat.collect(engine="streaming").rechunk()
        if carried:
            ordered = ordered.hstack(frame.select(*carried).rechunk()[ordered["row"]])
        numbered = ordered.lazy().with_row_index("rows_so_far", offset=1)
        runs = _weighed_runs(ordered) if is_weighted else _counted_runs(numbered)
        return cls(runs.set_sorted("segment"), segments, ordered)

    @classmethod
    def _of_counts(cls, frame: pl.DataFrame, keys: Sequence[str]) -> "SortedSweep":
        """Only the class travels with a score, and the sorted rows stream past, never held."""
        segments, flat = sort_segments(frame, keys, _IS_POSITIVE, bits=1)
        flat = flat.with_columns(is_positive=_PAYLOAD == 1).with_row_index("rows_so_far", offset=1)
        # Positives come first in a tie, so any other negative belongs to the run of the next row.
        is_tied = pl.col("ordinal") == pl.col("ordinal").shift(1)
        is_near = _IS_POSITIVE | _IS_POSITIVE.shift(-1) | is_tied | ends("segment")
        runs = _counted_runs(flat.filter(is_near).with_columns(ends_run=_ends_run(merge=False)))
        runs = runs.select("segment", "positive", "negative").collect(engine="streaming").lazy()
        runs = runs.with_columns(positive_squares="positive", negative_squares="negative")
        return cls(runs.set_sorted("segment"), segments, pl.DataFrame())

    def accumulate(self, runs: pl.LazyFrame, terms: Terms) -> pl.LazyFrame:
        running = {name: self._per_segment(term.cum_sum()) for name, term in terms.items()}
        totals = {f"{name}_total": self._per_segment(pl.col(name).last()) for name in terms}
        above = {f"{name}_above": pl.col(name) - term for name, term in terms.items()}
        return runs.with_columns(**running).with_columns(**totals, **above)

    def below(self, runs: pl.LazyFrame, terms: Terms) -> pl.LazyFrame:
        return runs.with_columns(
            self._per_segment(term.shift(-1, fill_value=0).cum_sum(reverse=True)).alias(name)
            for name, term in terms.items()
        )

    def with_highest(self, runs: pl.LazyFrame, terms: Terms) -> pl.LazyFrame:
        return runs.with_columns(**{name: self._per_segment(x.max()) for name, x in terms.items()})

    def spread(self, runs: pl.LazyFrame, terms: ByClass, rows: pl.LazyFrame) -> pl.LazyFrame:
        # Left in sorted order, a segment's rows lie together, which speeds up grouping them. The
        # gathers are lazy, so that only the columns that are read later take part.
        both = {name: pl.col(own[1]).append(pl.col(own[0])) for name, own in terms.items()}
        laid = _run(runs.select(**both)).rechunk()
        parts = [
            rows.drop(*self.segments.columns, "is_positive").gather(self.ordered["row"]),
            self.ordered.lazy().select(_IS_POSITIVE.cast(pl.Int8)),
            laid.lazy().gather(of_own_class(laid, self.ordered)),
        ]
        if self.segments.width:
            parts.append(self.segments.lazy().gather(self.ordered["segment"]))
        return pl.concat(parts, how="horizontal")

    def fetch(self, result: pl.LazyFrame) -> pl.DataFrame:
        found = _run(result)
        keys = self.segments[found["segment"]].get_columns() if self.segments.width else []
        return found.drop("segment").with_columns(keys)

    def _per_segment(self, values: pl.Expr) -> pl.Expr:
        return values.over("segment") if self.segments.width else values


def _run(query: pl.LazyFrame) -> pl.DataFrame:
    return query.collect(engine="in-memory")  # faster than streaming for sorts and windows


def _ends_run(*, merge: bool) -> pl.Expr:
    """Neighbouring negatives rank alike against every positive, so metrics can merge them."""
    ends_segment = ends("segment")
    ends_tie = ends_segment | ends("ordinal")
    if not merge:
        return ends_tie
    lone_negative = ~_IS_POSITIVE & ends_tie & ends_tie.shift(1, fill_value=True)
    return ends_segment | (ends_tie & ~(lone_negative & lone_negative.shift(-1, fill_value=False)))


def _counted_runs(ordered: pl.LazyFrame) -> pl.LazyFrame:
    """Counts are exact, so each run's are the difference of two running counts."""

    def within_run(running: str) -> pl.Expr:
        return (pl.col(running) - pl.col(running).shift(1, fill_value=0)).cast(pl.Float64)

    positive, negative = pl.col("positive"), pl.col("negative")
    return (
        ordered.with_columns(positives_so_far=_IS_POSITIVE.cum_sum())
        .filter("ends_run")
        .with_columns(n=within_run("rows_so_far"), positive=within_run("positives_so_far"))
        .with_columns(negative=pl.col("n") - positive, lightest=1.0)
        .with_columns(positive_squares=positive, negative_squares=negative)
    )


def _weighed_runs(ordered: pl.DataFrame) -> pl.LazyFrame:
    """Each run's weights are summed alone: a difference would lose light rows after heavy ones."""
    weight = pl.col("weight")
    sides = {"positive": weight * _IS_POSITIVE, "negative": weight * ~_IS_POSITIVE}
    return (
        ordered.lazy()
        .with_columns(run=run_number().set_sorted())
        .group_by("run", maintain_order=True)
        .agg(
            pl.col("^(segment|threshold)$").first(),
            n=pl.len().cast(pl.Float64),
            lightest=weight.min(),
            **{side: part.sum() for side, part in sides.items()},
            **{f"{side}_squares": (part * weight).sum() for side, part in sides.items()},
        )
    )
