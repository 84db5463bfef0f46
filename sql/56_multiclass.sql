-- sf_multiclass_evaluate: one row of multiclass metrics per segment and model.
--
--     FROM sf_multiclass_evaluate('t', 'y', 'predicted',
--                                 probabilities := {cat: 'p_cat', dog: 'p_dog'});

-- A metric's definition, with its `text` as given and the `number` after its `@`. Below, `m`.
CREATE OR REPLACE MACRO _sf_multiclass_metric(text, defined, names) AS CASE
    WHEN defined IS NULL THEN _sf_fail(concat(
        'no multiclass metric named ', _sf_text_sql(text), '; a metric must be one of ',
        _sf_joined(names, ', ')
    ))
    WHEN defined['usage'] IS NULL AND contains(text, '@')
        THEN _sf_fail(format('''{}'' takes no argument, but is given as ''{}''', defined['name'], text))
    WHEN contains(text, '@') AND regexp_full_match(text, '\w+@0*[1-9][0-9]{0,14}')
        THEN struct_insert(defined, text := text, number := split_part(text, '@', 2))
    WHEN defined['usage'] IS NULL OR (defined['preset'] IS NOT NULL AND NOT contains(text, '@'))
        THEN struct_insert(defined, text := text, number := defined['preset'])
    ELSE _sf_fail(format(
        '''{}'' needs a whole number >= 1 after @, as in ''{}''', text, defined['usage']
    ))
END;

CREATE OR REPLACE MACRO _sf_multiclass_metrics(texts) AS [
    list_transform(
        coalesce(nullif(texts, []), _sf_fail('metrics is empty; name at least one')),
        lambda _sf_text: [
            _sf_multiclass_metric(_sf_text, _sf_defined, [_sf_d['name'] FOR _sf_d IN _sf_all])
            FOR _sf_defined IN [
                [_sf_d FOR _sf_d IN _sf_all IF _sf_d['name'] = split_part(_sf_text, '@', 1)][1]
            ]
        ][1]
    )
    FOR _sf_all IN [_sf_multiclass_definitions()]
][1];

-- Some `columns` of probabilities: one for each of `classes`, of one model, or without `classes`,
-- one of lists for each of `models`. Where it `is_doubtful`, it counts only if the types fit.
-- Below, `f` is this.
CREATE OR REPLACE MACRO _sf_forecaster(
    models, columns, classes, prediction, is_doubtful := false
) AS CASE
    WHEN len(columns) = 0 OR len(classes) < 2 OR len(classes) <> len(columns) THEN _sf_fail(
        'probabilities must map two or more classes to their columns, list columns that are named '
        'after their classes, or name a column of lists'
    )
    ELSE {
        models: models::BIGINT[],
        columns: columns::VARCHAR[],
        classes: classes::VARCHAR[],
        prediction: prediction::VARCHAR,
        is_doubtful: is_doubtful
    }
END;

-- The `columns` in a JSON text, array or object, and their `keys`: an object's, or else themselves.
CREATE OR REPLACE MACRO _sf_keyed_columns(given) AS CASE json_type(given)
    WHEN 'OBJECT' THEN {keys: json_keys(given), columns: given ->> '$.*'}
    WHEN 'ARRAY' THEN {keys: _sf_names(given ->> '$[*]', 'probabilities'), columns: given ->> '$[*]'}
    ELSE {keys: [given ->> '$'], columns: [given ->> '$']}
END;

-- The models' `names` and their `forecasters`, from `sets` of keyed columns. A lone set may be one
-- model's classes, or several models' lists. Text cannot see their types, so it reads them as both.
CREATE OR REPLACE MACRO _sf_forecasting(sets, set_names, predictions, may_doubt) AS CASE
    WHEN len(sets) = 0 THEN {names: predictions, forecasters: []}
    WHEN set_names IS NULL AND len(predictions) = 0 AND len(sets[1]['keys']) > 1 AND may_doubt THEN {
        names: ['probabilities'] || sets[1]['keys'],
        forecasters: [
            _sf_forecaster([1], sets[1]['columns'], sets[1]['keys'], NULL, true),
            _sf_forecaster(range(2, len(sets[1]['keys']) + 2), sets[1]['columns'], NULL, NULL, true)
        ]
    }
    WHEN set_names IS NULL AND len(predictions) = len(sets[1]['keys']) THEN {
        names: predictions,
        forecasters: list_transform(
            sets[1]['columns'],
            lambda _sf_lists, _sf_at: _sf_forecaster([_sf_at], [_sf_lists], NULL, predictions[_sf_at])
        )
    }
    WHEN len(predictions) NOT IN (0, len(sets))
        THEN _sf_fail('give one set of probabilities for each column of predictions')
    ELSE {
        names: coalesce(
            set_names,
            nullif(predictions, []),
            if(len(sets[1]['keys']) = 1, sets[1]['keys'], ['probabilities'])
        ),
        forecasters: list_transform(sets, lambda _sf_set, _sf_at: _sf_forecaster(
            [_sf_at],
            _sf_set['columns'],
            if(len(_sf_set['keys']) = 1, NULL, _sf_set['keys']),
            predictions[_sf_at]
        ))
    }
