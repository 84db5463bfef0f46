"""The sums over classes that multiclass and multilabel metrics are formulas of.

They read a segment's tallies: a row for each class, with its `tp`, `fp` and `fn` against all the
others. Ordered classes also have a `grade`, and the sums over their rows of the `distance` and the
`squared_distance` to the predicted grade.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from scoreframe.metrics import catalog
from scoreframe.metrics.formula import Formula, c, constant, first, square, where

Average = Literal["micro", "macro", "weighted"]
AVERAGES: tuple[Average, ...] = ("micro", "macro", "weighted")
RATES = ("precision", "recall", "f1")
TALLIES = ("tp", "fp", "fn")
DISTANCES = ("distance", "squared_distance")

support, called = c.tp + c.fn, c.tp + c.fp


class Sum(NamedTuple):
    """A `running` sum goes up the grades. The others cover all of a segment's classes."""

    of: Formula
    how: Literal["sum", "running", "count", "min"] = "sum"
    linearised: Formula | None = None  # has its derivatives, where `of` has none or lacks some

    def slope(self, tally: str) -> Formula:
        """Its derivative in one class's tally, with the other sums held still."""
        if self.how != "sum":
            return constant(0)
        slope = (self.linearised or self.of).slope({tally: 1})
        return first(slope, 0) if self.linearised and slope.names else slope


def rate(name: str) -> Formula:
    """A binary metric of one class's tallies. None of these reads the true negatives."""
    return catalog.find(name).formula


def _undefined_as_zero(value: Formula) -> Sum:
    return Sum(first(value, 0), linearised=value)


def _mismatch(own: Formula, other: Formula, other_total: Formula) -> Sum:
    """The chance that two draws are of different classes: exactly 0 where there is only one."""
    return Sum(own / c.total * ((other_total - other) / c.total))


_SIDES = {"label": (support, c.total), "called": (called, c.called_total)}
_offset = c.grade - c.lowest_grade  # from one of the grades, so that large ones lose no digits


def _mean_distance(side: str) -> Formula:
    """From this class to the labels, or to the predictions."""
    whole = _SIDES[side][1]
    balance = 2 * c[f"{side}_below"] - whole
    return (_offset * balance - (2 * c[f"{side}_moment_below"] - c[f"{side}_moment"])) / whole


def _mean_squared_distance(side: str) -> Formula:
    moments = c[f"{side}_second_moment"] - 2 * _offset * c[f"{side}_moment"]
    return square(_offset) + moments / _SIDES[side][1]


def _by_chance(to_called: Formula, to_labels: Formula) -> Sum:
    return Sum(support * to_called, linearised=support * to_called + called * to_labels)


_true_negatives = c.total - support - c.fp

# Each reads only those before it.
SUMS = {
    "total": Sum(support),
    "called_total": Sum(called),
    **{f"{tally}_total": Sum(c[tally]) for tally in TALLIES},
    "class_count": Sum(c.tp, "count"),
    **{f"{name}_sum": _undefined_as_zero(rate(name)) for name in RATES},
    **{f"weighted_{name}_sum": _undefined_as_zero(support * rate(name)) for name in RATES},
    "label_count": Sum(rate("recall"), "count"),
    "lowest_grade": Sum(where(support > 0, c.grade), "min"),
    **{f"{name}_total": Sum(c[name]) for name in DISTANCES},
    "covariance": Sum(
        c.tp / c.total * (_true_negatives / c.total) - c.fp / c.total * (c.fn / c.total)
    ),
    "label_spread": _mismatch(support, support, c.total),
    "called_spread": _mismatch(called, called, c.called_total),
    "chance_mismatch": _mismatch(support, called, c.called_total),
    **{
        f"{side}_{name}": Sum(of, "running" if name.endswith("below") else "sum")
        for side, (mass, _) in _SIDES.items()
        for name, of in {
            "moment": mass * _offset,
            "second_moment": mass * square(_offset),
            "below": mass,
            "moment_below": mass * _offset,
        }.items()
    },
    "chance_distance": _by_chance(*map(_mean_distance, ("called", "label"))),
    "chance_squared_distance": _by_chance(*map(_mean_squared_distance, ("called", "label"))),
}


def sums_behind(formulas: Iterable[Formula]) -> dict[str, Sum]:
    """All that these formulas read, at first or second hand."""
    needed = {name for formula in formulas for name in formula.names}
    for name, one in reversed(SUMS.items()):
        if name in needed:
            needed.update((one.linearised or one.of).names)
    return {name: one for name, one in SUMS.items() if name in needed}


def slope(formula: Formula, tally: str) -> Formula:
    """The derivative of a formula of the sums, in one class's tally."""
    paths = (formula.slope({name: 1}) * SUMS[name].slope(tally) for name in formula.names)
    return sum(paths, constant(0))
