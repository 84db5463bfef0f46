-- Sampling variances, from sums. Each is linearised: a row moves the metric by its weight times its
-- influence, and the variance adds up the squares of those moves.
--
-- A sum named `*_v` counts each row as v: its weight squared for sampling weights, its weight for
-- frequency weights. For a per-row term x, `v1` is sum(v x) and `v2` is sum(v x x).

CREATE OR REPLACE MACRO _sf_bessel(size) AS CASE WHEN size > 1 THEN size::DOUBLE / (size - 1) END;

CREATE OR REPLACE MACRO _sf_per_square(amount, weight) AS amount / pow(nullif(weight, 0), 2);

-- sum(v (x - centre)^2), with what rounding leaves of a constant term set to zero.
CREATE OR REPLACE MACRO _sf_spread(v1, v2, centre, total_v) AS invoke(
    lambda raw_spread: CASE WHEN raw_spread <= 1e-12 * v2 THEN 0 ELSE raw_spread END,
    v2 - centre * (2 * v1 - centre * total_v)
);

CREATE OR REPLACE MACRO _sf_standard_error(variance) AS invoke(
    lambda raw_variance: CASE WHEN raw_variance <= 1e-24 THEN 0 ELSE sqrt(raw_variance) END,
    variance
);

-- The weighted mean of a term: log loss, Brier, and each class's half of DeLong's variance.
CREATE OR REPLACE MACRO _sf_mean_variance(v1, v2, mean, weight, weight_v, size) AS
    _sf_per_square(_sf_spread(v1, v2, mean, weight_v), weight) * _sf_bessel(size);

-- hits / (hits + misses).
CREATE OR REPLACE MACRO _sf_share_variance(hits, misses, hits_v, misses_v) AS _sf_per_square(
    hits_v * pow(misses, 2) + misses_v * pow(hits, 2),
    pow(hits + misses, 2)
);

-- Each positive gains its own precision and lifts those below it; each negative costs those below.
CREATE OR REPLACE MACRO _sf_average_precision_variance(
    gain_v1, gain_v2, cost_v2, centre, positives, positives_v
) AS _sf_per_square(_sf_spread(gain_v1, gain_v2, centre, positives_v) + cost_v2, positives);

-- The text of a variance over the columns of a table of sums. A paired difference has the same one,
-- from sums of each row's difference in its terms; only the terms' mean, `centre`, is another.
CREATE OR REPLACE MACRO _sf_term_variance_sql(metric, centre) AS CASE
    WHEN metric IN ('log_loss', 'brier') THEN format(
        '_sf_mean_variance({0}_v1, {0}_v2, {1}, positives + negatives, positives_v + negatives_v,
                           positive_size + negative_size)',
        metric, centre
    )
    WHEN metric = 'roc_auc' THEN format(
        '_sf_mean_variance(positive_miss_v1, positive_miss_v2, {0},
                           positives, positives_v, positive_size)
       + _sf_mean_variance(negative_miss_v1, negative_miss_v2, {0},
                           negatives, negatives_v, negative_size)',
        centre
    )
    WHEN metric = 'average_precision' THEN format(
        '_sf_average_precision_variance(precision_gain_v1, precision_gain_v2, precision_cost_v2,
                                        {0}, positives, positives_v)',
        centre
    )
END;
