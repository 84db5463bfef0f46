-- The steps that turn a summary into the sums that `sf_evaluate` makes of rows.
-- A `series` is a model in a segment, and a `segment` here is a series in one window.

-- One row: the `width` of a window, and the `last_place` of a period, counted from the `origin`.
-- Without a `span`, the whole summary is one period.
CREATE OR REPLACE MACRO _sf_windows(settings, span) AS TABLE
SELECT
    CASE WHEN span IS NOT NULL THEN _sf_instant(first) END AS origin,
    _sf_period_unit(every) AS unit,
    CASE every
        WHEN '1h' THEN INTERVAL 1 HOUR
        WHEN '1d' THEN INTERVAL 1 DAY
        WHEN '1w' THEN INTERVAL 7 DAY
        ELSE to_months(_sf_months(every)::INTEGER)
    END AS step,
    CASE WHEN span IS NULL THEN 1 ELSE _sf_window_width(span, every) END AS width,
    coalesce(date_diff(unit, origin, _sf_instant(last)), 0) AS last_place
FROM query_table(settings);

-- `cells` has `series, bin, score, period` and sums, with one row for the four at most. This gives
-- the first three those sums over every window in which they have a cell.
CREATE OR REPLACE MACRO _sf_in_windows(cells, windows) AS TABLE
WITH _sf_placed AS (
    SELECT cell.*, width, last_place, coalesce(date_diff(unit, origin, period), 0) AS start
    FROM query_table(cells) AS cell, query_table(windows)
),
-- A cell is the latest in the windows that end from its period until the next cell's.
_sf_reaches AS (
    SELECT *, least(start + width, last_place + 1, lead(start) OVER in_time) AS stop
    FROM _sf_placed
    WINDOW in_time AS (PARTITION BY series, bin, score ORDER BY start ASC NULLS LAST)
),
_sf_ends AS (
    SELECT * EXCLUDE (period, last_place, stop), unnest(range(start, stop)) AS place
    FROM _sf_reaches
)
SELECT
    {series: series, place: place} AS segment, bin, score,
    sum(if(place = start, COLUMNS(* EXCLUDE (series, bin, score, start, width, place)), 0))
        OVER trailing_periods AS "\0"
FROM _sf_ends
WINDOW trailing_periods AS (
    PARTITION BY series, bin, score ORDER BY place ASC NULLS LAST RANGE width - 1 PRECEDING
);

-- `windowed` with zeros for the windows in which a series has no rows.
CREATE OR REPLACE MACRO _sf_in_every_window(windowed, cells, windows) AS TABLE
WITH _sf_size AS (
    SELECT
        any_value(last_place) + 1 AS places,
        count(DISTINCT series) * places AS size,
        median(DISTINCT period) AS middle,
        if(middle - min(period) > max(period) - middle, min(period), max(period)) AS outlier
    FROM query_table(cells), query_table(windows)
),
_sf_places AS (
    SELECT unnest(range(CASE
        WHEN size <= greatest(2000000, 2 * filled) OR size IS NULL THEN places
        ELSE _sf_broken(_sf_says_mostly_empty(size, outlier))::BIGINT
    END)) AS place
    FROM _sf_size, (SELECT count(*) AS filled FROM query_table(windowed))
),
_sf_segments AS (
    SELECT {series: series, place: place} AS segment
    FROM (SELECT DISTINCT series FROM query_table(cells)), _sf_places
)
SELECT every.segment, coalesce(COLUMNS(own.* EXCLUDE (segment, bin, score)), 0)
FROM _sf_segments AS every
LEFT JOIN query_table(windowed) AS own ON own.segment IS NOT DISTINCT FROM every.segment;

CREATE OR REPLACE MACRO _sf_rounded_mean(value) AS printf('%.9e', value::DOUBLE)::DOUBLE;

-- Adds `common_score`: the one score of all a row's predictions, if its sums show there is one.
-- The reasons are beside its twin, in `monitor/resolution.py`.
CREATE OR REPLACE MACRO _sf_with_common_score(summary) AS TABLE
WITH _sf_means AS (
    SELECT
        *,
        n_positive + n_negative + n_unlabelled AS n_scored,
        positive_w + negative_w AS labelled_w,
        _sf_rounded_mean(w_score / (labelled_w + unlabelled_w)) AS mean,
        (positive_w_probability + negative_w_probability) / labelled_w AS labelled_mean,
        (positive_w_probability2 + negative_w_probability2) / labelled_w AS mean_square
    FROM query_table(summary)
)
SELECT *, if(CASE
    WHEN n_scored = 1 OR mean IN (_sf_rounded_mean(bin), _sf_rounded_mean(TRY_CAST(bin AS FLOAT)))
        THEN true
    WHEN n_positive + n_negative > 1 AND bin BETWEEN 0 AND 0.9999
        THEN _sf_rounded_mean(labelled_mean) = mean
            AND mean_square - labelled_mean ^ 2 <= mean_square * (1e-13 + 1e-16 * n_scored)
    ELSE min(n_scored) OVER same_mean < max(n_scored) OVER same_mean
END, mean, NULL) AS common_score
FROM _sf_means
WINDOW same_mean AS (PARTITION BY model, bin, mean);

-- Periods of different digits merge at the fewest, which each row has as `digits`.
CREATE OR REPLACE MACRO _sf_at_fewest_digits(summary) AS TABLE
WITH _sf_fine AS (
    SELECT DISTINCT bin AS score, false AS is_single, false AS is_rounded_up, digits AS places
    FROM query_table(summary)
    WHERE summary_digits > digits
)
SELECT own.* REPLACE (coalesce(_sf_coarsened(coarse.bin), own.bin) AS bin)
FROM query_table(summary) AS own
LEFT JOIN _sf_in_summary_bins('_sf_fine', places) AS coarse
    ON coarse.score = own.bin AND coarse.places = own.digits;

