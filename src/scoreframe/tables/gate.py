"""The release gate: one decision from `compare`'s rows. Only proof of the contrary lets it pass."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from scoreframe.metrics import catalog

_WHOLE = pl.col("grouped_by") == ""
_TESTED = pl.col("verdict") != "untested"
_PAIR = ("model", "metric")


class Decision(NamedTuple):
    outcome: Literal["passed", "failed", "cannot tell"]
    reason: str
    rows: pl.DataFrame  # those that decided it, worst first


def gain(difference: str = "difference") -> pl.Expr:
    """A difference that is positive where the candidate is the better, whatever the metric."""
    falling = [name for name, metric in catalog.METRICS.items() if metric.better == "lower"]
    name = pl.col("metric").str.split("@").list.first()
    return pl.when(name.is_in(falling)).then(-1).otherwise(1) * pl.col(difference)


@dataclass(frozen=True)
class Gate:
    kind: Literal["no-worse", "non-inferior"]
    margins: Mapping[str, float]
    min_coverage: float
    max_missing: float

    def decide(self, comparison: pl.DataFrame, finest: str) -> Decision:
        """`comparison` has totals, and `finest` is the `grouped_by` of its segments."""
        rows = comparison.sort(gain(), nulls_last=True, maintain_order=True)
        if (worse := rows.filter(verdict="worse")).height:
            model, metric, difference = worse.select(*_PAIR, "difference").row(0)
            reason = (
                f"worse in {worse.height:,} of {rows.filter(_TESTED).height:,} tests, "
                f"most of all {model!r} on {metric} ({difference:+.4g})"
            )
            return Decision("failed", reason, worse)
        for reason, doubtful in self._doubts(rows, finest):
            return Decision("cannot tell", reason, doubtful)
        reason = f"worse in none of {rows.filter(_TESTED).height:,} tests"
        if self.kind == "non-inferior":
            reason += ", and the whole table's interval rules out a loss beyond the margin"
        return Decision("passed", reason, rows.filter(_WHOLE))

    def _doubts(self, rows: pl.DataFrame, finest: str) -> Iterator[tuple[str, pl.DataFrame]]:
        whole, n = rows.filter(_WHOLE), pl.col("n")
        if not whole["n"].sum():
            yield "no row has a label and both models' scores", whole

        lacking = pl.col("n_missing_candidate") / (n + pl.col("n_missing_candidate"))
        if (gaps := whole.filter(_unproven(lacking <= self.max_missing))).height:
            gaps = gaps.sort(lacking, descending=True)
            model, count, share = gaps.select("model", "n_missing_candidate", share=lacking).row(0)
            limit = f"--max-missing is {self.max_missing:g}"
            yield f"{model!r} lacks {count:,} of the baseline's rows ({share:.1%}); {limit}", gaps

        coverage = (n.filter(_TESTED).sum() / (n + pl.col("n_missing")).sum()).over(_PAIR)
        segments = rows.filter(grouped_by=finest)
        if (thin := segments.filter(_unproven(coverage >= self.min_coverage))).height:
            model, metric, share = thin.select(*_PAIR, share=coverage).sort("share").row(0)
            untested = pl.col("n_missing") + pl.when(_TESTED).then(0).otherwise(n)
            reason = (
                f"tested segments hold {share:.1%} of all rows for {model!r} on {metric}, "
                f"counting those with no label or score; --min-coverage is {self.min_coverage:g}"
            )
            yield reason, thin.filter(untested > 0).sort(untested, descending=True)

        if (untested_rows := whole.filter(_unproven(pl.col("q_value").is_finite()))).height:
            model, metric = untested_rows.select(_PAIR).row(0)
            yield f"the whole table is untested for {model!r} on {metric}", untested_rows

        loss = -pl.min_horizontal(gain("low"), gain("high"))
        margin = pl.col("metric").replace_strict(self.margins, return_dtype=pl.Float64)
        if self.kind == "non-inferior" and (wide := whole.filter(_unproven(loss <= margin))).height:
            model, metric, allowed = wide.select(*_PAIR, loss=loss).row(0)
            reason = (
                f"the whole table's interval allows {model!r} a loss of {allowed:.4g} in {metric}; "
                f"--margin is {self.margins[metric]:g}"
            )
            yield reason, wide


def _unproven(condition: pl.Expr) -> pl.Expr:
    return ~condition.fill_null(False)
