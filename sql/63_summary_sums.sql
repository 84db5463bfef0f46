-- The steps that turn a summary into the sums that `sf_evaluate` makes of rows.
-- A `series` is a model in a segment, and a `segment` here is a series in one window.

-- The windows by their `place` in time, and the `period` that ends each. Without a `span`, the
-- whole summary is one.
CREATE OR REPLACE MACRO _sf_windows(settings, span) AS TABLE
WITH _sf_counted AS (
    SELECT
        first,
        CASE every
            WHEN '1h' THEN INTERVAL 1 HOUR
            WHEN '1d' THEN INTERVAL 1 DAY
            WHEN '1w' THEN INTERVAL 7 DAY
            WHEN '1mo' THEN INTERVAL 1 MONTH
        END AS step,
        CASE WHEN span IS NULL THEN 1 ELSE _sf_window_width(span, every) END AS width,
        unnest(range(if(span IS NULL, 0, date_diff(
            _sf_period_unit(every), _sf_period(first, every), _sf_period(last, every)
        )) + 1)) AS place
    FROM query_table(settings)
)
SELECT
    place, width,
    CASE WHEN span IS NOT NULL THEN _sf_period(first, '1h') + place * step END AS period
FROM _sf_counted;

-- `cells` has `series, bin, period` and sums, with one row for the three at most. This gives each
-- series and bin those sums over every window.
CREATE OR REPLACE MACRO _sf_in_windows(cells, windows) AS TABLE
SELECT
    {series: every.series, period: ending.period} AS segment,
    every.bin,
    coalesce(sum(COLUMNS(cell.* EXCLUDE (series, bin, period))) OVER trailing_periods, 0)
FROM (SELECT DISTINCT series, bin FROM query_table(cells)) AS every
CROSS JOIN query_table(windows) AS ending
LEFT JOIN query_table(cells) AS cell
    ON cell.series IS NOT DISTINCT FROM every.series
    AND cell.bin IS NOT DISTINCT FROM every.bin
    AND cell.period IS NOT DISTINCT FROM ending.period
WINDOW trailing_periods AS (
    PARTITION BY every.series, every.bin ORDER BY place ASC NULLS LAST ROWS width - 1 PRECEDING
);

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
    series, NULL::DOUBLE AS bin, period,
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
        cluster_freedom: NULL::DOUBLE
    } AS sizes
FROM _sf_in_windows(cells, windows);

-- A bin is a tie, in which each class stands as one row that has the weight of all its rows.
CREATE OR REPLACE MACRO _sf_summary_ties(weighed, windows) AS TABLE
WITH _sf_bins AS (
    SELECT series, bin, period, sum(COLUMNS('^(posi|nega)tive_[wv]$'))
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

-- Only a pair within one bin may be ranked wrongly, and it gets half of the credit.
CREATE OR REPLACE MACRO _sf_auc_bounds(places) AS TABLE
SELECT
    segment,
    sum(_sf_ratio(positive, positives) * _sf_ratio(negative, negatives)) / 2 AS roc_auc_max_error
FROM query_table(places)
GROUP BY segment;
