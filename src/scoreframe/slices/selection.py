"""Report the best slice, set its rows aside, and search again until nothing stands out."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from scoreframe.expr.ranking import roc_auc
from scoreframe.slices import evidence, predicates, targets
from scoreframe.slices.conditions import Condition, Feature
from scoreframe.slices.request import Request
from scoreframe.slices.search import Search, Slice, Space, all_pairs
from scoreframe.slices.targets import Calibration, Target

Finding = dict[str, Any]
_POWER_Z = 0.8416  # four times in five


class Selection:
    def __init__(self, scored: pl.DataFrame, features: list[Feature], request: Request) -> None:
        self._scored, self._request = scored, request
        self._every_row = pl.repeat(True, scored.height, eager=True)
        self._target_for = targets.for_rows(scored, request)
        self._whole = self._target_for(self._every_row)
        self._space = Space(features, request, len(self._whole.problems))

    def findings(self, progress: Callable[[int, int, int], None]) -> list[Finding]:
        """Surest first. `progress` is told the number found, and the pairs done and to do."""
        space, limit = self._space, self._request.max_slices
        kept, target, pairs = self._every_row, self._whole, all_pairs(space)
        found: list[Finding] = []
        for _ in range(2 * limit):  # a pass may find only more of an earlier slice
            best, pairs = Search(space, target, kept).best(pairs, partial(progress, len(found)))
            if not best.passes:
                break
            conditions = space.conditions(best.slice)
            inside = self._rows_of(conditions)
            # "Elsewhere" means all other rows, but a curve must not bend to what was found.
            judge = target if isinstance(target, Calibration) else self._whole
            is_new = 2 * (inside & kept).sum() >= inside.sum()
            if is_new and (finding := self._finding(best.slice, inside, judge)):
                found.append(finding)
            # Cuts are on a grid and true slices are not: a fringe would be found on its own.
            kept = kept & ~self._rows_of((one, one.widened(its)) for one, its in conditions)
            if len(found) == limit or kept.sum() < self._request.min_size:
                break
            target = self._target_for(kept)
        return sorted(found, key=lambda finding: -finding["evidence"])

    def smallest_visible(self) -> int | None:
        """The rows that a somewhat weak slice needs to be found four times in five, if any do."""
        space, target = self._space, self._whole
        depth = space.depths[-1]
        plainest = sorted(feature.costs.min() for feature in space.features) or [0.0]
        cost = space.depth_cost(depth) + depth * plainest[len(plainest) // 2]
        most = max(self._scored.height // 2, self._request.min_size)
        sizes = np.geomspace(self._request.min_size, most, 200)
        total, variance, skew = target.tests(
            {term: mean * sizes for term, mean in target.weakened().items()}
        )[0]
        unlucky = evidence.Moments(total - _POWER_Z * np.sqrt(variance), variance, skew)
        enough = sizes[evidence.surprise(unlucky) - cost >= space.needed]
        return int(float(f"{enough[0]:.2g}")) if enough.size else None

    def _rows_of(self, conditions: Iterable[tuple[Feature, Condition]]) -> pl.Series:
        inside = self._every_row
        for feature, condition in conditions:
            inside = inside & feature.codes.is_between(condition.start, condition.stop - 1)
        return inside

    def _finding(self, chosen: Slice, inside: pl.Series, target: Target) -> Finding | None:
        """The slice's figures on all its rows, if it passes on them."""
        space, cost = self._space, self._space.cost(chosen)
        surprises = [evidence.surprise(test) for test in target.tests(target.sums(inside))]
        if (adjusted := float(np.max(surprises)) - cost) < space.needed:
            return None
        problem = target.problems[np.argmax(surprises)]
        observed, expected, rows, moments = target.estimate(inside, problem)
        ends = evidence.interval(moments, evidence.critical_z(space.needed + cost))
        is_loss = self._request.question == "log_loss" or problem == "scores rank poorly"
        low, high = np.clip(np.divide(ends, rows), *((-np.inf, np.inf) if is_loss else (-1, 1)))
        worded = (feature.predicate(condition) for feature, condition in space.conditions(chosen))
        scored = self._scored.filter(inside)
        has_scores = self._request.threshold is not None
        return {
            "slice": " AND ".join(worded) or predicates.EVERY_ROW,
            "problem": problem,
            "n": scored.height,
            "n_positive": scored["y"].sum(),
            "observed": observed,
            "expected": expected,
            "difference": observed - expected,
            "low": float(low),
            "high": float(high),
            "adjusted_p_value": math.exp(-adjusted),
            "roc_auc": scored.select(roc_auc("y", "score")).item() if has_scores else None,
            "evidence": adjusted,  # p-values underflow, and could not be sorted
            "features": [feature.name for feature, _ in space.conditions(chosen)],
        }
