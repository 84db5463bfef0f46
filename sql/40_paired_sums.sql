-- The sums behind a paired comparison. The rows are a candidate's `_sf_rows`, with what the
-- baseline says about each beside it. A term's `_v1` and `_v2` are those of candidate - baseline.

CREATE OR REPLACE MACRO _sf_ranked_pairs(scored) AS TABLE
WITH _sf_baseline_scored AS (SELECT * REPLACE (baseline_score AS score) FROM query_table(scored))
SELECT
    pair.*,
    baseline.outranking AS baseline_outranking,
    candidate.outranking AS candidate_outranking,
    baseline.precision_here AS baseline_precision_here,
    candidate.precision_here AS candidate_precision_here,
    candidate.positive_miss - baseline.positive_miss AS positive_miss,
    candidate.negative_miss - baseline.negative_miss AS negative_miss,
    candidate.precision_gain - baseline.precision_gain AS precision_gain,
    candidate.precision_cost - baseline.precision_cost AS precision_cost
FROM query_table(scored) AS pair
LEFT JOIN _sf_ranked('_sf_baseline_scored') AS baseline
    ON baseline.segment IS NOT DISTINCT FROM pair.segment AND baseline.score = pair.baseline_score
LEFT JOIN _sf_ranked(scored) AS candidate
    ON candidate.segment IS NOT DISTINCT FROM pair.segment AND candidate.score = pair.score;

CREATE OR REPLACE MACRO _sf_unranked_pairs(scored) AS TABLE
SELECT
    *,
    NULL::DOUBLE AS baseline_outranking,
    NULL::DOUBLE AS candidate_outranking,
    NULL::DOUBLE AS baseline_precision_here,
    NULL::DOUBLE AS candidate_precision_here
FROM _sf_unranked(scored);

-- For unweighted AUC, the rows carry one model's placements through the other's sorts: no join.
CREATE OR REPLACE MACRO _sf_placed_pairs(readings) AS TABLE
WITH _sf_candidate_placed AS (
    SELECT *
        REPLACE (baseline_score AS score)
        RENAME (placement AS candidate_placement, miss AS candidate_miss)
    FROM _sf_placements(readings)
),
_sf_both_placed AS (FROM _sf_placements('_sf_candidate_placed')),
_sf_placed_rows AS (FROM _sf_rows('_sf_both_placed', false))
SELECT * REPLACE (
    placement AS baseline_outranking,
    candidate_placement AS candidate_outranking,
    candidate_miss - miss AS positive_miss,
    candidate_miss - miss AS negative_miss
)
FROM _sf_unranked_pairs('_sf_placed_rows');

CREATE OR REPLACE MACRO _sf_paired_counts(is_called, positive, negative) AS {
    tp: sum(if(is_called, positive, 0)),
    fp: sum(if(is_called, negative, 0)),
    fn: sum(if(is_called, 0, positive)),
    tn: sum(if(is_called, 0, negative))
};

-- The four ways in which two models can call the rows of one class, each with its sum of `v`.
CREATE OR REPLACE MACRO _sf_outcomes(is_positive, b, c, v) AS [
    {is_positive: is_positive, baseline: true, candidate: true, v: sum(if(b AND c, v, 0))},
    {is_positive: is_positive, baseline: true, candidate: false, v: sum(if(b AND NOT c, v, 0))},
    {is_positive: is_positive, baseline: false, candidate: true, v: sum(if(c AND NOT b, v, 0))},
    {is_positive: is_positive, baseline: false, candidate: false, v: sum(if(b OR c, 0, v))}
];

