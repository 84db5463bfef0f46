-- Every binary metric of each segment and model, from rows or blocks with their ranking terms.
-- DuckDB computes only the sums that a query reads.

CREATE OR REPLACE MACRO _sf_metric_names(kind) AS CASE kind
    WHEN 'count' THEN ['tp', 'fp', 'fn', 'tn']
    WHEN 'threshold' THEN [
        'accuracy', 'precision', 'recall', 'f1', 'specificity', 'npv', 'fpr', 'fnr',
        'balanced_accuracy', 'mcc', 'kappa'
    ]
    WHEN 'ranking' THEN ['roc_auc', 'average_precision', 'ks']
    WHEN 'probability' THEN ['log_loss', 'balanced_log_loss', 'brier']
END;

-- For a term x, `x_sum` is sum(w x), and the variances read `x_v1` and `x_v2`.
CREATE OR REPLACE MACRO _sf_sums(items, is_frequency, positive_class, title) AS TABLE
SELECT
    segment,
    model,
    sum(n_positive + n_negative)::BIGINT AS n,
    sum(n_positive)::BIGINT AS n_positive,
    sum(n_missing)::BIGINT AS n_missing,
    sum(positive) AS positives,
    sum(negative) AS negatives,
    sum(if(is_called, positive, 0)) AS tp,
    sum(if(is_called, negative, 0)) AS fp,
    sum(if(is_called, 0, positive)) AS fn,
    sum(if(is_called, 0, negative)) AS tn,
    sum(positive * positive_loss) AS positive_loss_sum,
    sum(negative * negative_loss) AS negative_loss_sum,
    sum(positive * positive_brier + negative * negative_brier) AS brier_sum,
    coalesce(
        sum(positive * outranking),
        -- A positive's mean rank in its tie counts the positives above it too: on average, half.
        (
            sum(positive * rows_above) + round(sum(positive * share_at_or_above) * count(*))
            - pow(sum(positive), 2)
        ) / 2
    ) AS outranking_sum,
    sum(positive * precision_here) AS precision_sum,
    max(gap) AS widest_gap,

    sum(if(is_frequency, positive, n_positive)) AS positive_size,
    sum(if(is_frequency, negative, n_negative)) AS negative_size,
    sum(positive_v) AS positives_v,
    sum(negative_v) AS negatives_v,
    sum(if(is_called, positive_v, 0)) AS tp_v,
    sum(if(is_called, negative_v, 0)) AS fp_v,
    sum(if(is_called, 0, positive_v)) AS fn_v,
    sum(if(is_called, 0, negative_v)) AS tn_v,
    sum(positive_v * positive_loss) AS positive_loss_v1,
    sum(negative_v * negative_loss) AS negative_loss_v1,
    sum(positive_v * positive_loss * positive_loss) AS positive_loss_v2,
    sum(negative_v * negative_loss * negative_loss) AS negative_loss_v2,
    sum(positive_v * positive_brier + negative_v * negative_brier) AS brier_v1,
    sum(positive_v * pow(positive_brier, 2) + negative_v * pow(negative_brier, 2)) AS brier_v2,
    sum(positive_v * positive_miss) AS positive_miss_v1,
    sum(negative_v * negative_miss) AS negative_miss_v1,
    sum(positive_v * positive_miss * positive_miss) AS positive_miss_v2,
    sum(negative_v * negative_miss * negative_miss) AS negative_miss_v2,
    sum(positive_v * precision_gain) AS precision_gain_v1,
    sum(positive_v * precision_gain * precision_gain) AS precision_gain_v2,
    sum(negative_v * precision_cost * precision_cost) AS precision_cost_v2,
    sum(positive * cautious_precision) AS cautious_precision_sum
FROM (
    SELECT
        *,
        -- A logarithm is dear, so take none for a class that is not there.
        if(positive > 0, _sf_row_log_loss(true, probability), 0) AS positive_loss,
        if(negative > 0, _sf_row_log_loss(false, probability), 0) AS negative_loss,
        _sf_row_brier(true, probability) AS positive_brier,
        _sf_row_brier(false, probability) AS negative_brier
    FROM query_table(items)
)
GROUP BY segment, model
HAVING _sf_check_two_classes(min(other_lowest), max(other_highest), positive_class, title);

CREATE OR REPLACE MACRO _sf_metrics(items, is_frequency, positive_class, title) AS TABLE
SELECT
    *,
    _sf_accuracy(counts) AS accuracy,
    _sf_precision(counts) AS precision,
    _sf_recall(counts) AS recall,
    _sf_f1(counts) AS f1,
    _sf_specificity(counts) AS specificity,
    _sf_npv(counts) AS npv,
    _sf_fpr(counts) AS fpr,
    _sf_fnr(counts) AS fnr,
    _sf_balanced_accuracy(counts) AS balanced_accuracy,
    _sf_mcc(counts) AS mcc,
    _sf_kappa(counts) AS kappa,
    _sf_roc_auc(outranking_sum, positives, negatives) AS roc_auc,
    _sf_average_precision(precision_sum, positives) AS average_precision,
    _sf_clip(widest_gap, 0, 1) AS ks,
    _sf_ratio(positive_loss_sum + negative_loss_sum, positives + negatives) AS log_loss,
    (_sf_ratio(positive_loss_sum, positives) + _sf_ratio(negative_loss_sum, negatives)) / 2
        AS balanced_log_loss,
    _sf_ratio(brier_sum, positives + negatives) AS brier,
    positive_loss_v1 + negative_loss_v1 AS log_loss_v1,
    positive_loss_v2 + negative_loss_v2 AS log_loss_v2
FROM (
    SELECT *, {tp: tp, fp: fp, fn: fn, tn: tn} AS counts
    FROM _sf_sums(items, is_frequency, positive_class, title)
);
