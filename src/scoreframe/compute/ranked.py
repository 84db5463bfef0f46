"""The sums that need a sort. All of a model's ranking metrics share its one sweep."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from scoreframe.compute import moments
from scoreframe.compute.moments import SIDES, Classes, Factors, Mass
from scoreframe.compute.query import Evaluation
from scoreframe.compute.table import Sweep, aggregate, ratio, summed
from scoreframe.metrics.definition import Reduction


class Parts(NamedTuple):
    """What each run or row adds to the ranking metrics."""

    sums: dict[str, pl.Expr]
    highest: dict[str, pl.Expr]
    terms: dict[str, Factors]

    def aggregates(self, classes: Classes) -> dict[str, pl.Expr]:
        """Where every row is a unit of its own. The additive sums have the classes' moments."""
        products = moments.of_items(classes, self.terms)
        own = {name: part for name, part in products.items() if name not in ("p_p", "n_n")}
        return summed(self.sums | own) | {name: x.max() for name, x in self.highest.items()}


def of_runs(sweep: Sweep, lib: Any, evaluation: Evaluation) -> pl.DataFrame:
    """One model's ranking sums by segment, for independent rows."""
    classes = _classes(lib, evaluation)
    aggregates = parts(lib, classes, evaluation, {"": ""}).aggregates(classes)
    return sweep.fetch(aggregate(with_terms(sweep, lib, evaluation), sweep.keys, aggregates))


def _classes(lib: Any, evaluation: Evaluation) -> Classes:
    suffix = "" if evaluation.weight_kind == "frequency" else "_squares"
    return Classes(*(Mass(lib.col(side), lib.col(side + suffix), None) for side in SIDES))


def _reductions(evaluation: Evaluation) -> dict[str, Reduction]:
    found = evaluation.reductions.items()
    return {name: reduction for reduction, name in found if isinstance(reduction, Reduction)}


def columns(evaluation: Evaluation) -> list[str]:
    """Those that `with_terms` adds to the runs, and `parts` reads."""
    cautious = ["cautious"] if "precision_effect" in evaluation.rank_terms else []
    terms = [f"{side}_{term}" for term in evaluation.rank_terms for side in SIDES]
    return [*_reductions(evaluation), *terms, *cautious]


def parts(lib: Any, classes: Classes, evaluation: Evaluation, sides: Mapping[str, str]) -> Parts:
    """`sides` gives the prefix of each side's columns, by the prefix of its sums."""
    found, positive = Parts({}, {}, {}), classes.positive.w

    def values(term: str, prefix: str) -> list[Any]:
        return [lib.col(f"{prefix}{side}_{term}") for side in SIDES]

    for side, prefix in sides.items():
        for name, (how, _) in _reductions(evaluation).items():
            if how == "sum":
                found.sums[side + name] = positive * lib.col(prefix + name)
            else:
                found.highest[side + name] = lib.when(positive > 0).then(lib.col(prefix + name))
        for term in evaluation.rank_terms:
            for name, mass, x in zip(
                moments.sums_of(term), classes, values(term, prefix), strict=True
            ):
                found.sums[side + name] = mass.w * x
    for term in evaluation.rank_terms:
        found.terms[term] = moments.factors(*(values(term, prefix) for prefix in sides.values()))
    if "precision_effect" in evaluation.rank_terms:
        found.sums["cautious_sum"] = positive * lib.col(f"{sides['']}cautious")
    return found


def with_terms(sweep: Sweep, lib: Any, evaluation: Evaluation) -> pl.LazyFrame:
    """The runs with their `columns`."""
    place = {name: lib.col(name) for name in ("tp", "fp", "tp_above", "fp_above")}
    place |= {"positives": lib.col("tp_total"), "negatives": lib.col("fp_total")}
    terms = {
        name: reduction.of.expression(place.__getitem__, lib)
        for name, reduction in _reductions(evaluation).items()
    }
    if "miss" in evaluation.rank_terms:
        tp, fp = ((place[cell] + place[f"{cell}_above"]) / 2 for cell in ("tp", "fp"))
        terms["positive_miss"] = ratio(lib, fp, place["negatives"])
        terms["negative_miss"] = 1 - ratio(lib, tp, place["positives"])
    running = {"tp": lib.col("positive"), "fp": lib.col("negative")}
    if "precision_effect" not in evaluation.rank_terms:
        return sweep.accumulate(sweep.runs, running).with_columns(**terms)
    running["fp_v"] = _classes(lib, evaluation).negative.v
    runs = sweep.accumulate(sweep.runs, running).with_columns(**terms)
    return _with_precision_effects(sweep, lib, runs)


def _with_precision_effects(sweep: Sweep, lib: Any, runs: pl.LazyFrame) -> pl.LazyFrame:
    """A row changes the precision at every positive that it outranks or ties."""
    positive, tp, fp = map(lib.col, ("positive", "tp", "fp"))
    precision = tp / (tp + fp)
    typical_negative = ratio(lib, lib.col("fp_v_total"), lib.col("fp_total")).fill_null(0.0)
    without_one = tp + (fp - typical_negative).clip(0.0)
    effects = {
        "lift": positive * (fp / (tp + fp)) / (tp + fp),
        "drag": ratio(lib, positive * precision, without_one).fill_null(0.0),
    }
    here_and_below = {name: lib.col(f"{name}_total") - lib.col(f"{name}_above") for name in effects}
    return sweep.accumulate(runs, effects).with_columns(
        positive_precision_effect=precision + here_and_below["lift"],
        negative_precision_effect=here_and_below["drag"],
        # Precision is biased upwards where heavy negatives are sparse.
        cautious=tp / (tp + fp + typical_negative / 4),
    )
