"""The monitor's gate: one decision on one window. A stale or unlabelled one never passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from scoreframe import errors
from scoreframe.compute.query import Evaluation
from scoreframe.monitor import performance, periods
from scoreframe.monitor.grid import Grid
from scoreframe.monitor.loading import Summary, load
from scoreframe.monitor.merging import stored_sums
from scoreframe.monitor.periods import Moment
from scoreframe.monitor.windows import Windows
from scoreframe.tables.arguments import Names
from scoreframe.tables.gate import Decision, Gate


@dataclass(frozen=True)
class Alert:
    evaluation: Evaluation
    min_coverage: float
    period: Moment | None  # the window's last
    models: Sequence[str]  # all, if none

    def decide(
        self, data: Any, reference: tuple[Moment, Moment], by: Names, window: str | None
    ) -> tuple[Decision, pl.DataFrame]:
        """The decision, and the tests of the whole table and its segments in that window."""
        summary = self._of_models(load(data, by, stored_sums(self.evaluation)))
        before, judged = Windows.reference(summary, reference), Windows.trailing(summary, window)
        end = judged.last
        if self.period is not None:
            _, end = periods.covered("--period", self.period, summary.every)
        is_after = end >= judged.after(before).first
        judged = Windows(judged.width, end if is_after else end + 1, end)
        tests = performance.tests(Grid(summary, "overall"), self.evaluation, before, judged)
        if not is_after:
            reason = f"the window to {periods.text(end, summary.every)} is not after the reference"
            return Decision("cannot tell", f"{reason}, or overlaps it", tests), tests

        # The first labels to arrive are no fair sample, so they can neither pass nor fail a model.
        doubts = dict(self._doubts(summary, tests, end))
        is_doubtful = pl.col("model").is_in(
            pl.Series(list(doubts), dtype=pl.String).implode(), nulls_equal=True
        )
        gate = Gate("no-worse", self.evaluation.margins, self.min_coverage, max_missing=0)
        sound = tests.filter(~is_doubtful).with_columns(n_missing_candidate=0)
        decision = gate.decide(sound, [",".join(summary.names.values())])
        if doubts and decision.outcome != "failed":
            reason, rows = next(iter(doubts.values())), tests.filter(is_doubtful, grouped_by="")
            return Decision("cannot tell", reason, rows), tests
        return decision._replace(rows=decision.rows.select(tests.columns)), tests

    def _of_models(self, summary: Summary) -> Summary:
        known = summary.rows["model"].drop_nulls().unique().sort().to_list()
        for model in self.models:
            if model not in known:
                raise errors.unknown_name("model", model, known)
        if not self.models:
            return summary
        return replace(summary, rows=summary.rows.filter(pl.col("model").is_in(self.models)))

    def _doubts(self, summary: Summary, tests: pl.DataFrame, end: int) -> Iterator[tuple[str, str]]:
        """Each model whose window cannot be judged, and why."""
        latest = dict(summary.rows.group_by("model").agg(pl.col("period").max()).rows())
        whole = tests.filter(grouped_by="").unique("model", maintain_order=True)
        window = f"the window to {periods.text(end, summary.every)}"
        for model, n, missing in whole.select("model", "n", "n_missing").rows():
            if latest[model] < end:
                last = periods.text(latest[model], summary.every)
                yield model, f"{window} is stale: the last rows of {model!r} are from {last}"
            elif not n + missing:
                yield model, f"{window} has no rows of {model!r}"
            elif not n or n / (n + missing) < self.min_coverage:
                share = f"{n / (n + missing):.1%} of the rows of {model!r} have a label and a score"
                yield model, f"in {window}, {share}; --min-coverage is {self.min_coverage:g}"
