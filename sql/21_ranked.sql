-- The sums that need a sort. A ranking metric reduces a formula over the `places` of the positives:
-- `tp` and `fp` weigh the rows at or above a place, and `tp_above` and `fp_above` leave out its
-- tie. The width of what is sorted is the cost, and past the sort only positives need more work.

CREATE OR REPLACE MACRO _sf_sum_over_places(positive, value) AS sum(positive * value);
CREATE OR REPLACE MACRO _sf_max_over_places(positive, value) AS max(if(positive > 0, value, NULL));

-- Without weights, ranks give the places: among all rows, and then among the positives.
CREATE OR REPLACE MACRO _sf_places_by_rank(scored, totals) AS TABLE
WITH _sf_among_all AS (
    SELECT segment, rank() OVER downwards - 1 AS rows_above, cume_dist() OVER downwards AS reach
    FROM query_table(scored)
    WINDOW downwards AS (PARTITION BY segment ORDER BY score DESC NULLS LAST)
    QUALIFY is_positive
),
_sf_among_positives AS (
    SELECT *, rank() OVER downwards - 1 AS tp_above, cume_dist() OVER downwards AS positive_reach
    FROM _sf_among_all
    WINDOW downwards AS (PARTITION BY segment ORDER BY rows_above ASC NULLS LAST)
)
SELECT
    ranks.segment,
    1::DOUBLE AS positive,
    round(positive_reach * positives) AS tp,
    round(reach * (positives + negatives)) - tp AS fp,
    tp_above::DOUBLE AS tp_above,
    (rows_above - tp_above)::DOUBLE AS fp_above,
    positives,
    negatives
FROM _sf_among_positives AS ranks
JOIN (SELECT segment, positives, negatives FROM query_table(totals)) AS whole
    ON whole.segment IS NOT DISTINCT FROM ranks.segment;

-- DuckDB runs an ASOF LEFT JOIN as a quadratic loop if it expects few rows, as it does of any
-- stream. So these join in FULL, and drop the extra rows in a way that it does not see through.
CREATE OR REPLACE MACRO _sf_is_item(positive) AS coalesce(positive, -1) >= 0;

-- With weights, each row finds its `anchor`, the highest score of a positive that it reaches. The
-- rows that tie with an anchor are one run, and the negatives up to the next anchor are another.
CREATE OR REPLACE MACRO _sf_anchored(scored) AS TABLE
SELECT item.*, own.anchor, item.score IS NOT DISTINCT FROM own.anchor AS is_tied
FROM query_table(scored) AS item
ASOF FULL JOIN (SELECT segment, score AS anchor FROM query_table(scored) WHERE is_positive) AS own
    ON own.segment IS NOT DISTINCT FROM item.segment AND item.score >= own.anchor
WHERE _sf_is_item(item.positive);

CREATE OR REPLACE MACRO _sf_anchored_twice(scored) AS TABLE
SELECT
    item.*,
    other.anchor AS baseline_anchor,
    item.baseline_score IS NOT DISTINCT FROM other.anchor AS is_baseline_tied
FROM _sf_anchored(scored) AS item
ASOF FULL JOIN (
    SELECT segment, baseline_score AS anchor FROM query_table(scored) WHERE is_positive
) AS other
    ON other.segment IS NOT DISTINCT FROM item.segment AND item.baseline_score >= other.anchor
WHERE _sf_is_item(item.positive);

-- Each run's place, and the terms that its rows have in the variances.
CREATE OR REPLACE MACRO _sf_places_by_run(anchored) AS TABLE
WITH _sf_runs AS (
    SELECT
        segment,
        anchor,
        is_tied,
        sum(positive) AS positive,
        sum(negative) AS negative,
        sum(negative_v) AS negative_v
    FROM query_table(anchored)
    GROUP BY segment, anchor, is_tied
),
_sf_running AS (
    SELECT
        *,
        sum(positive) OVER at_or_above AS tp,
        sum(negative) OVER at_or_above AS fp,
        sum(positive) OVER whole AS positives,
        sum(negative) OVER whole AS negatives,
        coalesce(_sf_ratio(sum(negative_v) OVER whole, negatives), 0) AS typical_negative
    FROM _sf_runs
    WINDOW
        downwards AS (PARTITION BY segment ORDER BY anchor DESC NULLS LAST, is_tied ASC NULLS LAST),
        at_or_above AS (downwards ROWS UNBOUNDED PRECEDING),
        whole AS (downwards ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)
)
SELECT
    *,
    tp - positive AS tp_above,
    fp - negative AS fp_above,
    -- The share of the other class that is on the wrong side of a row.
    _sf_ratio(fp - negative / 2, negatives) AS positive_miss,
    1 - _sf_ratio(tp - positive / 2, positives) AS negative_miss,
    -- A row changes the precision at every positive that it outranks or ties.
    tp / (tp + fp) + sum(positive * (fp / (tp + fp)) / (tp + fp)) OVER at_or_below
        AS positive_precision_effect,
    sum(coalesce(
        _sf_ratio(positive * (tp / (tp + fp)), tp + greatest(fp - typical_negative, 0)), 0
    )) OVER at_or_below AS negative_precision_effect,
    -- Precision is biased upwards where heavy negatives are sparse.
    tp / (tp + fp + typical_negative / 4) AS cautious
FROM _sf_running
WINDOW at_or_below AS (
    PARTITION BY segment ORDER BY anchor ASC NULLS FIRST, is_tied DESC NULLS LAST
    ROWS UNBOUNDED PRECEDING
);

CREATE OR REPLACE MACRO _sf_baseline_places_by_run(anchored) AS TABLE
WITH _sf_as_baseline AS (
    SELECT * REPLACE (baseline_anchor AS anchor, is_baseline_tied AS is_tied)
    FROM query_table(anchored)
)
FROM _sf_places_by_run('_sf_as_baseline');

CREATE OR REPLACE MACRO _sf_rank_term_sums(places) AS TABLE
SELECT
    segment,
    _sf_dot(positive, positive_miss) AS miss_positive_sum,
    _sf_dot(negative, negative_miss) AS miss_negative_sum,
    _sf_dot(positive, positive_precision_effect) AS precision_effect_positive_sum,
    _sf_dot(negative, negative_precision_effect) AS precision_effect_negative_sum,
    _sf_dot(positive, cautious) AS cautious_sum
FROM query_table(places)
GROUP BY segment;

-- Pairs and clusters cut across the runs, so each row gets its run's terms.
CREATE OR REPLACE MACRO _sf_with_rank_terms(anchored, places) AS TABLE
SELECT
    item.*,
    if(is_positive, positive_miss, negative_miss) AS miss,
    if(is_positive, positive_precision_effect, negative_precision_effect) AS precision_effect
FROM query_table(anchored) AS item
JOIN query_table(places) AS run
    ON run.segment IS NOT DISTINCT FROM item.segment
    AND run.anchor IS NOT DISTINCT FROM item.anchor
    AND run.is_tied = item.is_tied;

CREATE OR REPLACE MACRO _sf_with_both_rank_terms(anchored, places, baseline_places) AS TABLE
SELECT
    item.*,
    if(is_positive, positive_miss, negative_miss) AS baseline_miss,
    if(is_positive, positive_precision_effect, negative_precision_effect)
        AS baseline_precision_effect
FROM _sf_with_rank_terms(anchored, places) AS item
JOIN query_table(baseline_places) AS run
    ON run.segment IS NOT DISTINCT FROM item.segment
    AND run.anchor IS NOT DISTINCT FROM item.baseline_anchor
    AND run.is_tied = item.is_baseline_tied;
