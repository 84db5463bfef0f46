"""The sums of `compute.crossed`, from the macros' steps. The macros' `segment` is here a pair."""

from numbers import Real

import duckdb
import polars as pl

from scoreframe.compute import crossed, moments
from scoreframe.compute.crossed import Pairing
from scoreframe.compute.query import Evaluation, Query
from scoreframe.compute.uncertainty import variance
from scoreframe.engines.duckdb.calls import INPUT, literal
from scoreframe.engines.duckdb.table import Call, DuckTable

_AMOUNTS = {"p": "positive", "n": "negative"} | {
    side[0] + term: f"{side} * {term}" for term in "xr" for side in moments.SIDES
}

_STATEMENT = """
WITH _sf_scored AS (
    SELECT
        {keys}, {cluster} AS cluster, {model} AS score, {weight} AS row_weight,
        _sf_is_positive(label, {positive}) AS is_positive,
        {across} IS NOT DISTINCT FROM {reference} AS is_reference
    FROM {input}
    WHERE _sf_is_used(label, {model}, {weight})
),
_sf_pairs AS (SELECT DISTINCT {across} AS pair FROM _sf_scored WHERE NOT is_reference),
_sf_items AS (
    SELECT
        *, {segment} AS segment,
        if(is_positive, row_weight, 0) AS positive, if(is_positive, 0, row_weight) AS negative
    FROM (
        FROM _sf_scored WHERE NOT is_reference
        UNION ALL
        SELECT _sf_scored.* REPLACE (pair AS {across}) FROM _sf_scored, _sf_pairs WHERE is_reference
    )
),
_sf_anchors AS (FROM _sf_anchored('_sf_items', '_sf_items')),
_sf_runs AS (
    SELECT segment, anchor, is_tied, {terms}
    FROM (
        SELECT
            segment, anchor, is_tied,
            _sf_sum_if(NOT is_reference, positive) AS x_positive,
            _sf_sum_if(NOT is_reference, negative) AS x_negative,
            _sf_sum_if(is_reference, positive) AS r_positive,
            _sf_sum_if(is_reference, negative) AS r_negative
        FROM _sf_anchors
        GROUP BY ALL
    )
    WINDOW
        whole AS (PARTITION BY segment),
        reached AS (whole ORDER BY anchor DESC NULLS LAST, is_tied ROWS UNBOUNDED PRECEDING)
),
_sf_placed AS (
    SELECT
        item.*,
        coalesce(if(is_positive, x_of_positive, x_of_negative), 0) AS x,
        coalesce(if(is_positive, r_of_positive, r_of_negative), 0) AS r
    FROM _sf_anchors AS item
    LEFT JOIN _sf_runs AS run
        ON run.segment IS NOT DISTINCT FROM item.segment
        AND run.anchor IS NOT DISTINCT FROM item.anchor
        AND run.is_tied = item.is_tied
)
SELECT {keys}, is_reference, '{model}' AS model, {sums} FROM {units} GROUP BY ALL
"""

_CLUSTERS = """(
    SELECT *, _sf_ratio(1, 1 - (p + n) / sum(p + n) OVER (PARTITION BY {cell})) AS leverage
    FROM (SELECT {cell}, {amounts} FROM _sf_placed GROUP BY {cell}, cluster)
)"""


def of_rows(
    table: DuckTable, query: Query, evaluation: Evaluation, pairing: Pairing, _cells: pl.DataFrame
) -> pl.DataFrame:
    keys, pair = ", ".join(query.keys), ", ".join([pairing.across, *pairing.model_keys])
    amounts = ", ".join(f"sum({value}) AS {name}" for name, value in _AMOUNTS.items())
    clusters = _CLUSTERS.format(cell=f"{keys}, is_reference", amounts=amounts)
    slots = {
        "input": INPUT,
        "keys": keys,
        "across": pairing.across,
        "segment": f"struct_pack({pair})" if pairing.model_keys else pair,
        "reference": _constant(pairing.reference, table),
        "positive": literal(query.positive),
        "weight": "_sf_real(weight)" if query.is_weighted else "1::DOUBLE",
        "cluster": "cluster" if evaluation.is_clustered else "NULL",
        "terms": ", ".join(_term(side, of) for side in "xr" for of in moments.SIDES),
        "sums": ", ".join(_sums(evaluation)),
        "units": clusters if evaluation.is_clustered else "_sf_placed",
    }
    calls = [
        Call(f"FROM ({_STATEMENT.format(model=model, **slots)})", [model]) for model in query.models
    ]
    return pl.concat(table.run(query, calls, None))


def _term(side: str, of: str) -> str:
    """That of a row of one class, from its place among one side's rows of the other."""
    weight = f"{side}_{'negative' if of == 'positive' else 'positive'}"
    reached = f"sum({weight}) OVER reached"
    place = f"{reached}, {reached} - {weight}, sum({weight}) OVER whole"
    return f"_sf_roc_auc_{of}_at({place}) AS {side}_of_{of}"


def _sums(evaluation: Evaluation) -> list[str]:
    found = {name: name if evaluation.is_clustered else own for name, own in _AMOUNTS.items()}
    for a, b in variance.pairs(_AMOUNTS):
        name = moments.name_of(crossed.TERM, (a, b))
        if evaluation.is_clustered:
            found[name] = f"{a} * {b} * leverage"
        elif variance.side_of((a, b)) != "both":
            second = (b[1:] or "1") if evaluation.is_frequency else _AMOUNTS[b]
            found[name] = f"{_AMOUNTS[a]} * {second}"
    return [f"sum({value}) AS {name}" for name, value in found.items()]


def _constant(key: pl.Series, table: DuckTable) -> str:
    """The one value of a key, as `DuckTable` passes it on."""
    if isinstance(table.data, pl.LazyFrame):
        is_text = key.dtype in (pl.Int128, pl.UInt128)
        key = (
            key.to_physical()
            if key.dtype.is_temporal()
            else key.cast(pl.String)
            if is_text
            else key
        )
    value = key.item()
    is_plain = isinstance(value, str | Real | None)
    return literal(value) if is_plain else str(duckdb.ConstantExpression(value))
