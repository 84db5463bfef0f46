-- sf_compare: test each candidate against a baseline, on the rows where both have a score.
--
--     FROM sf_compare('t', 'y', 'champion', 'challenger', by := ['country'], metrics := ['brier']);

-- `tests` has a row per segment, model and metric, with two values and their difference's variance.
CREATE OR REPLACE MACRO _sf_verdicts(tests, confidence, z, min_class_size) AS TABLE
WITH _sf_tested AS (
    SELECT
        *,
        _sf_standard_error(variance) AS error,
        error = 0 AND abs(candidate_value - baseline_value) <= 1e-12 AS is_identical,
        if(is_identical, 0, candidate_value - baseline_value) AS difference,
        least(positive_size, negative_size) >= min_class_size AND (error > 0 OR is_identical)
            AND difference IS NOT NULL AS is_testable,
        if(is_testable, difference - z * error, NULL) AS low,
        if(is_testable, difference + z * error, NULL) AS high
    FROM query_table(tests)
),
-- The chance of a difference this large in either direction, were the true one `margin`.
_sf_p_values AS (
    SELECT *, CASE
        WHEN is_testable AND is_identical THEN 1
        WHEN is_testable THEN least(
            _sf_normal_tail((abs(difference) - margin) / error)
            + _sf_normal_tail((abs(difference) + margin) / error),
            1
        )
    END AS p_value
    FROM _sf_tested
),
-- Benjamini-Hochberg: scale each p-value by its rank, then take the least from there up.
_sf_scaled AS (
    SELECT *, p_value * count(p_value) OVER family / count(p_value) OVER up_to_here AS scaled
    FROM _sf_p_values
    WINDOW
        family AS (PARTITION BY model, metric),
        up_to_here AS (family ORDER BY p_value ASC NULLS LAST)
),
_sf_q_values AS (
    SELECT *, min(scaled) OVER (
        PARTITION BY model, metric ORDER BY p_value DESC NULLS FIRST
    ) AS q_value
    FROM _sf_scaled
)
SELECT *, CASE
    WHEN q_value IS NULL THEN 'untested'
    WHEN q_value < 1 - confidence
        THEN if((difference < 0) = _sf_needs([metric], 'probability'), 'better', 'worse')
    WHEN low >= -margin AND high <= margin THEN 'equivalent'
    ELSE 'unclear'
END AS verdict
FROM _sf_q_values;

-- `side` is 'baseline' or 'candidate'.
CREATE OR REPLACE MACRO _sf_paired_value_sql(metric, side) AS format(
    CASE
        WHEN metric = 'roc_auc' THEN '_sf_roc_auc({1}_outranking_sum, positives, negatives)'
        WHEN metric = 'average_precision' THEN '_sf_average_precision({1}_precision_sum, positives)'
        WHEN _sf_needs([metric], 'probability') THEN '_sf_ratio({1}_{0}_sum, positives + negatives)'
        ELSE '_sf_{0}({1}_counts)'
    END,
    metric,
    side
);

CREATE OR REPLACE MACRO _sf_paired_variance_sql(metric) AS coalesce(
    _sf_term_variance_sql(metric, format(
        -- AUC's terms are misses, so they fall as it rises.
        if(metric = 'roc_auc', '({0} - {1})', '({1} - {0})'),
        _sf_paired_value_sql(metric, 'baseline'),
        _sf_paired_value_sql(metric, 'candidate')
    )),
    format(
        '_sf_paired_count_variance(''{}'', baseline_counts, candidate_counts, outcomes,
                                   positive_size + negative_size)',
        metric
    )
);

-- The paired sums of `column_<position + 1>` against the baseline, which is `column_1`.
CREATE OR REPLACE MACRO _sf_candidate_sql(r, e, baseline, position) AS format(
    '(WITH _sf_baseline AS (SELECT *, {1} AS baseline FROM _sf_source),
          _sf_readings AS (
              SELECT
                  segment, weight, is_row, unnest({3}),
                  if(baseline.is_positive IS NULL, NULL, column_{2}) AS score,
                  if(baseline.is_positive IS NULL, NULL, column_1) AS baseline_score,
                  baseline.is_called AS baseline_called,
                  baseline.probability AS baseline_probability,
                  baseline.other_prediction AS baseline_other,
                  _sf_is_used(label, column_1, weight) AND column_{2} IS NULL AS lacks_candidate
              FROM _sf_baseline
          ),
          _sf_scored AS (FROM _sf_rows(''_sf_readings'', {4})),
          _sf_pairs AS (FROM {5})
      SELECT {0} AS model, * FROM _sf_paired_sums(''_sf_pairs'', {4}, {6}))',
    position,
    _sf_reading_sql(r, e.use, 1, baseline, format('column_{} IS NOT NULL', position + 1)),
    position + 1,
    _sf_reading_sql(r, e.use, position + 1, r.models[position], 'baseline.is_positive IS NOT NULL'),
    e.use.is_frequency,
    CASE
        WHEN NOT _sf_needs(e.metrics, 'ranking') THEN '_sf_unranked_pairs(''_sf_scored'')'
        WHEN _sf_ranks_suffice(r, e) THEN '_sf_placed_pairs(''_sf_readings'')'
        ELSE '_sf_ranked_pairs(''_sf_scored'')'
    END,
    _sf_two_classes_sql(r)
);

