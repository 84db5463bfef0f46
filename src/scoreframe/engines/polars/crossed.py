"""The sums of `compute.crossed` in Polars. One sort serves every pair."""

import polars as pl

from scoreframe.compute import crossed
from scoreframe.compute.crossed import Pairing
from scoreframe.compute.moments import Weights
from scoreframe.compute.query import Evaluation, Grouping, Query, Reads
from scoreframe.compute.rows import PREDICTION, stacks
from scoreframe.compute.table import Table
from scoreframe.engines.polars.sorting import ends, of_own_class, sort_segments
from scoreframe.rules import columns

_CELL, _SEGMENT, _IS_POSITIVE = map(pl.col, ("cell", "segment", "is_positive"))


def of_rows(
    table: Table, query: Query, evaluation: Evaluation, pairing: Pairing, cells: pl.DataFrame
) -> pl.DataFrame:
    parts = []
    for rows in stacks(table, query, Reads()):
        items = rows.scored.select(
            *rows.keys,
            *query.of("weight", "cluster"),
            "is_positive",
            ordinal=columns.ordinal(rows.column(PREDICTION)),
        )
        own = cells.select(query.keys).unique()
        if "model" in rows.keys:
            positions = pl.int_range(len(rows.models)).cast(items.collect_schema()["model"])
            own = own.join(pl.select(model=positions), how="cross")
        stacked = pairing._replace(model_keys=rows.by(pairing.model_keys))
        found = of_items(
            items, crossed.row_weights(pl, query, evaluation), evaluation, stacked, own
        )
        parts.append(rows.named(found))
    return pl.concat(parts, how="diagonal_relaxed")


def of_items(
    items: pl.LazyFrame,
    row: Weights,
    evaluation: Evaluation,
    pairing: Pairing,
    cells: pl.DataFrame,
) -> pl.DataFrame:
    """`items` have the keys of `cells`, `ordinal`, the flag `is_positive`, and any `weight`."""
    keys, across, models = cells.columns, pairing.across, pairing.model_keys
    cells = cells.sort(across).with_row_index("cell")
    numbered = items.join(cells.lazy(), on=keys, nulls_equal=True).drop(set(keys) - set(models))
    ordered = _ordered(numbered.collect(engine="streaming"), models, cells.height)
    is_reference, parts = _is_among(cells.filter(pairing.is_reference)), []
    for side in cells.filter(~pairing.is_reference).partition_by(across):
        pair = ordered.lazy().filter(_is_among(side) | is_reference)
        pair = pair.with_columns(is_reference=is_reference.cast(pl.Int8))
        placed = _with_terms(pair.collect(engine="streaming"), row, evaluation)
        sums = crossed.reduced(pl, placed, ["cell"], row, evaluation.is_clustered)
        found = sums.collect(engine="streaming").join(cells, on="cell")
        parts.append(found.with_columns(pl.lit(side[across]).first(), is_reference=is_reference))
    return pl.concat(parts)


def _is_among(cells: pl.DataFrame) -> pl.Expr:
    """Of cells whose numbers follow one another."""
    return _CELL.is_between(cells["cell"][0], cells["cell"][-1])


def _ordered(rows: pl.DataFrame, models: Grouping, cell_count: int) -> pl.DataFrame:
    """From the highest score down, with a number for each `tie`. Stacked models are `segment`s."""
    payload = pl.col("payload")
    places = [pl.col("ordinal").rle_id().alias("tie"), *[_SEGMENT] * bool(models)]
    carried = rows.drop(*models, "ordinal")
    if set(carried.columns) == {"cell", "is_positive"}:  # which both fit in the sorted number
        _, flat = sort_segments(rows, models, _CELL * 2 + _IS_POSITIVE, cell_count.bit_length() + 1)
        flat = flat.select(*places, cell=payload // 2, is_positive=(payload & 1).cast(pl.Int8))
        return flat.collect(engine="streaming")
    row = pl.int_range(pl.len(), dtype=pl.get_index_type())
    _, flat = sort_segments(rows, models, row, rows.height.bit_length())
    found = flat.select(*places, payload).collect(engine="streaming")
    return carried[found["payload"]].hstack(found.drop("payload"))


def _with_terms(pair: pl.DataFrame, row: Weights, evaluation: Evaluation) -> pl.LazyFrame:
    """Tied rows are one run, and so are neighbouring negatives, which rank alike."""
    ends_tie = ends("tie")
    is_lone = (_IS_POSITIVE == 0) & ends_tie & ends_tie.shift(1, fill_value=True)
    ends_run = ends_tie & ~(is_lone & is_lone.shift(-1, fill_value=False))
    if is_stacked := "segment" in pair:
        ends_run |= ends("segment")

    def by_model(values: pl.Expr) -> pl.Expr:
        return values.over("segment") if is_stacked else values

    pair, running = pair.with_columns(ends_run=ends_run), crossed.running(pl, row)
    runs = (
        pair.lazy()
        .with_columns(**{name: by_model(weight.cum_sum()) for name, weight in running.items()})
        .filter("ends_run")
        .select(*running, *[_SEGMENT] * is_stacked)
        .collect(engine="streaming")
        .with_columns(
            by_model(pl.col(*running).shift(1, fill_value=0)).name.suffix("_above"),
            by_model(pl.col(*running).last()).name.suffix("_total"),
        )
    )
    terms = crossed.terms(pl, evaluation)
    laid = runs.select(**{name: own[1].append(own[0]) for name, own in terms.items()}).rechunk()
    return pair.hstack(laid[of_own_class(laid, pair)]).lazy()
