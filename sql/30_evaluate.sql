-- sf_evaluate: many metrics, models and segments from one read of a table.
--
--     FROM sf_evaluate('t', 'y', ['champion', 'challenger'], by := ['country'], weight := 'w');

CREATE OR REPLACE MACRO _sf_known_metrics(names) AS [
    _sf_choice(
        _sf_given,
        _sf_metric_names('count') || _sf_metric_names('threshold')
            || _sf_metric_names('ranking') || _sf_metric_names('probability'),
        'a metric'
    )
    FOR _sf_given IN coalesce(
        nullif(_sf_names(names, 'metrics'), []), _sf_fail('metrics is empty; name at least one')
    )
];

CREATE OR REPLACE MACRO _sf_needs(metrics, kind) AS list_has_any(metrics, _sf_metric_names(kind));

-- What to compute. Below, `e` is this. `z` is NULL where no intervals are wanted.
CREATE OR REPLACE MACRO _sf_evaluation(metrics, threshold, confidence, weight_kind, min_class_size)
AS invoke(
    lambda _sf_asked: {
        metrics: _sf_asked['metrics'],
        z: _sf_asked['z'],
        min_class_size: _sf_asked['min_class_size'],
        use: _sf_use(
            threshold := if(
                _sf_asked['is_hard'], 'NULL', replace(_sf_asked['threshold'], 'NULL', '0')
            ),
            as_label := _sf_asked['is_hard'],
            as_score := NOT _sf_asked['is_hard'] OR _sf_needs(_sf_asked['metrics'], 'ranking'),
            as_probability := _sf_needs(_sf_asked['metrics'], 'probability'),
            is_frequency := _sf_asked['weight_kind'] = 'frequency'
        )
    },
    {
        metrics: metrics,
        is_hard: threshold IS NULL
            AND list_has_any(metrics, _sf_metric_names('count') || _sf_metric_names('threshold')),
        threshold: _sf_number_sql(threshold, 'threshold'),
        z: CASE WHEN confidence IS NOT NULL THEN _sf_text_sql(_sf_z(confidence)) || '::DOUBLE' END,
        weight_kind: _sf_choice(weight_kind, ['sampling', 'frequency'], 'weight_kind'),
        min_class_size: _sf_count(min_class_size, 0, 'min_class_size')
    }
);

CREATE OR REPLACE MACRO _sf_ranks_suffice(r, e) AS
    r.weight IS NULL AND NOT list_has_any(e.metrics, ['average_precision', 'ks']);

-- The cheapest way to the terms that these metrics need.
CREATE OR REPLACE MACRO _sf_items_sql(r, e) AS CASE
    WHEN len(r.models) > 1 AND NOT _sf_needs(e.metrics, 'ranking') THEN format(
        'WITH _sf_scored AS ({}) FROM _sf_unranked(''_sf_scored'')', _sf_all_models_sql(r, e.use)
    )
    ELSE _sf_each_model_sql(r, e.use, CASE
        WHEN NOT _sf_needs(e.metrics, 'ranking') THEN 'FROM _sf_unranked(''_sf_scored'')'
        WHEN NOT _sf_ranks_suffice(r, e) THEN 'FROM _sf_ranked(''_sf_scored'')'
        WHEN e.z IS NULL THEN 'FROM _sf_midranked(''_sf_readings'')'
        ELSE 'FROM _sf_placed(''_sf_readings'')'
    END)
END;

CREATE OR REPLACE MACRO _sf_evaluate_sql(r, e) AS _sf_query_sql(
    r,
    r.models,
    format(
        'WITH _sf_items AS ({}) SELECT *, {}
         FROM (SELECT *, {} AS z, {} AS min_class_size FROM _sf_metrics(''_sf_items'', {}, {}))',
        _sf_items_sql(r, e),
        _sf_joined([
            _sf_interval_sql(_sf_metric) || ' AS ' || _sf_metric || '_interval'
            FOR _sf_metric IN e.metrics IF e.z IS NOT NULL
        ], ', '),
        coalesce(e.z, 'NULL'),
        e.min_class_size,
        e.use.is_frequency,
        _sf_two_classes_sql(r)
    ),
    ['n', 'n_positive', 'n_missing'] || flatten([
        CASE
            WHEN _sf_needs([_sf_metric], 'count') THEN [_sf_count_sql(r, _sf_metric)]
            WHEN e.z IS NULL THEN [_sf_metric]
            ELSE [
                _sf_metric,
                format('{0}_interval.low AS {0}_low', _sf_metric),
                format('{0}_interval.high AS {0}_high', _sf_metric)
            ]
        END
        FOR _sf_metric IN e.metrics
    ]),
    []
);

CREATE OR REPLACE MACRO sf_evaluate(
    data, label, scores, "by" := NULL, weight := NULL, metrics := NULL, threshold := 0.5,
    positive := NULL, confidence := NULL, weight_kind := 'sampling', min_class_size := 10
) AS TABLE FROM query(invoke(
    lambda _sf_a: _sf_evaluate_sql(_sf_a['request'], _sf_a['evaluation']),
    {
        request: _sf_request(data, label, _sf_names(scores, 'scores'), "by", weight, positive),
        evaluation: _sf_evaluation(
            CASE
                WHEN metrics IS NOT NULL THEN _sf_known_metrics(metrics)
                ELSE ['tp', 'fp', 'fn', 'tn', 'accuracy', 'precision', 'recall', 'f1']
                    || if(threshold IS NULL, [],
                          ['roc_auc', 'average_precision', 'log_loss', 'brier'])
            END,
            threshold, confidence, weight_kind, min_class_size
        )
    }
));
