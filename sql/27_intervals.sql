-- Confidence intervals, each a STRUCT(low, high). `z` comes from `_sf_z(confidence)`.

-- Wilson's interval for hits / (hits + misses), at the number of unweighted rows that would give
-- the same variance. At 0 and 1, which have no variance, that number is Kish's.
CREATE OR REPLACE MACRO _sf_wilson(hits, misses, hits_v, misses_v, z) AS invoke(
    lambda seen: invoke(
        lambda size: invoke(
            lambda reach: {
                low: CASE WHEN seen.share = 0 THEN 0 WHEN seen.share > 0 THEN
                    greatest((seen.share * size + z * z / 2 - reach) / (size + z * z), 0) END,
                high: CASE WHEN seen.share = 1 THEN 1 WHEN seen.share < 1 THEN
                    least((seen.share * size + z * z / 2 + reach) / (size + z * z), 1) END
            },
            z * sqrt(seen.share * (1 - seen.share) * size + z * z / 4)
        ),
        CASE
            WHEN seen.error > 0 THEN seen.share * (1 - seen.share) / pow(seen.error, 2)
            ELSE pow(hits + misses, 2) / nullif(hits_v + misses_v, 0)
        END
    ),
    {
        share: hits::DOUBLE / nullif(hits + misses, 0),
        error: _sf_standard_error(_sf_share_variance(hits, misses, hits_v, misses_v))
    }
);

-- z standard errors, or NULL where the normal approximation has nothing to stand on.
CREATE OR REPLACE MACRO _sf_reach(variance, z, smallest_class, min_class_size) AS
    CASE WHEN smallest_class >= min_class_size THEN z END
    * invoke(lambda spread_root: nullif(spread_root, 0), _sf_standard_error(variance));

CREATE OR REPLACE MACRO _sf_scale_odds(share, log_factor) AS
    share / (share + (1 - share) * exp(-log_factor));

-- Symmetric in the log odds. The low end starts from `low_start`, usually the value itself.
CREATE OR REPLACE MACRO _sf_logit_interval(value, low_start, reach) AS invoke(
    lambda half_width: {
        low: _sf_scale_odds(low_start, -half_width),
        high: _sf_scale_odds(value, half_width)
    },
    reach / nullif(value * (1 - value), 0)
);

-- Symmetric in the logarithm.
CREATE OR REPLACE MACRO _sf_log_interval(value, reach) AS invoke(
    lambda factor: {low: value / factor, high: value * factor},
    exp(reach / nullif(value, 0))
);

-- The macros below return the text of an expression, so that a query needs only the sums of the
-- metrics asked for. It reads those sums, the finished metric, `z` and `min_class_size`.

CREATE OR REPLACE MACRO _sf_variance_sql(metric) AS CASE metric
    WHEN 'f1' THEN '_sf_share_variance(2 * tp, fp + fn, 4 * tp_v, fp_v + fn_v)'
    WHEN 'balanced_accuracy' THEN
        '(_sf_share_variance(tp, fn, tp_v, fn_v) + _sf_share_variance(tn, fp, tn_v, fp_v)) / 4'
    WHEN 'balanced_log_loss' THEN
        '(_sf_mean_variance(positive_loss_v1, positive_loss_v2, positive_loss_sum / positives,
                            positives, positives_v, positive_size)
        + _sf_mean_variance(negative_loss_v1, negative_loss_v2, negative_loss_sum / negatives,
                            negatives, negatives_v, negative_size)) / 4'
    ELSE _sf_term_variance_sql(metric, if(metric = 'roc_auc', '1 - roc_auc', metric))
END;

CREATE OR REPLACE MACRO _sf_interval_sql(metric) AS invoke(
    lambda reach_sql: CASE
        WHEN metric = 'accuracy' THEN '_sf_wilson(tp + tn, fp + fn, tp_v + tn_v, fp_v + fn_v, z)'
        WHEN metric = 'precision' THEN '_sf_wilson(tp, fp, tp_v, fp_v, z)'
        WHEN metric = 'recall' THEN '_sf_wilson(tp, fn, tp_v, fn_v, z)'
        WHEN metric = 'specificity' THEN '_sf_wilson(tn, fp, tn_v, fp_v, z)'
        WHEN metric = 'npv' THEN '_sf_wilson(tn, fn, tn_v, fn_v, z)'
        WHEN metric = 'fpr' THEN '_sf_wilson(fp, tn, fp_v, tn_v, z)'
        WHEN metric = 'fnr' THEN '_sf_wilson(fn, tp, fn_v, tp_v, z)'
        WHEN metric IN ('f1', 'balanced_accuracy', 'roc_auc', 'brier')
            THEN format('_sf_logit_interval({0}, {0}, {1})', metric, reach_sql)
        -- Average precision is biased upwards where heavy negatives are sparse.
        WHEN metric = 'average_precision' THEN format(
            '_sf_logit_interval(average_precision, cautious_precision_sum / positives, {})',
            reach_sql
        )
        WHEN metric IN ('log_loss', 'balanced_log_loss')
            THEN format('_sf_log_interval({}, {})', metric, reach_sql)
        ELSE '{low: NULL::DOUBLE, high: NULL::DOUBLE}'
    END,
    format(
        '_sf_reach({}, z, least(positive_size, negative_size), min_class_size)',
        _sf_variance_sql(metric)
    )
);
