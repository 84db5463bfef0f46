-- The sweep: one sort per model, shared by the ranking metrics, the curves and the thresholds.

-- One block per distinct score, with the confusion counts at `score >= this score`.
-- A segment's skipped rows are a last block, of no score and no weight.
CREATE OR REPLACE MACRO _sf_sweep(scored) AS TABLE
WITH _sf_blocks AS (
    SELECT
        segment,
        score,
        any_value(is_called) AS is_called,
        any_value(probability) AS probability,
        sum(n_positive)::BIGINT AS n_positive,
        sum(n_negative)::BIGINT AS n_negative,
        sum(n_missing)::BIGINT AS n_missing,
        sum(positive) AS positive,
        sum(negative) AS negative,
        sum(positive_v) AS positive_v,
        sum(negative_v) AS negative_v,
        min(nullif(positive + negative, 0)) AS lightest,
        min(other_lowest) AS other_lowest,
        max(other_highest) AS other_highest
    FROM query_table(scored)
    GROUP BY segment, score
)
SELECT
    *,
    row_number() OVER downwards AS position,
    sum(positive) OVER at_or_above AS tp,
    sum(negative) OVER at_or_above AS fp,
    coalesce(sum(positive) OVER below, 0) AS fn,
    coalesce(sum(negative) OVER below, 0) AS tn,
    sum(positive) OVER whole AS positives,
    sum(negative) OVER whole AS negatives,
    sum(negative_v) OVER whole AS negatives_v,
    count(score) OVER whole AS distinct_scores,
    min(lightest) OVER whole AS unit,
    min(other_lowest) OVER whole AS lowest_other,
    max(other_highest) OVER whole AS highest_other
FROM _sf_blocks
WINDOW
    downwards AS (PARTITION BY segment ORDER BY score DESC NULLS LAST),
    at_or_above AS (downwards ROWS UNBOUNDED PRECEDING),
    below AS (downwards ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING),
    whole AS (downwards ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

-- The blocks with their terms of the ranking metrics. DuckDB drops those that go unused.
CREATE OR REPLACE MACRO _sf_ranked(scored) AS TABLE
SELECT
    *,
    NULL::DOUBLE AS rows_above,
    NULL::DOUBLE AS share_at_or_above,
    _sf_outranking(fp, negative) AS outranking,
    _sf_precision({tp: tp, fp: fp}) AS precision_here,
    _sf_gap(tp, fp, positives, negatives) AS gap,
    -- For the variances: the share of the other class that is on the wrong side of a row...
    _sf_ratio(outranking, negatives) AS positive_miss,
    _sf_ratio(fn + positive / 2, positives) AS negative_miss,
    -- ...and how a row changes the precision at every positive that it outranks or ties.
    precision_here + sum(positive * _sf_ratio(fp, pow(tp + fp, 2))) OVER at_or_below
        AS precision_gain,
    sum(coalesce(
        _sf_ratio(positive * precision_here, tp + greatest(fp - typical_negative, 0)), 0
    )) OVER at_or_below AS precision_cost,
    _sf_precision({tp: tp, fp: fp + typical_negative / 4}) AS cautious_precision
FROM (
    SELECT *, coalesce(_sf_ratio(negatives_v, negatives), 0) AS typical_negative
    FROM _sf_sweep(scored)
)
WINDOW at_or_below AS (
    PARTITION BY segment ORDER BY score ASC NULLS FIRST ROWS UNBOUNDED PRECEDING
);

-- Rows in place of blocks, when no ranking metric is asked for: there is no sort.
CREATE OR REPLACE MACRO _sf_unranked(scored) AS TABLE
SELECT
    *,
    NULL::DOUBLE AS rows_above,
    NULL::DOUBLE AS share_at_or_above,
    NULL::DOUBLE AS outranking,
    NULL::DOUBLE AS precision_here,
    NULL::DOUBLE AS gap,
    NULL::DOUBLE AS positive_miss,
    NULL::DOUBLE AS negative_miss,
    NULL::DOUBLE AS precision_gain,
    NULL::DOUBLE AS precision_cost,
    NULL::DOUBLE AS cautious_precision
FROM query_table(scored);

-- Unweighted AUC needs only ranks, in a third of the time of a sweep. They are taken before
-- `_sf_rows` widens what the sort has to carry.
CREATE OR REPLACE MACRO _sf_midranked(readings) AS TABLE
WITH _sf_ranks AS (
    SELECT
        * REPLACE (1 AS weight),
        rank() OVER downwards AS top_rank,
        cume_dist() OVER downwards AS bottom_share
    FROM query_table(readings)
    WINDOW downwards AS (PARTITION BY segment ORDER BY score DESC NULLS LAST)
),
_sf_rows_with_ranks AS (FROM _sf_rows('_sf_ranks', false))
SELECT * REPLACE (top_rank - 1 AS rows_above, bottom_share AS share_at_or_above)
FROM _sf_unranked('_sf_rows_with_ranks');

-- Ranks serve its variance too. A row's midrank among all rows, less its midrank in its own class,
-- counts the other class above it. These two sorts of rows take half the time of one sweep.
CREATE OR REPLACE MACRO _sf_placements(readings) AS TABLE
SELECT
    * EXCLUDE (others_above, other_rows),
    others_above AS placement,
    _sf_ratio(if(is_positive, others_above, other_rows - others_above), other_rows) AS miss
FROM (
    SELECT
        * REPLACE (1 AS weight),
        (rank() OVER everyone + count(*) OVER everyone - rank() OVER own - count(*) OVER own) / 2
            AS others_above,
        count(*) OVER (everyone ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
            - count(*) OVER (own ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
            AS other_rows
    FROM query_table(readings)
    WINDOW
        everyone AS (PARTITION BY segment, is_positive IS NULL ORDER BY score DESC),
        own AS (PARTITION BY segment, is_positive ORDER BY score DESC)
);

CREATE OR REPLACE MACRO _sf_placed(readings) AS TABLE
WITH _sf_places AS (FROM _sf_placements(readings)),
     _sf_rows_with_places AS (FROM _sf_rows('_sf_places', false))
SELECT * REPLACE (placement AS outranking, miss AS positive_miss, miss AS negative_miss)
FROM _sf_unranked('_sf_rows_with_places');
