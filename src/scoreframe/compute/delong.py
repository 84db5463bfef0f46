"""A shortcut in Polars for the commonest test: the paired one of unweighted ROC AUCs.

A row's term is then its position among the other class's sorted scores, which a binary search finds
without moving the row. The general way sorts the rows and gathers them again, once for each side.
"""

from functools import reduce
from operator import mul

import polars as pl

from scoreframe.compute import moments
from scoreframe.compute.query import Evaluation, Grouping
from scoreframe.compute.rows import Rows
from scoreframe.compute.table import aggregate
from scoreframe.compute.uncertainty import variance
from scoreframe.metrics import catalog
from scoreframe.rules import columns

_AUC = catalog.METRICS["roc_auc"]
_LARGEST_SEGMENT = 200_000  # in which searching still stays within the processor's cache


def applies(rows: Rows, sizes: pl.Series, evaluation: Evaluation) -> bool:
    is_plain = rows.table.lib is pl and not (rows.query.is_weighted or evaluation.is_clustered)
    ranked = (metric for metric in evaluation.definitions.values() if metric.reduction)
    is_small = (sizes <= _LARGEST_SEGMENT).all()
    return is_plain and is_small and all(metric.term == _AUC.term for metric in ranked)


def sums(rows: Rows, keys: Grouping, evaluation: Evaluation) -> pl.DataFrame:
    """By segment, the sums and moments that `compute.ranked` would give."""
    places = {side + "place": 0 - columns.ordinal(rows.column(x)) for side, x in rows.sides.items()}
    scored = rows.scored.select(*keys, pl.col("is_positive") == 1, **places)
    members = {"positive": pl.col("is_positive"), "negative": ~pl.col("is_positive")}
    lists = {
        side + kind: pl.col(f"{side}place").filter(is_member).implode()
        for side in rows.sides
        for kind, is_member in members.items()
    }
    # Gathered once, a segment's scattered rows are then searched as a group of one row.
    gathered = aggregate(scored, keys, lists).with_row_index("segment")
    counts = {name: x for side in rows.sides for name, x in _counts(side).items()}
    found = aggregate(gathered, ["segment", *keys], counts).collect(engine="in-memory").lazy()
    names = evaluation.sums_of(_AUC)
    each = (_of_class(kind, names["term"]) for kind in moments.SIDES)
    found = found.select(*keys, *each).unnest(*moments.SIDES)
    own = moments.sums_of(names["term"])[0]
    return found.with_columns(**{s + names["reduced"]: s + own for s in rows.sides}).collect()


def _counts(side: str) -> dict[str, pl.Expr]:
    """For each class, a list of the pairs that each row is wrong in, with a tie as 1 and else 2."""
    positives, negatives, item = pl.col(f"{side}positive"), pl.col(f"{side}negative"), pl.element()
    # Each positive twice, just before its tie and just after, so that one search serves both.
    both = positives.list.eval(item.append(item + 1))

    def flat(lists: pl.Expr) -> pl.Expr:
        return lists.explode(empty_as_null=False)

    above = flat(negatives.list.sort()).search_sorted(flat(both), side="left")
    half = item.len() // 2
    outranked = flat(both.list.sort()).search_sorted(flat(negatives), side="right")
    return {
        f"{side}positive": above.implode().list.eval(
            item.head(half).cast(pl.Int64) + item.tail(half)
        ),
        f"{side}negative": (positives.list.len().first() * 2.0 - outranked).implode(),
    }


def _of_class(kind: str, term: str) -> pl.Expr:
    other = "negative" if kind == "positive" else "positive"
    pairs = 2.0 * pl.col(other).list.len()
    own, baseline = pl.col(kind), pl.col(f"baseline_{kind}")
    counts = {f"{kind[0]}x": own, f"{kind[0]}d": own - baseline}

    def total(*factors: pl.Expr) -> pl.Expr:
        product = reduce(mul, (factor.cast(pl.List(pl.Float64)) for factor in factors))
        return product.list.sum() / pl.when(pairs > 0).then(pairs ** len(factors))

    name = moments.sums_of(term)[moments.SIDES.index(kind)]
    found = {name: total(own), f"baseline_{name}": total(baseline)}
    for pair in variance.pairs([kind[0], *counts])[1:]:
        found[moments.name_of(term, pair)] = total(*(counts[x] for x in pair if x in counts))
    return pl.struct(one.alias(name) for name, one in found.items()).alias(kind)