-- `margins` has the text of a number for each metric.
CREATE OR REPLACE MACRO _sf_compare_sql(r, e, baseline, margins, confidence) AS _sf_query_sql(
    r,
    [baseline] || r.models,
    format(
        'WITH _sf_tests AS (
             SELECT segment, model, n, n_positive, n_missing, n_missing_candidate,
                    positive_size, negative_size, unnest([{}], max_depth := 2)
             FROM ({})
         )
         FROM _sf_verdicts(''_sf_tests'', {}::DOUBLE, {}, {})',
        _sf_joined(list_transform(e.metrics, lambda _sf_metric, _sf_place: format(
            '{{metric: ''{}'', place: {}, margin: {},
               baseline_value: {}, candidate_value: {}, variance: {}}}',
            _sf_metric, _sf_place, margins[_sf_place],
            _sf_paired_value_sql(_sf_metric, 'baseline'),
            _sf_paired_value_sql(_sf_metric, 'candidate'),
            _sf_paired_variance_sql(_sf_metric)
        )), ', '),
        _sf_joined([
            _sf_candidate_sql(r, e, baseline, _sf_nth) FOR _sf_nth IN range(1, len(r.models) + 1)
        ], ' UNION ALL '),
        _sf_text_sql(confidence),
        coalesce(e.z, _sf_fail('confidence is NULL, but must be between 0 and 1, such as 0.95')),
        e.min_class_size
    ),
    [
        'metric', 'n', 'n_positive', 'n_missing', 'n_missing_candidate', 'baseline_value',
        'candidate_value', 'difference', 'low', 'high', 'p_value', 'q_value', 'verdict'
    ],
    ['place']
);

CREATE OR REPLACE MACRO _sf_margin_sql(value) AS CASE
    WHEN TRY_CAST(value AS DOUBLE) < 0 THEN _sf_fail('margin is ' || value || ', but must be >= 0')
    ELSE _sf_json_number_sql(value, 'margin')
END;

-- `margin` is one number, or maps some of the metrics to numbers. The rest have 0.
CREATE OR REPLACE MACRO _sf_margins_sql(margin, metrics) AS CASE
    WHEN _sf_mapping(margin) IS NULL THEN [_sf_margin_sql(to_json(margin)) FOR _sf_any IN metrics]
    WHEN list_has_all(metrics, map_keys(_sf_mapping(margin)))
        THEN [_sf_margin_sql(coalesce(_sf_mapping(margin)[_sf_its], '0')) FOR _sf_its IN metrics]
    ELSE _sf_fail('margin names a metric that is not among metrics: ' || to_json(margin))
END;

CREATE OR REPLACE MACRO _sf_paired_metrics(names) AS [
    _sf_choice(
        _sf_name,
        ['accuracy', 'precision', 'recall', 'f1',
         'roc_auc', 'average_precision', 'log_loss', 'brier'],
        'a metric with a paired test'
    )
    FOR _sf_name IN _sf_known_metrics(names)
];

CREATE OR REPLACE MACRO sf_compare(
    data, label, baseline, candidates, "by" := NULL, weight := NULL, metrics := 'roc_auc',
    threshold := 0.5, positive := NULL, confidence := 0.95, margin := 0, weight_kind := 'sampling',
    min_class_size := 10
) AS TABLE FROM query(invoke(
    lambda _sf_a: _sf_compare_sql(
        _sf_a['request'], _sf_a['evaluation'],
        _sf_a['baseline'], _sf_a['margins'], _sf_a['confidence']
    ),
    {
        request: _sf_request(
            data, label, _sf_names(candidates, 'candidates'), "by", weight, positive
        ),
        evaluation: _sf_evaluation(
            _sf_paired_metrics(metrics), threshold, confidence, weight_kind, min_class_size
        ),
        baseline: coalesce(baseline::VARCHAR, _sf_fail('the baseline must be a column''s name')),
        margins: _sf_margins_sql(margin, _sf_names(metrics, 'metrics')),
        confidence: confidence::VARCHAR
    }
));
