-- The steps that need a sort. A ranking metric reduces a formula over the places of the positives:
-- `tp` and `fp` weigh the rows at or above a place, and `tp_above` and `fp_above` leave out its
-- tie. The width of what is sorted is the cost, and past the sort only positives need more work.
--
-- A place also has the negatives that rank alike: those `tied` with it, and those in the `gap` up
-- to the place before, where `fp_before` ends. Its `anchor` rises with the score. A last place
-- without positives has the negatives below them all.

-- An INTEGER stands in for the keys, since a sort key of up to 16 bytes is a third faster.
CREATE OR REPLACE MACRO _sf_numbered_segments(totals) AS TABLE
SELECT * REPLACE (row_number() OVER (ORDER BY segment)::INTEGER AS segment), segment AS keys
FROM query_table(totals);

-- DuckDB hashes the side of a join that it expects to be smaller, and expects one row of a stream.
-- So the rows get an empty part that it takes to be large.
CREATE OR REPLACE MACRO _sf_used_rows(classified) AS TABLE
FROM query_table(classified) WHERE is_used
UNION ALL BY NAME
SELECT range > 0 AS is_positive FROM range(50000) WHERE range % 2 > 1;

-- Likewise, it may expect as many segments as rows, but fewer past a filter.
CREATE OR REPLACE MACRO _sf_with_rows(segments) AS TABLE
SELECT segment, keys, n, positives, negatives FROM query_table(segments) WHERE n > 0;

CREATE OR REPLACE MACRO _sf_numbered_rows(classified, segments) AS TABLE
SELECT item.* REPLACE (own.segment AS segment)
FROM _sf_used_rows(classified) AS item
LEFT JOIN _sf_with_rows(segments) AS own ON own.keys IS NOT DISTINCT FROM item.segment;

-- Without weights, places follow from the positives' `ranks` among all rows, and from those among
-- themselves. Each positive has its own place, and the first of a tie has the negatives.
CREATE OR REPLACE MACRO _sf_places_by_rank(ranks, segments) AS TABLE
WITH _sf_among_positives AS (
    SELECT
        *,
        rank() OVER downwards - 1 AS tp_above,
        cume_dist() OVER downwards AS positive_reach,
        lag(reach, 1, 0) OVER downwards AS reach_before
    FROM (FROM query_table(ranks) UNION ALL SELECT segment, n, 1 FROM _sf_with_rows(segments))
    WINDOW downwards AS (PARTITION BY segment ORDER BY rows_above ASC NULLS LAST)
)
SELECT
    segment,
    -tp_above AS anchor,
    (rows_above < n)::DOUBLE AS positive,
    least(round(positive_reach * (positives + 1)), positives) AS tp,
    round(reach * n) - tp AS fp,
    tp_above::DOUBLE AS tp_above,
    (rows_above - tp_above)::DOUBLE AS fp_above,
    greatest(rows_above - round(reach_before * n), 0) AS gap,
    rows_above - tp_above - gap AS fp_before,
    if(reach_before < reach, fp - fp_above, 0) AS tied,
    positive AS positive_v, gap AS gap_v, tied AS tied_v,
    positives,
    negatives,
    1::DOUBLE AS typical_positive,
    (negatives > 0)::DOUBLE AS typical_negative
FROM _sf_among_positives
LEFT JOIN _sf_with_rows(segments) USING (segment);

-- Every row's place, without weights.
CREATE OR REPLACE MACRO _sf_placed_by_rank(scored, segments) AS TABLE
WITH _sf_swept AS (
    SELECT
        *,
        sum(is_positive::DOUBLE) OVER downwards AS tp,
        tp - sum(is_positive::DOUBLE) OVER (downwards RANGE CURRENT ROW) AS tp_above,
        rank() OVER downwards - 1 - tp_above AS fp_above,
        cume_dist() OVER downwards AS reach
    FROM query_table(scored)
    WINDOW downwards AS (PARTITION BY segment ORDER BY score DESC NULLS LAST)
)
SELECT
    _sf_swept.* EXCLUDE (reach),
    round(reach * n) - tp AS fp,
    positives,
    negatives,
    1::DOUBLE AS typical_positive,
    (negatives > 0)::DOUBLE AS typical_negative
