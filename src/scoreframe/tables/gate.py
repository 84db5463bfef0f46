"""Gates: one decision from the rows of a comparison. Want of evidence never lets one pass."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from scoreframe.errors import InputError
from scoreframe.metrics import catalog

_WHOLE = pl.col("grouped_by") == ""
_TESTED = pl.col("verdict") != "untested"
_PAIR = ("model", "metric")


Outcome = Literal["passed", "failed", "cannot tell"]


class Decision(NamedTuple):
    outcome: Outcome
    reason: str
    rows: pl.DataFrame  # those that decided it, worst first


def require_direction(metrics: Sequence[str], advice: str = "") -> None:
    for text in metrics:
        if not catalog.find(text).better:
            raise InputError(f"--gate cannot judge {text!r}, which has no worse direction{advice}")


def gain(difference: str = "difference") -> pl.Expr:
    """A difference that is positive where the candidate is the better, whatever the metric."""
    falling = [name for name, metric in catalog.METRICS.items() if metric.better == "lower"]
    name = pl.col("metric").str.split("@").list.first()
    return pl.when(name.is_in(falling)).then(-1).otherwise(1) * pl.col(difference)


@dataclass(frozen=True)
class Gate:
    """Of a release, by the rows of `compare`."""

    kind: Literal["no-worse", "non-inferior"]
    margins: Mapping[str, float]
    min_coverage: float
    max_missing: float

    def decide(self, comparison: pl.DataFrame, finest: Sequence[str]) -> Decision:
        """`comparison` has totals, and each `grouped_by` in `finest` must cover the rows."""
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

    def _doubts(
        self, rows: pl.DataFrame, finest: Sequence[str]
    ) -> Iterator[tuple[str, pl.DataFrame]]:
        whole, n = rows.filter(_WHOLE), pl.col("n")
        if not whole["n"].sum():
            yield "no row has a label and both models' scores", whole

        lacking = pl.col("n_missing_candidate") / (n + pl.col("n_missing_candidate"))
        if (gaps := whole.filter(_unproven(lacking <= self.max_missing))).height:
            gaps = gaps.sort(lacking, descending=True)
            model, count, share = gaps.select("model", "n_missing_candidate", share=lacking).row(0)
            limit = f"--max-missing is {self.max_missing:g}"
            yield f"{model!r} lacks {count:,} of the baseline's rows ({share:.1%}); {limit}", gaps

        coverage = n.filter(_TESTED).sum() / (n + pl.col("n_missing")).sum()
        coverage = coverage.over("grouped_by", *_PAIR)
        segments = rows.filter(pl.col("grouped_by").is_in(finest))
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


@dataclass(frozen=True)
class SegmentGate:
    """Of the gaps between groups, by the rows of `compare_segments`."""

    is_no_worse: bool
    min_ratio: float | None
    allows_untested: bool

    def decide(self, gaps: pl.DataFrame, keys: Sequence[str]) -> Decision:
        """`keys` are the columns that name a row's segment."""
        rows = gaps.sort(gain(), nulls_last=True, maintain_order=True)
        if (tested := rows.filter(_TESTED)).is_empty():
            return Decision("cannot tell", "nothing could be tested against the reference", rows)
        for outcome, fault, found in self._checks(tested):
            if found.height:
                reason = f"{fault} in {found.height:,} of {tested.height:,} tests"
                return Decision(outcome, f"{reason}, such as {_first(found, keys)}", found)

        proven = [f"worse in none of {tested.height:,} tests"] if self.is_no_worse else []
        if self.min_ratio is not None:
            proven.append(f"the ratio is within {_range(self.min_ratio)} in every test")
        if (untested := rows.filter(~_TESTED)).height:
            proven.append(f"{untested.height:,} of {rows.height:,} rows are untested")
            if not self.allows_untested:
                reason = f"{proven[-1]}, such as {_first(untested, keys)}; see --allow-untested"
                return Decision("cannot tell", reason, untested)
        return Decision("passed", "; ".join(proven), rows)

    def _checks(self, tested: pl.DataFrame) -> Iterator[tuple[Outcome, str, pl.DataFrame]]:
        """Each reason not to pass, the gravest first, with any rows that it holds for."""
        if self.is_no_worse:
            yield "failed", "worse", tested.filter(verdict="worse")
        if (least := self.min_ratio) is not None:
            ratio, low, high = (pl.col(f"ratio{end}") for end in ("", "_low", "_high"))
            tested = tested.sort(-ratio.log().abs(), nulls_last=True, maintain_order=True)
            outside = tested.filter((high < least) | (low > 1 / least))
            yield "failed", f"the ratio is outside {_range(least)}", outside
            yield "cannot tell", "there is no ratio", tested.filter(ratio.is_null())
            wide = tested.filter(_unproven((low >= least) & (high <= 1 / least)))
            yield "cannot tell", f"the ratio may be outside {_range(least)}", wide


def _range(min_ratio: float) -> str:
    return f"{min_ratio:g} to {1 / min_ratio:.4g}"


def _first(rows: pl.DataFrame, keys: Sequence[str]) -> str:
    row = rows.row(0, named=True)
    segment = " / ".join("(null)" if row[key] is None else str(row[key]) for key in keys)
    return f"{segment!r} for {row['model']!r} on {row['metric']}"


def _unproven(condition: pl.Expr) -> pl.Expr:
    return ~condition.fill_null(False)
