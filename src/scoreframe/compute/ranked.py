"""The sums that need a sort. All of a model's ranking metrics share its one sweep."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from scoreframe.compute import moments
from scoreframe.compute.moments import SIDES, ClassWeights, Factors, Weights
from scoreframe.compute.query import Evaluation, Sampling
from scoreframe.compute.table import ByClass, Sweep, aggregate, summed
from scoreframe.compute.uncertainty.recipe import sharing
from scoreframe.metrics.definition import RankTerm, Reduction
from scoreframe.metrics.formula import Formula, c, first, where


class Parts(NamedTuple):
    """What each run or row adds to the ranking metrics."""

    sums: dict[str, pl.Expr]
    highest: dict[str, pl.Expr]
    terms: dict[str, Factors]

    def aggregates(self, classes: ClassWeights) -> dict[str, pl.Expr]:
        """Where every row is a unit of its own. The additive sums have the classes' moments."""
        products = moments.of_items(classes, self.terms)
        own = {name: part for name, part in products.items() if name not in ("p_p", "n_n")}
        return summed(self.sums | own) | {name: x.max() for name, x in self.highest.items()}


def of_runs(sweep: Sweep, lib: Any, evaluation: Evaluation) -> pl.DataFrame:
    """One model's ranking sums by segment, for independent rows."""
    runs = with_terms(sweep, lib, evaluation)
    return summed_runs(sweep, runs, lib, evaluation, {"": columns(evaluation)})


def summed_runs(
    sweep: Sweep, runs: pl.LazyFrame, lib: Any, evaluation: Evaluation, sides: Mapping[str, ByClass]
) -> pl.DataFrame:
    classes = _classes(lib, evaluation)
    aggregates = parts(lib, classes, evaluation, sides).aggregates(classes)
    return sweep.fetch(aggregate(runs, sweep.keys, aggregates))


def _classes(lib: Any, sampling: Sampling) -> ClassWeights:
    suffix = "" if sampling.is_frequency else "_squares"
    return ClassWeights(*(Weights(lib.col(side), lib.col(side + suffix), None) for side in SIDES))


def _reductions(evaluation: Evaluation) -> dict[str, Reduction]:
    found = evaluation.reductions.items()
    return {name: reduction for reduction, name in found if isinstance(reduction, Reduction)}


def reduced_columns(evaluation: Evaluation) -> dict[str, tuple[str, str]]:
    return {name: (name, name) for name in _reductions(evaluation)}


def columns(evaluation: Evaluation) -> dict[str, tuple[str, str]]:
    """Those that `with_terms` adds to the runs, by the name of each reduction and term."""
    terms = {x: (f"positive_{x}", f"negative_{x}") for x in evaluation.rank_terms.values()}
    return reduced_columns(evaluation) | terms


def parts(
    lib: Any, classes: ClassWeights, evaluation: Evaluation, sides: Mapping[str, ByClass]
) -> Parts:
    """`sides` says where the items have some or all of each side's `columns`."""
    found, positive, reductions = Parts({}, {}, {}), classes.positive.w, _reductions(evaluation)
    terms: dict[str, list[list[Any]]] = {}
    for side, own in sides.items():
        for name, pair in own.items():
            values = [lib.col(column) for column in pair]
            if name not in reductions:
                terms.setdefault(name, []).append(values)
                each = zip(moments.sums_of(name), classes, values, strict=True)
                found.sums.update({side + total: weighed.w * x for total, weighed, x in each})
            elif reductions[name].how == "sum":
                found.sums[side + name] = positive * values[0]
            else:
                found.highest[side + name] = lib.when(positive > 0).then(values[0])
    return found._replace(terms={name: moments.factors(*each) for name, each in terms.items()})


def with_terms(sweep: Sweep, lib: Any, evaluation: Evaluation) -> pl.LazyFrame:
    """The runs with their `columns`."""
    formulas = {name: reduction.of for name, reduction in _reductions(evaluation).items()}
    runs = _with_lookups(sweep, lib, _placed(sweep, lib, evaluation), evaluation.rank_terms)
    for term, name in evaluation.rank_terms.items():
        known = {"cut": c[f"{name}_cut"]} | {
            f"{own}_below": c[f"{name}_{own}_total"] - c[f"{name}_{own}_above"]
            for own, _ in term.below
        }
        formulas |= {f"{side}_{name}": getattr(term, side).given(known) for side in SIDES}
    for stage in sharing(tuple(formulas.items())).stages():
        runs = runs.with_columns(**_expressions(stage, lib))
    return runs


def _expressions(formulas: Mapping[str, Formula], lib: Any) -> dict[str, pl.Expr]:
    return {name: formula.expression(lib.col, lib) for name, formula in formulas.items()}


def _placed(sweep: Sweep, lib: Any, evaluation: Evaluation) -> pl.LazyFrame:
    """With as much of `definition.PLACE` as is read."""
    running = {"tp": lib.col("positive"), "fp": lib.col("negative")}
    wholes = {"positives": c.tp_total, "negatives": c.fp_total}
    read = {name for metric in evaluation.uncertain.values() for name in metric.place_names}
    for side, cell, weights in zip(SIDES, list(running), _classes(lib, evaluation), strict=True):
        if f"typical_{side}" in read:
            running[f"{cell}_v"] = weights.v
            wholes[f"typical_{side}"] = first(c[f"{cell}_v_total"] / c[f"{cell}_total"], 0)
    return sweep.accumulate(sweep.runs, running).with_columns(**_expressions(wholes, lib))


def _with_lookups(
    sweep: Sweep, lib: Any, runs: pl.LazyFrame, terms: Mapping[RankTerm, str]
) -> pl.LazyFrame:
    """With what the terms read of the other runs, under their names. They share each window."""
    has_positives = c.positive > 0
    parts = {
        f"{name}_{own}": where(has_positives, c.positive * of, 0)
        for term, name in terms.items()
        for own, of in term.below
    }
    if parts:
        runs = sweep.accumulate(runs, _expressions(parts, lib))
    if not (cut := {name: term for term, name in terms.items() if term.merit}):
        return runs
    merits = {f"{name}_merit": where(has_positives, term.merit) for name, term in cut.items()}
    runs = runs.with_columns(**_expressions(merits, lib))
    runs = sweep.with_highest(runs, {f"top_{name}": lib.col(name) for name in merits})
    cuts = {
        f"{name}_cut": where(c[f"{name}_merit"] >= c[f"top_{name}_merit"], term.cut)
        for name, term in cut.items()
    }
    return sweep.with_highest(runs, _expressions(cuts, lib))
