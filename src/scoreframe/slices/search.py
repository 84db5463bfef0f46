"""Find the slice with the most evidence: survey every pair coarsely, then refine the best."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from scoreframe.slices.conditions import Condition, Feature
from scoreframe.slices.evidence import Array, surprise
from scoreframe.slices.request import Request
from scoreframe.slices.targets import AgainstBaseline, Sums, Target

Slice = Mapping[int, int]  # for each feature in it, by position, the position of its condition
Pair = tuple[int, int]
_REFINED = 5
_CUT_DOUBT = 2.5  # in -ln p. A cut that trails the best by this is e times less plausible.
_NEAR_MISS = 7.0  # in -ln p. The best slice of a pair with nothing in it misses by about 12.


class Candidate(NamedTuple):
    """Those that pass come first, and among them the one of most merit."""

    passes: bool
    merit: float
    evidence: float  # -ln of the adjusted p-value
    slice: Slice

    @property
    def rank(self) -> tuple[bool, float]:
        return self.passes, self.merit


class Space:
    """Every slice that could be reported, and its share of the chance of a false finding."""

    def __init__(self, features: Sequence[Feature], request: Request, tests: int) -> None:
        self.features, self.request = features, request
        deepest = min(request.max_depth, len(features))
        self.depths = range(1 if request.baseline is None else 0, deepest + 1)
        self.needed = -math.log1p(-request.confidence)
        self._shares = len(self.depths) * tests

    def depth_cost(self, depth: int) -> float:
        return math.log(self._shares * math.comb(len(self.features), depth))

    def cost(self, chosen: Slice, depth: int | None = None) -> float:
        """-ln of a slice's share. With `depth`, its other conditions are yet to be counted."""
        own = sum(self.features[feature].costs[at] for feature, at in chosen.items())
        return self.depth_cost(len(chosen) if depth is None else depth) + float(own)

    def conditions(self, chosen: Slice) -> list[tuple[Feature, Condition]]:
        features = ((self.features[feature], at) for feature, at in sorted(chosen.items()))
        return [(feature, feature.conditions[at]) for feature, at in features]