CREATE OR REPLACE MACRO _sf_paired_sums(pairs, is_frequency, positive_class, title) AS TABLE
SELECT
    segment,
    sum(n_positive + n_negative)::BIGINT AS n,
    sum(n_positive)::BIGINT AS n_positive,
    sum(n_missing)::BIGINT AS n_missing,
    count(*) FILTER (lacks_candidate) AS n_missing_candidate,
    sum(positive) AS positives,
    sum(negative) AS negatives,
    sum(positive_v) AS positives_v,
    sum(negative_v) AS negatives_v,
    sum(if(is_frequency, positive, n_positive)) AS positive_size,
    sum(if(is_frequency, negative, n_negative)) AS negative_size,

    _sf_paired_counts(baseline_called, positive, negative) AS baseline_counts,
    _sf_paired_counts(is_called, positive, negative) AS candidate_counts,
    _sf_outcomes(true, baseline_called, is_called, positive_v)
        || _sf_outcomes(false, baseline_called, is_called, negative_v) AS outcomes,

    sum(mass * baseline_loss) AS baseline_log_loss_sum,
    sum(mass * candidate_loss) AS candidate_log_loss_sum,
    sum(mass_v * (candidate_loss - baseline_loss)) AS log_loss_v1,
    sum(mass_v * pow(candidate_loss - baseline_loss, 2)) AS log_loss_v2,
    sum(mass * baseline_error) AS baseline_brier_sum,
    sum(mass * candidate_error) AS candidate_brier_sum,
    sum(mass_v * (candidate_error - baseline_error)) AS brier_v1,
    sum(mass_v * pow(candidate_error - baseline_error, 2)) AS brier_v2,

    sum(positive * baseline_outranking) AS baseline_outranking_sum,
    sum(positive * candidate_outranking) AS candidate_outranking_sum,
    sum(positive_v * positive_miss) AS positive_miss_v1,
    sum(negative_v * negative_miss) AS negative_miss_v1,
    sum(positive_v * positive_miss * positive_miss) AS positive_miss_v2,
    sum(negative_v * negative_miss * negative_miss) AS negative_miss_v2,
    sum(positive * baseline_precision_here) AS baseline_precision_sum,
    sum(positive * candidate_precision_here) AS candidate_precision_sum,
    sum(positive_v * precision_gain) AS precision_gain_v1,
    sum(positive_v * precision_gain * precision_gain) AS precision_gain_v2,
    sum(negative_v * precision_cost * precision_cost) AS precision_cost_v2
FROM (
    SELECT
        *,
        positive + negative AS mass,
        positive_v + negative_v AS mass_v,
        _sf_row_log_loss(is_positive, baseline_probability) AS baseline_loss,
        _sf_row_log_loss(is_positive, probability) AS candidate_loss,
        _sf_row_brier(is_positive, baseline_probability) AS baseline_error,
        _sf_row_brier(is_positive, probability) AS candidate_error
    FROM query_table(pairs)
)
GROUP BY segment
HAVING _sf_check_two_classes(
    least(min(other_lowest), min(baseline_other)),
    greatest(max(other_highest), max(baseline_other)),
    positive_class,
    title
);

-- How far one row moves a metric of the confusion counts `c`, per unit of its weight.
CREATE OR REPLACE MACRO _sf_influence(metric, c, y, called) AS CASE metric
    WHEN 'accuracy'
        THEN _sf_ratio((y = called)::INTEGER - _sf_accuracy(c), c.tp + c.fp + c.fn + c.tn)
    WHEN 'precision' THEN _sf_ratio(if(called, y::INTEGER - _sf_precision(c), 0), c.tp + c.fp)
    WHEN 'recall' THEN _sf_ratio(if(y, called::INTEGER - _sf_recall(c), 0), c.tp + c.fn)
    WHEN 'f1' THEN _sf_ratio(
        2 * (y AND called)::INTEGER - _sf_f1(c) * (y::INTEGER + called::INTEGER),
        2 * c.tp + c.fp + c.fn
    )
END;

CREATE OR REPLACE MACRO _sf_paired_count_variance(metric, baseline, candidate, outcomes, size) AS
    _sf_bessel(size) * list_sum([
        _sf_o.v * pow(
            _sf_influence(metric, candidate, _sf_o.is_positive, _sf_o.candidate)
            - _sf_influence(metric, baseline, _sf_o.is_positive, _sf_o.baseline),
            2
        )
        FOR _sf_o IN outcomes
    ]);
