-- sf_calibration_curve: the mean score and the share of positives in each bin of scores.
--
--     FROM sf_calibration_curve('t', 'y', 'p', bins := 20, strategy := 'quantile');

-- `binned` holds rows or blocks, each with its `bin`.
CREATE OR REPLACE MACRO _sf_bin_sums(binned, positive_class, title) AS TABLE
SELECT
    segment,
    bin,
    min(probability) AS lowest,
    max(probability) AS highest,
    sum(n_positive + n_negative)::BIGINT AS n,
    sum((positive + negative) * probability) / sum(positive + negative) AS mean_score,
    sum(positive) / sum(positive + negative) AS positive_rate
FROM query_table(binned)
WHERE score IS NOT NULL
GROUP BY segment, bin
QUALIFY _sf_check_two_classes(
    min(min(other_lowest)) OVER (PARTITION BY segment),
    max(max(other_highest)) OVER (PARTITION BY segment),
    positive_class,
    title
);

-- Equal widths, closed on the right.
-- A product can round across an edge, so the nearest edge decides.
CREATE OR REPLACE MACRO _sf_uniform_bins(scored, bins, positive_class, title) AS TABLE
WITH _sf_binned AS (
    SELECT
        *,
        floor(probability * bins + 0.5) AS edge,
        _sf_clip(edge - (probability <= edge / bins)::INTEGER, 0, bins - 1) AS bin
    FROM query_table(scored)
)
SELECT *, bin / bins AS bin_low, (bin + 1) / bins AS bin_high
FROM _sf_bin_sums('_sf_binned', positive_class, title);

-- Equal shares of the weight, which never split a tie. Without weights, scikit-learn's bins.
CREATE OR REPLACE MACRO _sf_quantile_bins(scored, bins, positive_class, title) AS TABLE
WITH _sf_binned AS (
    SELECT
        *,
        coalesce(_sf_ratio(fn + tn, positives + negatives - unit), 0) AS share_below,
        _sf_clip(ceil(share_below * bins - 1e-9) - 1, 0, bins - 1) AS bin
    FROM _sf_sweep(scored)
)
SELECT
    *,
    coalesce(lag(highest) OVER (PARTITION BY segment ORDER BY bin), lowest) AS bin_low,
    highest AS bin_high
FROM _sf_bin_sums('_sf_binned', positive_class, title);

CREATE OR REPLACE MACRO _sf_calibration_sql(r, bins, strategy) AS _sf_query_sql(
    r,
    r.models,
    _sf_each_model_sql(r, _sf_use(as_probability := true), format(
        'FROM _sf_{}_bins(''_sf_scored'', {}, {})', strategy, bins, _sf_two_classes_sql(r)
    )),
    ['bin_low', 'bin_high', 'n', 'mean_score', 'positive_rate'],
    ['bin']
);

CREATE OR REPLACE MACRO sf_calibration_curve(
    data, label, scores, "by" := NULL, weight := NULL, positive := NULL, bins := 10,
    strategy := 'uniform'
) AS TABLE FROM query(invoke(
    lambda _sf_a: _sf_calibration_sql(_sf_a['request'], _sf_a['bins'], _sf_a['strategy']),
    {
        request: _sf_request(data, label, _sf_names(scores, 'scores'), "by", weight, positive),
        bins: _sf_count(bins, 1, 'bins'),
        strategy: _sf_choice(strategy, ['uniform', 'quantile'], 'strategy')
    }
));