class Search:
    """One pass over the kept rows."""

    def __init__(self, space: Space, target: Target, kept: pl.Series) -> None:
        self._space, self._target = space, target
        codes = {str(position): one.codes for position, one in enumerate(space.features)}
        self._rows = target.terms.with_columns(**codes).filter(kept).rechunk().lazy()

    def best(
        self, pairs: Sequence[Pair], progress: Callable[[int, int], None]
    ) -> tuple[Candidate, list[Pair]]:
        """The best slice, and the pairs that came close enough to be surveyed again."""
        space, every = self._space, range(len(self._space.features))
        found = [self._whole_table()] if 0 in space.depths else []
        found += self._extended({}, every)
        surveyed = sorted(self._survey(pairs, progress), key=lambda one: one.rank, reverse=True)
        for start in surveyed[:_REFINED]:
            found.append(pair := self._refined(start))
            if 3 in space.depths:
                others = [feature for feature in every if feature not in pair.slice]
                found.append(self._refined(_best(self._extended(pair.slice, others))))
        close = [
            one.slice
            for place, one in enumerate(surveyed)
            if place < 2 * _REFINED or one.evidence > space.needed - _NEAR_MISS
        ]
        best = _best(found)
        if best.passes:
            best = reduce(self._centred, best.slice, best)
        return best, sorted((min(pair), max(pair)) for pair in close)

    def _whole_table(self) -> Candidate:
        sums = {name: np.array([total]) for name, total in self._target.totals.items()}
        return self._judged(sums, self._space.cost({}), lambda _: {})

    def _survey(
        self, pairs: Sequence[Pair], progress: Callable[[int, int], None]
    ) -> Iterator[Candidate]:
        done = 0
        for _, sharing in groupby(pairs, key=min):
            progress(done, len(pairs))
            batch = list(sharing)
            for pair, table in zip(batch, self._summed(self._rows, batch), strict=True):
                grids = [self._space.features[feature].coarse for feature in pair]
                yield self._best_in(table, {}, dict(zip(pair, grids, strict=True)))
            done += len(batch)
        progress(done, len(pairs))

    def _refined(self, best: Candidate) -> Candidate:
        """Move one condition at a time, on the full grid, until none can do better."""
        unsettled = list(best.slice)
        while unsettled:
            moving = unsettled.pop(0)
            others = _without(best.slice, moving)
            (moved,) = self._extended(others, [moving])
            if moved.slice != best.slice and moved.rank > best.rank:
                best, unsettled = moved, list(others)
        return best

    def _centred(self, best: Candidate, moving: int) -> Candidate:
        """The best cut follows noise. Take the one whose rows most overlap the plausible ones'."""
        others, feature = _without(best.slice, moving), self._space.features[moving]
        (table,) = self._summed(self._within(others), [(moving,)])
        terms, codes = self._target.terms.columns, np.arange(feature.size)
        start, stop = feature.bounds[:, :, None]
        holds = ((start <= codes) & (codes < stop)).astype(float)  # a row for each condition
        sums = dict(zip(terms, table @ holds.T, strict=True))
        cost = self._space.cost(others, len(best.slice)) + feature.costs
        passes, merit, evidence = self._scores(sums, cost)
        shared = (holds * table[terms.index("n")]) @ holds.T
        jaccard = shared / np.maximum(np.add.outer(sums["n"], sums["n"]) - shared, 1)
        overlap = jaccard @ np.exp((merit - merit.max()) / _CUT_DOUBT)
        at = int(np.where(passes, overlap, -1).argmax())
        return Candidate(bool(passes[at]), merit[at], evidence[at], {**others, moving: at})

    def _within(self, chosen: Slice) -> pl.LazyFrame:
        rows = self._rows
        for feature, at in chosen.items():
            start, stop, *_ = self._space.features[feature].conditions[at]
            rows = rows.filter(pl.col(str(feature)).is_between(start, stop - 1))
        return rows

    def _extended(self, fixed: Slice, features: Sequence[int]) -> list[Candidate]:
        """For each feature, the best slice that adds a condition on it to the fixed ones."""
        tables = self._summed(self._within(fixed), [(feature,) for feature in features])
        return [
            self._best_in(table, fixed, {one: np.arange(self._space.features[one].costs.size)})
            for one, table in zip(features, tables, strict=True)
        ]

    def _summed(self, rows: pl.LazyFrame, groupings: Sequence[Sequence[int]]) -> Iterator[Array]:
        """For each grouping, the terms' sums: an axis for the terms, and one for each feature."""
        terms = self._target.terms.columns
        shapes = [[self._space.features[one].size for one in grouping] for grouping in groupings]
        queries = []
        for (first, *others), (_, *sizes) in zip(groupings, shapes, strict=True):
            cell = pl.col(str(first)).cast(pl.UInt16)
            for feature, size in zip(others, sizes, strict=True):
                cell = cell * size + pl.col(str(feature))
            queries.append(rows.group_by(cell=cell).agg(pl.col(terms).sum()))
        for shape, result in zip(shapes, pl.collect_all(queries, engine="streaming"), strict=True):
            sums = result.to_numpy().T
            table = np.zeros((len(terms), math.prod(shape)))
            table[:, sums[0].astype(int)] = sums[1:]
            yield table.reshape(-1, *shape)

    def _best_in(self, table: Array, fixed: Slice, grids: Mapping[int, Array]) -> Candidate:
        """Among all combinations of these conditions on the table's features."""
        cost = np.array(self._space.cost(fixed, len(fixed) + len(grids)))
        for axis, (position, grid) in enumerate(grids.items(), start=1):
            feature = self._space.features[position]
            start, stop = feature.bounds[:, grid]
            through = table.cumsum(axis)
            table = through.take(stop - 1, axis) - (through - table).take(start, axis)
            cost = np.add.outer(cost, feature.costs[grid])

        def slice_at(place: int) -> Slice:
            places = zip(grids.items(), np.unravel_index(place, cost.shape), strict=True)
            return {**fixed, **{feature: int(grid[at]) for (feature, grid), at in places}}

        sums = dict(zip(self._target.terms.columns, table.reshape(len(table), -1), strict=True))
        return self._judged(sums, cost.ravel(), slice_at)

    def _judged(
        self, sums: Sums, cost: Array | float, slice_at: Callable[[int], Slice]
    ) -> Candidate:
        passes, merit, evidence = self._scores(sums, cost)
        best = int(merit.argmax())
        return Candidate(bool(passes[best]), merit[best], evidence[best], slice_at(best))

    def _scores(self, sums: Sums, cost: Array | float) -> tuple[Array, Array, Array]:
        """A candidate's first three fields, for each of many slices."""
        target = self._target
        evidence = np.max([surprise(test) for test in target.tests(sums)], axis=0) - cost
        merit = evidence = np.where(sums["n"] >= target.request.min_size, evidence, -np.inf)
        passes = evidence >= self._space.needed
        if passes.any() and isinstance(target, AgainstBaseline):
            # By p-value alone, a weak slice would lose to any broad one that holds it.
            merit = np.where(passes, surprise(target.contrast(sums)) - cost, -np.inf)
        return passes, merit, evidence


def all_pairs(space: Space) -> list[Pair]:
    return list(combinations(range(len(space.features)), 2)) if 2 in space.depths else []


def _without(chosen: Slice, feature: int) -> Slice:
    return {other: at for other, at in chosen.items() if other != feature}


def _best(candidates: Sequence[Candidate]) -> Candidate:
    """The first among equals, which is the shortest."""
    return max(candidates, key=lambda one: one.rank)
