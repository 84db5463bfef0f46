"""What the tests say of each candidate, sorted into what a headline has to tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl

from scoreframe.display import glossary, text, weakness
from scoreframe.display.report.results import WHOLE, Results, leading_metric
from scoreframe.metrics import catalog
from scoreframe.tables.gate import gain

_VERDICT = pl.col("verdict")
_ARROW = "\N{NO-BREAK SPACE}→\N{NO-BREAK SPACE}"


class Change(NamedTuple):
    """The metrics of one kind that moved, such as "ranking cases" and "ROC AUC 0.75 → 0.69"."""

    skill: str
    figures: list[str]


class Segment(NamedTuple):
    name: str
    n: int
    changes: list[Change]


@dataclass(frozen=True)
class Verdict:
    results: Results
    model: str
    rows: pl.DataFrame  # this candidate's, of `compare`

    @cached_property
    def whole(self) -> pl.DataFrame:
        return self.rows.filter(WHOLE)

    @cached_property
    def parts(self) -> pl.DataFrame:
        return self.rows.filter(~WHOLE)

    @property
    def tone(self) -> str:
        if "worse" in self.rows["verdict"]:
            return "worse"
        return "better" if self.count("better") else ""

    def count(self, *verdicts: str) -> int:
        """Of the whole table's metrics."""
        return self.whole.filter(_VERDICT.is_in(verdicts)).height

    def overall(self, *verdicts: str) -> list[Change]:
        return self._changes(self.whole.filter(_VERDICT.is_in(verdicts)))

    @property
    def directed(self) -> list[str]:
        return [name for name in self.whole["metric"] if catalog.find(name).better]

    @cached_property
    def judged(self) -> pl.DataFrame:
        """The tests that could have come out as worse."""
        return self.rows.filter(_VERDICT != "untested", pl.col("metric").is_in(self.directed))

    @property
    def judged_metrics(self) -> int:
        return self.judged.filter(WHOLE).height

    @property
    def judged_segments(self) -> int:
        return self.judged.filter(~WHOLE)["segment"].n_unique()

    @property
    def untested(self) -> list[str]:
        """The figures of the reported metrics that have no verdict on the whole table."""
        tested, whole = self.whole.filter(_VERDICT != "untested")["metric"], self.results.whole
        sides = [whole.filter(model=model) for model in (self.results.baseline, self.model)]
        others = (name for name in self.results.rates if name not in tested)
        return [self._figures(name, [side[name][0] for side in sides]) for name in others]

    @cached_property
    def metric(self) -> str:
        """The leading one of those on which a segment is worse, or else of all."""
        worse = self.parts.filter(verdict="worse")["metric"]
        tested = self.whole["metric"].to_list()
        return leading_metric([name for name in tested if name in worse] or tested)

    @cached_property
    def losses(self) -> pl.DataFrame:
        return self._worst_first(self.parts.filter(verdict="worse"))

    def leading_losses(self, most: int) -> pl.DataFrame:
        """Each segment gets a place before any gets a second: the leading metric, or its surest."""
        doubt = pl.when(pl.col("metric") != self.metric).then("q_value").otherwise(-1)
        turn = doubt.rank("ordinal").over("segment")
        return self.losses.filter(turn.rank("ordinal") <= most)

    @cached_property
    def suspects(self) -> pl.DataFrame:
        """Losses with no test though there are rows enough, as where a score is constant."""
        is_thin = weakness.lacks_a_class(self.results.settings["min_class_size"])
        unnamed = self.parts.join(self.losses, on="segment", how="anti")
        return self._worst_first(unnamed.filter(_VERDICT == "untested", ~is_thin, gain() < 0))

    def segments(self, rows: pl.DataFrame, most: int) -> list[Segment]:
        names = rows["segment"].unique(maintain_order=True).head(most)
        each = (rows.filter(segment=name) for name in names)
        return [Segment(own["segment"][0], own["n"][0], self._changes(own)) for own in each]

    def _worst_first(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Segments by their loss in the leading metric, and then by how many metrics agree."""
        loss = gain().filter(pl.col("metric") == self.metric).min()
        order = [loss.over("segment"), -pl.len().cast(pl.Int64).over("segment"), "segment"]
        return rows.sort(order, nulls_last=True, maintain_order=True)

    def _changes(self, rows: pl.DataFrame) -> list[Change]:
        """Within a kind, the metric that sums it up comes first."""
        found: dict[str, list[str]] = {kind: [] for kind in glossary.SKILLS}
        rows = rows.sort(~pl.col("metric").is_in(["roc_auc", "f1"]), maintain_order=True)
        for metric, *values in rows.select("metric", "baseline_value", "candidate_value").rows():
            found[catalog.find(metric).kind].append(self._figures(metric, values))
        return [Change(glossary.SKILLS[kind], said) for kind, said in found.items() if said]

    def _figures(self, metric: str, values: Sequence[float | None]) -> str:
        decimals = self.results.decimals[metric]
        said = ("undefined" if one is None else text.figure(one, decimals) for one in values)
        return f"{glossary.title(metric)} {_ARROW.join(said)}"


def verdicts(results: Results) -> list[Verdict]:
    if (rows := results.comparison) is None:
        return []
    return [Verdict(results, model, rows.filter(model=model)) for model in results.candidates]