-- Adds each bin's part in a variance, as `v`, and in the sizes, and whether it is called positive.
CREATE OR REPLACE MACRO _sf_summary_variances(summary, is_frequency) AS TABLE
SELECT
    *,
    if(is_frequency, positive_w, positive_w2) AS positive_v,
    if(is_frequency, negative_w, negative_w2) AS negative_v,
    if(is_frequency, positive_w, n_positive) AS positive_size,
    if(is_frequency, negative_w, n_negative) AS negative_size,
    (bin >= threshold)::DOUBLE AS called
FROM query_table(summary);

-- The sums that need no order, in each series and period.
CREATE OR REPLACE MACRO _sf_summary_cells(weighed) AS TABLE
SELECT
    series, NULL::DOUBLE AS bin, NULL::DOUBLE AS score, period,
    count(DISTINCT own_period) AS n_periods,
    sum(n_unlabelled + n_unscored) AS n_missing,
    sum(COLUMNS('^(n_(posi|nega)tive|(posi|nega)tive_.+)$')),
    _sf_dot(positive_w, called) AS tp,
    _sf_dot(negative_w, called) AS fp,
    _sf_dot(positive_w, 1 - called) AS fn,
    _sf_dot(negative_w, 1 - called) AS tn,
    _sf_dot(positive_v, called) AS positive_v_called,
    _sf_dot(negative_v, called) AS negative_v_called,
    _sf_dot(positive_size + negative_size, called) AS called_size,
    _sf_dot(positive_size + negative_size, 1 - called) AS uncalled_size
FROM query_table(weighed)
GROUP BY series, period;

-- As `_sf_row_moments` gives them, from the sums of v, v x and v x^2 in each class.
CREATE OR REPLACE MACRO _sf_stored_moments(p, px, px2, n, nx, nx2) AS {
    p_p: p, p_n: 0::DOUBLE, p_px: px, p_nx: 0::DOUBLE, n_n: n, n_px: 0::DOUBLE, n_nx: nx,
    px_px: px2, px_nx: 0::DOUBLE, nx_nx: nx2
};

-- The sums that need no order in each segment, under the names that `sf_evaluate` reads.
CREATE OR REPLACE MACRO _sf_summary_totals(cells, windows) AS TABLE
WITH _sf_windowed AS (FROM _sf_in_windows(cells, windows))
SELECT
    * REPLACE (
        n_positive::BIGINT AS n_positive, n_missing::BIGINT AS n_missing,
        n_periods::BIGINT AS n_periods
    ),
    1 AS model,
    (n_positive + n_negative)::BIGINT AS n,
    positive_w AS positives,
    negative_w AS negatives,
    COLUMNS('^(positive|negative)_w_(loss|squared_error|probability)$') AS "\2_\1_sum",
    {
        size: positive_size + negative_size,
        positive_size: positive_size,
        negative_size: negative_size,
        called_size: called_size,
        uncalled_size: uncalled_size,
        cluster_degrees_of_freedom: NULL::DOUBLE
    } AS sizes
FROM _sf_in_every_window('_sf_windowed', cells, windows);

-- A bin is a tie, in which each class stands as one row that has the weight of all its rows.
CREATE OR REPLACE MACRO _sf_summary_ties(weighed, windows) AS TABLE
WITH _sf_bins AS (
    SELECT series, bin, NULL::DOUBLE AS score, period, sum(COLUMNS('^(posi|nega)tive_[wv]$'))
    FROM query_table(weighed)
    WHERE positive_w + negative_w > 0
    GROUP BY series, bin, period
)
SELECT
    segment,
    bin AS score,
    is_positive,
    if(is_positive, positive_w, 0) AS positive,
    if(is_positive, 0, negative_w) AS negative,
    if(is_positive, positive_v, 0) AS positive_v,
    if(is_positive, 0, negative_v) AS negative_v
FROM _sf_in_windows('_sf_bins', windows), (VALUES (true), (false)) AS classes(is_positive)
WHERE if(is_positive, positive_w, negative_w) > 0;

-- Only a pair within one bin may be ranked wrongly, and it gets half of the credit. Those of equal
-- scores are ties among the rows too, and the others are `unsure`.
CREATE OR REPLACE MACRO _sf_auc_bounds(places, weighed, windows) AS TABLE
WITH _sf_of_one_score AS (
    SELECT
        series, NULL::DOUBLE AS bin, common_score AS score, period,
        sum(positive_w) AS positive, sum(negative_w) AS negative
    FROM query_table(weighed)
    WHERE common_score IS NOT NULL
    GROUP BY series, common_score, period
),
_sf_bounds AS (
    SELECT
        segment, any_value(positives) AS positives, any_value(negatives) AS negatives,
        sum(_sf_ratio(positive, place.positives) * _sf_ratio(tied, place.negatives)) / 2
            AS bound
    FROM query_table(places) AS place
    GROUP BY segment
)
SELECT
    whole.segment,
    bound AS roc_auc_max_error,
    bound - coalesce(sum(_sf_ratio(positive, positives) * _sf_ratio(negative, negatives)), 0) / 2
        AS unsure
FROM _sf_bounds AS whole
LEFT JOIN _sf_in_windows('_sf_of_one_score', windows) AS tie
    ON tie.segment IS NOT DISTINCT FROM whole.segment
GROUP BY whole.segment, bound;

-- Bins may hide this much of an AUC, or as much as noise does. Beyond that, a rank's sum is NULL.
CREATE OR REPLACE MACRO _sf_if_resolved(value, unsure, n) AS
    if(unsure > 0.02 AND unsure > 0.5 / sqrt(n), NULL, value);
