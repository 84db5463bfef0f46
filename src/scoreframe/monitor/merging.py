"""From a summary to the table of sums that `compute.measure` describes, for each window."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from scoreframe import errors
from scoreframe.compute import moments, ranked
from scoreframe.compute.moments import Classes, Mass
from scoreframe.compute.query import Evaluation
from scoreframe.compute.uncertainty import variance
from scoreframe.engines.polars.sweep import SortedSweep
from scoreframe.metrics.definition import SUMS
from scoreframe.monitor import format
from scoreframe.monitor.format import CLASSES, product
from scoreframe.monitor.grid import PLACE, Grid
from scoreframe.monitor.windows import Windows

_COARSE, _ENOUGH_ROWS = 0.02, 1000


def stored_sums(evaluation: Evaluation) -> list[str]:
    """The columns of a summary that it reads."""
    parts = [*_additive(evaluation).values(), *_by_bin(evaluation).values()]
    read = {name for part in parts for name in part.meta.root_names()}
    return [name for name in format.SUMS if name in read or name.startswith("n_")]


@dataclass(frozen=True)
class Merger:
    grid: Grid
    evaluation: Evaluation

    def sums(self, windows: Windows) -> pl.DataFrame:
        """A row for each segment and window, with `n_periods` and `roc_auc_max_error` too."""
        found = self.grid.filled(windows.sums(self._totals, ["segment"]), windows)
        if self.evaluation.needs("ranking"):
            bins = windows.sums(self._bins, ["segment", "bin"])
            found = found.join(_ranked(bins, self.evaluation), on=PLACE, how="left")
        if self.grid.summary.settings.weight is None:
            found = found.with_columns(pl.col("^(tp|fp|fn|tn)$").cast(pl.Int64))
        return self.grid.described(moments.with_freedom(found, self.evaluation))

    def warn_if_coarse(self, *sums: pl.DataFrame) -> None:
        if not self.evaluation.needs("ranking"):
            return
        bounds = pl.concat(one.select("model", "n", "roc_auc_max_error") for one in sums)
        coarse = bounds.filter(pl.col("n") >= _ENOUGH_ROWS, pl.col("roc_auc_max_error") > _COARSE)
        for model, _, bound in coarse.top_k(1, by="roc_auc_max_error").rows():
            errors.warn(
                f"the scores of {model!r} crowd into few bins, so its ranking metrics are rough: "
                f"roc_auc may be off by {bound:.2g}; summarize with more digits than "
                f"{self.grid.summary.settings.digits}"
            )

    @cached_property
    def _totals(self) -> pl.DataFrame:
        return self.grid.cells(_additive(self.evaluation)).with_columns(
            n_periods=pl.lit(1, pl.Int64)
        )

    @cached_property
    def _bins(self) -> pl.DataFrame:
        cells = self.grid.cells(_by_bin(self.evaluation), ["bin"])
        return cells.filter(pl.col("positive") + pl.col("negative") > 0)


def _weight_power(evaluation: Evaluation) -> int:
    """In a variance."""
    return 1 if evaluation.weight_kind == "frequency" else 2


def _classes(evaluation: Evaluation) -> Classes:
    power = _weight_power(evaluation)
    return Classes(
        *(
            Mass(
                w=pl.col(f"{side}_w"),
                v=pl.col(f"{side}_{product(power)}"),
                size=pl.col(f"{side}_w" if power == 1 else f"n_{side}"),
            )
            for side in CLASSES
        )
    )


def _is_called(evaluation: Evaluation) -> pl.Expr:
    cut = evaluation.threshold
    if isinstance(cut, Mapping):
        edge = pl.col("model").replace_strict(cut, default=None, return_dtype=pl.Float64)
        return pl.col("bin") >= edge
    return pl.col("bin") >= float(cut or 0)


def _additive(evaluation: Evaluation) -> dict[str, pl.Expr]:
    """What each row of a summary adds to the sums that need no order."""
    classes = _classes(evaluation)
    positive, negative = classes.positive.w, classes.negative.w
    found = {
        "n": pl.col("n_positive") + pl.col("n_negative"),
        "n_positive": pl.col("n_positive"),
        "n_missing": pl.col("n_unlabelled") + pl.col("n_unscored"),
        "positives": positive,
        "negatives": negative,
    }
    called, factors = None, {}
    if "called" in evaluation.row_terms:  # which is the same for all the rows of a bin
        called = _is_called(evaluation).cast(pl.Float64)
        factors["called"] = moments.factors([called, called])
        found |= {"tp": positive * called, "fn": positive * (1 - called)}
        found |= {"fp": negative * called, "tn": negative * (1 - called)}
    if evaluation.uncertain:
        found |= moments.of_items(classes, {"": {}} | factors) | moments.sizes(classes, called)
    for term in (term for term in evaluation.row_terms if term != "called"):
        for name, side in zip(moments.sums_of(term), CLASSES, strict=True):
            found[name] = pl.col(f"{side}_{product(1, term, 1)}")
        for pair in variance.pairs(SUMS) if evaluation.uncertain else ():
            if (side := variance.side_of(pair)) != "both":
                stored = product(_weight_power(evaluation), term, "".join(pair).count("x"))
                found[moments.name_of(term, pair)] = pl.col(f"{side}_{stored}")
    return found


def _by_bin(evaluation: Evaluation) -> dict[str, pl.Expr]:
    """A bin is a run of tied scores, with the columns that a sweep gives one."""
    found = {}
    for side, mass in _classes(evaluation)._asdict().items():
        found[side] = mass.w
        if evaluation.rank_terms:
            found[f"{side}_squares"] = mass.v
    return found


def _ranked(bins: pl.DataFrame, evaluation: Evaluation) -> pl.DataFrame:
    ordered = bins.sort(*PLACE, "bin", descending=[False, False, True])
    runs = ordered.with_columns(segment=pl.struct(PLACE).rle_id().set_sorted())
    places = ordered.select(PLACE).filter(runs["segment"].is_first_distinct())
    sweep = SortedSweep(runs.lazy(), places.rename({"segment": "own"}), runs)
    positive, negative = (pl.col(side) / pl.col(side).sum().over("segment") for side in CLASSES)
    # Only a pair within one bin may be ranked wrongly, and it gets half of the credit.
    ties = runs.lazy().select("segment", tied=positive * negative / 2).group_by("segment").sum()
    bound = sweep.fetch(ties.select("segment", roc_auc_max_error=pl.col("tied").fill_nan(None)))
    sums = ranked.of_runs(sweep, pl, evaluation)
    return sums.join(bound, on=["own", "period"]).rename({"own": "segment"})