END;

-- `given` is `probabilities` as JSON. Several models' are an object from each one's name to a set.
CREATE OR REPLACE MACRO _sf_read_probabilities(given, predictions, keys) AS [
    _sf_forecasting(_sf_g['sets'], _sf_g['names'], _sf_g['predictions'], _sf_g['may_doubt'])
    FOR _sf_g IN [
        {
            sets: [
                _sf_keyed_columns(_sf_each)
                FOR _sf_each IN CASE
                    WHEN _sf_json['is_nested'] THEN json_extract(_sf_json['given'], '$.*')
                    WHEN _sf_json['given'] IS NULL THEN []::JSON[]
                    ELSE [_sf_json['given']]
                END
            ],
            names: CASE WHEN _sf_json['is_nested'] THEN json_keys(_sf_json['given']) END,
            predictions: predictions,
            may_doubt: NOT list_contains(keys, 'model')  -- long data has room for one model
        }
        FOR _sf_json IN [
            {given: _sf_j, is_nested: list_has_any(json_type(_sf_j, '$.*'), ['OBJECT', 'ARRAY'])}
            FOR _sf_j IN [given]
        ]
    ]
][1];

-- Below, `r` is this. `ordering` is that of grades, if `classes` does not give it.
CREATE OR REPLACE MACRO _sf_multiclass_request(
    request, forecasters, classes, metrics, confidence, weight_kind, min_class_size, ordering := NULL
) AS [
    struct_insert(
        _sf_e['request'],
        forecasters := _sf_e['forecasters'],
        metrics := [
            CASE
                WHEN len(_sf_e['forecasters']) > 0 OR _sf_m['kind'] IN ('tallies', 'grades') THEN _sf_m
                ELSE _sf_fail(format(
                    '''{}'' needs the classes'' probabilities; pass probabilities :=', _sf_m['text']
                ))
            END
            FOR _sf_m IN _sf_multiclass_metrics(coalesce(
                CASE WHEN metrics IS NOT NULL THEN _sf_names(metrics, 'metrics') END,
                _sf_multiclass_defaults(len(_sf_e['forecasters']) > 0)
            ))
        ],
        ordering := if(ordering IS NULL, _sf_e['request']['classes'], _sf_classes_sql(ordering)),
        is_paired := false,
        z := CASE WHEN confidence IS NOT NULL THEN _sf_z(confidence) END,
        min_class_size := _sf_count(min_class_size, 0, 'min_class_size')
    )
    FOR _sf_e IN [
        {
            request: _sf_class_request(request, classes, weight_kind),
            forecasters: cast_to_type(forecasters, [_sf_forecaster([1], [''], NULL, NULL)])
        }
    ]
][1];

CREATE OR REPLACE MACRO _sf_of_kind(r, kinds) AS
    [_sf_k FOR _sf_k IN r['metrics'] IF list_contains(kinds, _sf_k['kind'])];

-- The strictest of the metrics' rules, whose names sort that way.
CREATE OR REPLACE MACRO _sf_rule(r) AS list_min([_sf_k['rule'] FOR _sf_k IN r['metrics']]);

-- `columns` are those of `_sf_source`, and `titles` are the forecaster's own.
CREATE OR REPLACE MACRO _sf_forecasts_sql(r, f, columns, titles) AS format(
    '(WITH _sf_readings AS (SELECT *, {0} AS given, {1} FROM _sf_source WHERE {2})
      FROM _sf_forecasts(''_sf_readings'', {3}, ''{4}'', {5}))',
    coalesce('column_' || list_position(columns, f['prediction']), 'true'),
    format(
        if(
            f['classes'] IS NULL,
            'unnest({0}) AS model, unnest([{1}]) AS chances, [unnest([{2}])] AS sources, {3} AS names',
            '{0}[1] AS model, [{1}] AS chances, [{2}] AS sources, _sf_named_like(label, {4}) AS names'
        ),
        f['models']::VARCHAR,
        _sf_joined(list_transform(f['columns'], lambda _sf_column, _sf_at: format(
            '{}(column_{}, {})',
            if(f['classes'] IS NULL, '_sf_chances', '_sf_chance'),
            list_position(columns, _sf_column),
            titles[_sf_at]
        )), ', '),
        _sf_joined(titles, ', '),
        r['classes'],
        _sf_texts_sql(f['classes'])
    ),
    if(
        f['is_doubtful'],
        format(
            '_sf_is_list(column_{}) = {}',
            list_position(columns, f['columns'][1]), f['classes'] IS NULL
        ),
        'true'
    ),
    f['prediction'] IS NOT NULL,
    _sf_rule(r),
    r['titles']
);

-- The tables `_sf_counted`, of pairs, and with probabilities `_sf_rows`.
CREATE OR REPLACE MACRO _sf_multiclass_tables_sql(r, columns) AS if(
    len(r['forecasters']) = 0,
    format('_sf_counted AS MATERIALIZED ({})', _sf_counted_sql(r, '_sf_pairs')),
    format(
        '_sf_read AS MATERIALIZED ({0}),
         _sf_rows AS NOT MATERIALIZED (FROM _sf_forecast_rows(''_sf_read'')),
         _sf_checked AS (
             SELECT *, CASE WHEN is_used THEN {1} END AS is_valid
             FROM _sf_even_forecasts(''_sf_read'')
         ),
         _sf_own_cells AS (FROM _sf_cells(''_sf_checked'', {2})),
         _sf_typed AS (FROM _sf_typed_cells(''_sf_own_cells'')),
         _sf_counted AS MATERIALIZED (FROM _sf_pairs(''_sf_typed'', {3}))',
        _sf_joined([
            _sf_forecasts_sql(r, _sf_reader['f'], columns, _sf_reader['titles'])
            FOR _sf_reader IN [
                {f: _sf_f, titles: [_sf_title_sql(r, 'probability', _sf_p) FOR _sf_p IN _sf_f['columns']]}
                FOR _sf_f IN r['forecasters']
            ]
        ], ' UNION ALL '),
        _sf_row_checks_sql(r),
        r['is_frequency'],
        r['titles']
    )
);

CREATE OR REPLACE MACRO _sf_term_sql(m) AS format(
    '_sf_multiclass_{}_term(loss, chance, squares, above, tied, {})',
    m['name'], coalesce(m['number'], 'NULL')
);

-- Tables with a row for each segment, and a column for each metric under its text.
CREATE OR REPLACE MACRO _sf_multiclass_families_sql(r) AS list_concat(
    ['SELECT DISTINCT ON (segment) * EXCLUDE (is_number, label_type, prediction_type) FROM _sf_agreed'],
    [
        format(
            'SELECT segment, {} FROM _sf_rows GROUP BY segment',
            _sf_joined([
                format(
                    '_sf_clip(_sf_mean_by(mass, {}), 0, {}) AS "{}"',
                    _sf_term_sql(_sf_m), coalesce(_sf_m['highest']::VARCHAR, 'NULL'), _sf_m['text']
                )
                FOR _sf_m IN _sf_means
            ], ', ')
        )
        FOR _sf_means IN [_sf_of_kind(r, ['mean'])] IF len(_sf_means) > 0
    ],
    list_distinct([
        format('FROM _sf_{}_areas(''_sf_rows'')', if(_sf_m['name'] = 'roc_auc_ovo', 'paired', 'class'))
        FOR _sf_m IN _sf_of_kind(r, ['area'])
    ]),
    [
        format(
            'SELECT segment, value AS "{}" FROM _sf_top_class_calibration(''_sf_rows'', {})',
            _sf_m['text'], _sf_m['number']
        )
        FOR _sf_m IN _sf_of_kind(r, ['calibration'])
    ]
);

-- The table `_sf_values` with `ends`, for `metrics`: first the `means`, and then those of pairs.
CREATE OR REPLACE MACRO _sf_multiclass_ends_sql(r, metrics, means) AS format(
    'WITH _sf_traits AS (
              SELECT
                  segment, ''{0}''::DOUBLE AS z, {1} AS min_class_size,
                  unnest([{2}], max_depth := 2)
              FROM _sf_values
          ),
          _sf_influences AS NOT MATERIALIZED ({3}),
          _sf_selections AS NOT MATERIALIZED (FROM _sf_as_selections(''_sf_influences'')),
          _sf_moments AS ({4})
     {5}',
    r['z']::VARCHAR,
    r['min_class_size'],
    _sf_joined(list_transform(metrics, lambda _sf_m, _sf_at: format(
        'struct_pack(
             place := {0}, metric := ''{1}'', value := "{1}",
             lowest := {2}::DOUBLE, highest := {3}::DOUBLE, among := {4}::VARCHAR
         )',
        _sf_at,
        _sf_m['text'],
        _sf_text_sql(_sf_m['lowest']),
        _sf_text_sql(_sf_m['highest']),
        _sf_text_sql(_sf_m['among'])
    )), ', '),
    concat_ws(
        ' UNION ALL ',
        CASE WHEN len(means) > 0 THEN format(
            '(WITH _sf_terms AS (SELECT *, [{}] AS terms FROM _sf_rows)
              FROM _sf_row_influences(''_sf_terms'', {}))',
            _sf_joined([_sf_term_sql(_sf_m) FOR _sf_m IN means], ', '),
            r['is_frequency']
        ) END,
        CASE WHEN len(metrics) > len(means) THEN format(
            'FROM _sf_pair_influences(''_sf_counted'', ''_sf_agreed'', {})',
            _sf_texts_sql([_sf_m['text'] FOR _sf_m IN metrics])
        ) END
    ),
    _sf_moments_sql(r, '_sf_selections', ['called']),
    _sf_beside_sql(
        '_sf_values', ['FROM _sf_class_ends(''_sf_traits'', ''_sf_selections'', ''_sf_moments'')']
    )
);

CREATE OR REPLACE MACRO _sf_multiclass_sql(r) AS [
    _sf_class_query_sql(
        r,
        _sf_w['columns'],
        format(
            'WITH {0},
                  _sf_sizes AS (FROM _sf_segment_sizes(''_sf_counted'')),
                  _sf_entries AS (FROM _sf_pair_entries(''_sf_counted'')),
                  _sf_classes AS (FROM _sf_tallies(''_sf_entries'', ''_sf_sizes'', {1}, {2})),
                  _sf_agreed AS (
                      FROM _sf_class_metrics(''_sf_counted'', ''_sf_classes'', {3}, {4}, {2})
                  ),
                  _sf_values AS ({5})
             FROM ({6})',
            _sf_multiclass_tables_sql(r, _sf_w['columns']),
            r['classes'],
            r['titles'],
            r['ordering'],
            len(_sf_of_kind(r, ['grades'])) > 0,
            _sf_beside_sql('_sf_sizes', _sf_multiclass_families_sql(r)),
            if(
                r['z'] IS NULL OR len(_sf_w['uncertain']) = 0,
                'FROM _sf_values',
                _sf_multiclass_ends_sql(r, _sf_w['uncertain'], _sf_of_kind(r, ['mean']))
            )
        ),
        ['n', 'n_missing'] || if(r['cluster'] IS NULL, [], ['n_clusters']) || flatten([
            [_sf_name_sql(_sf_m['text'])] || _sf_ends_sql(r, _sf_m) FOR _sf_m IN r['metrics']
        ]),
        []
    )
    FOR _sf_w IN [{
        uncertain: _sf_of_kind(r, ['mean']) || _sf_of_kind(r, ['tallies', 'grades']),
        columns: if(len(r['forecasters']) = 0, r['models'], [
            _sf_one FOR _sf_one IN flatten([
                _sf_f['columns'] || [_sf_f['prediction']] FOR _sf_f IN r['forecasters']
            ]) IF _sf_one IS NOT NULL
        ])
    }]
][1];

CREATE OR REPLACE MACRO sf_multiclass_evaluate(
    data, label, predictions := NULL, probabilities := NULL, "by" := NULL, weight := NULL,
    classes := NULL, metrics := NULL, confidence := NULL, weight_kind := 'sampling',
    min_class_size := 10, cluster := NULL
) AS TABLE FROM query([
    _sf_multiclass_sql(_sf_r)
    FOR _sf_r IN [
        _sf_multiclass_request(
            _sf_request(data, label, _sf_read['names'], "by", weight, NULL, cluster),
            _sf_read['forecasters'], classes, metrics, confidence, weight_kind, min_class_size
        )
        FOR _sf_read IN [_sf_read_probabilities(
            CASE WHEN probabilities IS NOT NULL THEN to_json(probabilities) END::JSON,
            _sf_names(predictions, 'predictions'),
            _sf_names("by", 'by')
        )]
    ]
][1]);
COMMENT ON MACRO TABLE sf_multiclass_evaluate IS
    'A row of multiclass metrics for each segment and model, of predictions or probabilities.';
