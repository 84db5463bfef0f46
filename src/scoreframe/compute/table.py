"""What an engine provides. The types are Polars'; a warehouse passes Narwhals' twins of them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import polars as pl

from scoreframe.rules import Column

Terms = Mapping[str, pl.Expr]
ByClass = Mapping[str, tuple[str, str]]  # each term's columns for a positive and for a negative

_MOST_STACKED_ROWS, _FEWEST_STACKED = 2_000_000, 8


class Needs(NamedTuple):
    """What a sweep is for."""

    sizes: pl.Series  # how many rows each segment has
    every_score: bool = False  # or else neighbouring negatives may merge, as metrics allow
    rows: bool = False  # whether `Sweep.spread` will be called


class Sweep(Protocol):
    """One model's rows, collapsed into runs of equal scores, from the highest down.

    A run has the weight of each class in it, `positive` and `negative`, and the sums of their
    squares, `positive_squares` and `negative_squares`. It also has its `threshold`, its number of
    rows `n` and its `lightest` weight, if the sweep needs `every_score`. In one that needs
    `rows`, a tie may be left as several runs.
    """

    @property
    def runs(self) -> pl.LazyFrame: ...

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns of `runs` that tell segments apart."""

    def accumulate(self, runs: pl.LazyFrame, terms: Terms) -> pl.LazyFrame:
        """Add each term's sum at or above the run's score as `<name>`. No term is negative.

        `<name>_above` leaves that score out, and `<name>_total` is the whole segment's.
        """

    def below(self, runs: pl.LazyFrame, terms: Terms) -> pl.LazyFrame:
        """Add each term's sum over the lower scores, which a difference would round away."""

    def with_highest(self, runs: pl.LazyFrame, terms: Terms) -> pl.LazyFrame:
        """Give every run each term's highest value in its segment."""

    def spread(self, runs: pl.LazyFrame, terms: ByClass, rows: Any) -> pl.LazyFrame:
        """Give each of the swept rows its class's terms in its run."""

    def fetch(self, result: pl.LazyFrame) -> pl.DataFrame:
        """A result by `keys`, with the table's own keys in their place."""


class Table(Protocol):
    @property
    def lib(self) -> Any:
        """The module `polars` or `narwhals`."""

    @property
    def frame(self) -> pl.LazyFrame:
        """The query's columns under the engines' names."""

    def hold(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        """The same rows, fit to be read several times."""

    def stack_size(self, frame: pl.LazyFrame, *, is_held: bool) -> int:
        """How many models' rows to stack, and measure with one plan."""

    def stacked(self, frame: pl.LazyFrame, models: Sequence[str]) -> pl.LazyFrame:
        """Each row once for each of these columns: its `prediction`, and its position, `model`."""

    def by_model(self, values: Sequence[float]) -> pl.Expr:
        """Of a stacked row, its own model's value."""

    def read(self, name: str, title: str, dtype: pl.DataType) -> Column: ...

    def flag(self, condition: pl.Expr) -> pl.Expr:
        """1 or 0."""

    def passes(self, score: Column, threshold: float) -> pl.Expr: ...

    def probability(self, score: Column) -> pl.Expr: ...

    def logarithms(self, frame: pl.LazyFrame, names: Sequence[str]) -> pl.LazyFrame: ...

    def sweep(self, rows: Any, keys: Sequence[str], score: Column, needs: Needs) -> Sweep:
        """`rows` have the keys, the score, the flag `is_positive` and perhaps `weight`."""

    def fetch(self, result: pl.LazyFrame) -> pl.DataFrame: ...


def stack_size(rows: int) -> int:
    """Copies of the rows share a plan while that saves more time than another key costs."""
    fitting = _MOST_STACKED_ROWS // max(rows, 1)
    return fitting if fitting >= _FEWEST_STACKED else 1


def aggregate(frame: pl.LazyFrame, keys: Sequence[str], aggregates: Terms) -> pl.LazyFrame:
    """One row per segment. Without keys, that is one row even for an empty table."""
    return frame.group_by(*keys).agg(**aggregates) if keys else frame.select(**aggregates)


def per_segment(values: pl.Expr, keys: Sequence[str]) -> pl.Expr:
    """A window over each segment, which without keys is the whole table."""
    return values.over(*keys) if keys else values


def summed(terms: Terms) -> dict[str, pl.Expr]:
    return {name: term.sum() for name, term in terms.items()}


def ratio(lib: Any, numerator: pl.Expr, denominator: pl.Expr) -> pl.Expr:
    """Null where the denominator is zero, which a warehouse would refuse to divide by."""
    return numerator / lib.when(denominator != 0).then(denominator)  # type: ignore[no-any-return]


def rolled_up(sums: pl.DataFrame, finest: Sequence[str], keys: Sequence[str]) -> pl.DataFrame:
    """Sums by `finest`, added up by fewer keys."""
    totals = summed({name: pl.col(name) for name in sums.columns if name not in finest})
    return aggregate(sums.lazy(), keys, totals).collect()


def in_each_grouping(
    frame: pl.LazyFrame, keys: Sequence[str], groupings: Mapping[int, Sequence[str]]
) -> pl.LazyFrame:
    """Each row once for each `grouping`, with nulls in the keys that it lacks."""
    has = {f"has_{key}": [key in own for own in groupings.values()] for key in keys}
    crossed = frame.join(pl.LazyFrame({"grouping": list(groupings), **has}), how="cross")
    return crossed.with_columns(pl.when(f"has_{key}").then(key) for key in keys).drop(has)


def or_one_each(segments: pl.DataFrame, models: pl.Series) -> pl.DataFrame:
    """Of segments that only `model` tells apart: even an empty table is one for each."""
    if segments.height:
        return segments
    return segments.clear(len(models)).fill_null(0).with_columns(model=models)


def beside(segments: pl.DataFrame, more: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """Every segment, with its row of `more`, or with nulls."""
    if keys:
        return segments.join(more, on=keys, how="left", nulls_equal=True)
    return segments.hstack(more if more.height else more.clear(1))


def tree(join: Callable[[Any, Any], pl.Expr], items: Sequence[pl.Expr]) -> pl.Expr:
    """As `reduce`, but shallow: a chain of a thousand terms is too deep to plan."""
    half = len(items) // 2
    return join(tree(join, items[:half]), tree(join, items[half:])) if half else items[0]
