"""The sweep as window functions, in a query that reads the table once and has no join."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import polars as pl

from scoreframe import rules
from scoreframe.compute.table import ByClass, Needs, per_segment, summed
from scoreframe.engines.warehouse import ranges
from scoreframe.rules import Column

if TYPE_CHECKING:
    from scoreframe.engines.warehouse import WarehouseTable


@dataclass(frozen=True)
class WindowSweep:
    """Windows are ordered by `ordinal`, which is the score, or a float score's negation.

    A database can then group and sum from the highest score down with one ascending sort. The
    other types have values that cannot be negated.
    """

    table: "WarehouseTable"
    runs: Any
    keys: tuple[str, ...]
    window: tuple[str, ...]  # the keys, and `range` if the scores are cut into ranges
    is_negated: bool
    is_by_row: bool  # each row stands for itself, so neighbouring runs may tie

    @classmethod
    def of(
        cls, table: "WarehouseTable", rows: Any, keys: tuple[str, ...], score: Column, needs: Needs
    ) -> "WindowSweep":
        values: Any = score.values
        is_negated, edges = score.dtype.is_float(), table.edges(rows, score, needs.sizes)
        rows = rows.with_columns(ordinal=_negation(values) if is_negated else values)
        weight = ["weight"] if "weight" in rows.columns else []
        if not needs.rows:
            rows = rows.select(*keys, "ordinal", "is_positive", *weight)
        rows = table.dialect.before_ranking(rows, keys)
        runs = _single_rows(rows) if needs.rows else _runs(rows, keys)
        own, window = _negation(nw.col("ordinal")) if is_negated else nw.col("ordinal"), keys
        if edges:
            runs = runs.with_columns(range=ranges.position(own.cast(nw.Float64), edges))
            window = (*keys, "range")
        if needs.every_score:
            is_wide = score.dtype in rules.WIDE_INTEGERS
            runs = runs.with_columns(score=own, threshold=own if is_wide else own.cast(nw.Float64))
        elif not (needs.rows or weight):
            runs = _with_negatives_merged(runs, window)
        return cls(table, runs if weight else _counted(runs), keys, window, is_negated, needs.rows)

    def accumulate(self, runs: Any, terms: Mapping[str, Any]) -> Any:
        running = {
            name: term.cum_sum(reverse=not self.is_negated).over(*self.window, order_by="ordinal")
            for name, term in terms.items()
        }
        runs = runs.with_columns(**running)
        sums = {f"{name}_above": nw.col(name) - term for name, term in terms.items()}
        if self.is_by_row:
            tie = (*self.window, "ordinal")
            sums = {name: above.min().over(*tie) for name, above in sums.items()}
            sums |= {name: nw.col(name).max().over(*tie) for name in terms}
        # A total that ends on the last running sum leaves exactly 0 below the last run.
        totals = {f"{name}_total": self._highest(nw.col(name)) for name in terms}
        runs = runs.with_columns(**sums).with_columns(**totals)
        if not self._is_split:
            return runs
        return ranges.with_sums_before(runs, self.keys, terms, nw.col("range")).with_columns(
            nw.col(name, f"{name}_above") + nw.col(f"{name}_before") for name in terms
        )

    def below(self, runs: Any, terms: Mapping[str, Any]) -> Any:
        def upwards(values: Any) -> Any:
            return values.over(*self.window, order_by="score")

        lower = {name: upwards(term.shift(1)).fill_null(0.0) for name, term in terms.items()}
        runs = runs.with_columns(**lower).with_columns(upwards(nw.col(*terms).cum_sum()))
        if not self._is_split:
            return runs
        totals = {f"{name}_total": term.sum().over(*self.window) for name, term in terms.items()}
        runs = runs.with_columns(**totals)
        return ranges.with_sums_before(runs, self.keys, terms, nw.col("range") * -1).with_columns(
            nw.col(name) + nw.col(f"{name}_before") for name in terms
        )

    def with_highest(self, runs: Any, terms: Mapping[str, Any]) -> Any:
        runs = runs.with_columns(**{name: self._highest(x) for name, x in terms.items()})
        return ranges.with_highest(runs, self.keys, list(terms)) if self._is_split else runs

    def spread(self, runs: Any, terms: ByClass, rows: Any) -> Any:
        def own(positive: str, negative: str) -> Any:
            if positive == negative:
                return nw.col(positive)
            return nw.when(nw.col("is_positive") == 1).then(positive).otherwise(negative)

        return runs.select(*rows.columns, **{name: own(*pair) for name, pair in terms.items()})

    def fetch(self, result: Any) -> pl.DataFrame:
        return self.table.fetch(result)

    def _highest(self, term: Any) -> Any:
        return per_segment(term.max(), self.window)

    @property
    def _is_split(self) -> bool:
        return self.window != self.keys


def _negation(score: Any) -> Any:
    return 0.0 - score.cast(nw.Float64)  # which is never -0.0


def _weights() -> dict[str, Any]:
    """What one weighted row adds to its run."""
    flag, weight = nw.col("is_positive"), nw.col("weight")
    sides = {"positive": flag * weight, "negative": (1 - flag) * weight}
    return sides | {f"{side}_squares": part * weight for side, part in sides.items()}


def _single_rows(rows: Any) -> Any:
    if "weight" in rows.columns:
        return rows.with_columns(n=nw.lit(1.0), lightest="weight", **_weights())
    return rows.with_columns(n=nw.lit(1.0), positive=nw.col("is_positive").cast(nw.Float64))


def _runs(rows: Any, keys: Sequence[str]) -> Any:
    tied, n = rows.group_by(*keys, "ordinal"), nw.len().cast(nw.Float64)
    if "weight" in rows.columns:
        return tied.agg(n=n, lightest=nw.col("weight").min(), **summed(_weights()))
    return tied.agg(n=n, positive=nw.col("is_positive").sum().cast(nw.Float64))


def _counted(runs: Any) -> Any:
    """Without weights, the rest of a run follows from `n` and `positive`."""
    positive, negative = nw.col("positive"), nw.col("n") - nw.col("positive")
    return runs.with_columns(
        negative=negative,
        lightest=nw.lit(1.0),
        positive_squares=positive,
        negative_squares=negative,
    )


def _with_negatives_merged(runs: Any, window: Sequence[str]) -> Any:
    """Neighbouring negatives rank alike against every positive, so only their last is kept.

    Its count is a difference of two running counts, which would lose light rows among weights.
    """

    def over(values: Any) -> Any:
        return values.over(*window, order_by="ordinal")

    so_far, is_negative = nw.col("so_far"), (nw.col("positive") == 0).cast(nw.Int32)
    kept = runs.with_columns(
        so_far=over(nw.col("n").cum_sum()),
        merges=is_negative * over(is_negative.shift(-1)).fill_null(0),
    ).filter(nw.col("merges") == 0)
    n = so_far - over(so_far.shift(1)).fill_null(0.0)
    return kept.select(*window, "ordinal", "positive", n=n)