FROM _sf_swept
LEFT JOIN _sf_with_rows(segments) USING (segment);

-- Whether that adds a column of this name.
CREATE OR REPLACE MACRO _sf_is_of_place(name) AS
    regexp_full_match(name, '[tf]p(_above)?|positives|negatives|typical_.*');

-- DuckDB runs an ASOF LEFT JOIN as a quadratic loop if it expects few rows, as it does of any
-- stream. So this joins in FULL, and drops the extra rows in a way that it does not see through.
CREATE OR REPLACE MACRO _sf_is_item(is_positive) AS coalesce(is_positive::TINYINT, -1) >= 0;

-- With weights, or where each row needs its place, an anchor is the highest score of a positive of
-- `scored` that a row reaches.
CREATE OR REPLACE MACRO _sf_anchored(items, scored) AS TABLE
SELECT item.*, own.anchor, item.score IS NOT DISTINCT FROM own.anchor AS is_tied
FROM query_table(items) AS item
ASOF FULL JOIN (SELECT segment, score AS anchor FROM query_table(scored) WHERE is_positive) AS own
    ON own.segment IS NOT DISTINCT FROM item.segment AND item.score >= own.anchor
WHERE _sf_is_item(item.is_positive);

CREATE OR REPLACE MACRO _sf_places_of_anchored(anchored) AS TABLE
WITH _sf_runs AS (
    SELECT
        segment, anchor,
        sum(positive) AS positive, sum(positive_v) AS positive_v,
        sum(if(is_tied, negative, 0)) AS tied, sum(if(is_tied, negative_v, 0)) AS tied_v,
        sum(if(is_tied, 0, negative)) AS gap, sum(if(is_tied, 0, negative_v)) AS gap_v
    FROM query_table(anchored)
    GROUP BY segment, anchor
)
SELECT
    *,
    coalesce(sum(positive) OVER runs_above, 0) AS tp_above,
    tp_above + positive AS tp,
    coalesce(sum(gap + tied) OVER runs_above, 0) AS fp_before,
    fp_before + gap AS fp_above,
    fp_above + tied AS fp,
    sum(positive) OVER all_runs AS positives,
    sum(gap + tied) OVER all_runs AS negatives,
    coalesce(_sf_ratio(sum(positive_v) OVER all_runs, positives), 0) AS typical_positive,
    coalesce(_sf_ratio(sum(gap_v + tied_v) OVER all_runs, negatives), 0) AS typical_negative
FROM _sf_runs
WINDOW
    down_the_runs AS (PARTITION BY segment ORDER BY anchor DESC NULLS LAST),
    runs_above AS (down_the_runs ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING),
    all_runs AS (down_the_runs ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING);

CREATE OR REPLACE MACRO _sf_places_by_run(scored) AS TABLE
WITH _sf_with_anchors AS (FROM _sf_anchored(scored, scored))
FROM _sf_places_of_anchored('_sf_with_anchors');

-- The rows of one class that rank alike, as an item each.
CREATE OR REPLACE MACRO _sf_by_class(places) AS TABLE
SELECT *, true AS is_positive, true AS is_tied, 0::DOUBLE AS negative, 0::DOUBLE AS negative_v
FROM query_table(places) WHERE positive > 0
UNION ALL
SELECT * REPLACE (0 AS positive, 0 AS positive_v), false, true, tied, tied_v
FROM query_table(places) WHERE tied > 0
UNION ALL
SELECT
    * REPLACE (
        0 AS positive, 0 AS positive_v, tp_above AS tp, fp_above AS fp, fp_before AS fp_above
    ),
    false, false, gap, gap_v
FROM query_table(places) WHERE gap > 0;

-- The greatest of these is that of the positive with the most merit, and its second is the cut.
CREATE OR REPLACE MACRO _sf_cut_by(positive, merit, cut) AS
    CASE WHEN positive > 0 AND merit IS NOT NULL THEN [merit, cut] END;
