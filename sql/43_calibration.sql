-- sf_calibration_curve: the mean score and the share of positives in each bin of scores.
--
--     FROM sf_calibration_curve('t', 'y', 'p', bins := 20, strategy := 'quantile');

-- The metrics of `r` are `positive_rate`, for the interval, and `brier`, for its rule of scores.
CREATE OR REPLACE MACRO _sf_calibration_sql(r, bins, strategy) AS _sf_query_sql(
    r,
    _sf_model_columns(r),
    _sf_each_model_sql(r, _sf_checked_sql(format(
        'WITH _sf_bins AS (FROM _sf_{}_calibration(''_sf_scored'', {})) {}',
        _sf_choice(strategy, ['uniform', 'quantile'], 'strategy'),
        _sf_count(bins, 1, 'bins'),
        if(r.z IS NULL AND r.cluster IS NULL, 'FROM _sf_bins', format(
            'SELECT * EXCLUDE (model) REPLACE (segment.whole AS segment) FROM ({})',
            _sf_with_ends_sql(
                r,
                _sf_beside_sql('_sf_bins_as_segments(''_sf_bins'')', [
                    _sf_moments_sql(r, '_sf_rows_of_bins(''_sf_scored'', ''_sf_bins'')', ['called'])
                ]),
                _sf_uncertain(r)[:1]
            )
        ))
    ))),
    list_concat(
        ['bin_low', 'bin_high', 'n'],
        _sf_cluster_count_sql(r, 'sizes.size'),
        ['mean_score', 'positive_rate'],
        _sf_ends_sql(r, r.metrics[1])
    ),
    ['bin']
);

CREATE OR REPLACE MACRO _sf_calibration_request(request, confidence, weight_kind) AS
    _sf_evaluation(request, ['positive_rate', 'brier'], 0, confidence, weight_kind);

CREATE OR REPLACE MACRO sf_calibration_curve(
    data, label, scores, "by" := NULL, weight := NULL, positive := NULL, bins := 10,
    strategy := 'uniform', confidence := NULL, weight_kind := 'sampling', cluster := NULL
) AS TABLE FROM query([
    _sf_calibration_sql(_sf_r, bins, strategy)
    FOR _sf_r IN [_sf_calibration_request(
        _sf_request(data, label, _sf_names(scores, 'scores'), "by", weight, positive, cluster),
        confidence, weight_kind
    )]
][1]);
COMMENT ON MACRO TABLE sf_calibration_curve IS
    'The mean score and the share of positives in each bin of probabilities that has rows.';
