-- The arguments of sf_multiclass_evaluate: its metrics, and the forms of `probabilities`.

-- A metric's definition, with its `text` as given and the `number` after its `@`. Below, `m`.
CREATE OR REPLACE MACRO _sf_multiclass_metric(text, defined, names) AS CASE
    WHEN defined IS NULL THEN _sf_fail(concat(
        'no multiclass metric named ', _sf_text_sql(text), '; a metric must be one of ',
        _sf_joined(names, ', ')
    ))
    WHEN defined['usage'] IS NULL AND contains(text, '@') THEN _sf_fail(format(
        '''{}'' takes no argument, but is given as ''{}''', defined['name'], text
    ))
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
    WHEN 'ARRAY'
        THEN {keys: _sf_names(given ->> '$[*]', 'probabilities'), columns: given ->> '$[*]'}
    ELSE {keys: [given ->> '$'], columns: [given ->> '$']}
END;

-- The models' `names` and their `forecasters`, from `sets` of keyed columns. A lone set may be one
-- model's classes, or several models' lists. Text cannot see their types, so it reads them as both.
CREATE OR REPLACE MACRO _sf_forecasting(sets, set_names, predictions, may_doubt) AS CASE
    WHEN len(sets) = 0 THEN {names: predictions, forecasters: []}
    WHEN set_names IS NULL AND len(predictions) = 0 AND len(sets[1]['keys']) > 1 AND may_doubt
    THEN {
        names: ['probabilities'] || sets[1]['keys'],
        forecasters: [
            _sf_forecaster([1], sets[1]['columns'], sets[1]['keys'], NULL, true),
            _sf_forecaster(range(2, len(sets[1]['keys']) + 2), sets[1]['columns'], NULL, NULL, true)
        ]
    }
    WHEN set_names IS NULL AND len(predictions) = len(sets[1]['keys']) THEN {
        names: predictions,
        forecasters: list_transform(sets[1]['columns'], lambda _sf_lists, _sf_at: _sf_forecaster(
            [_sf_at], [_sf_lists], NULL, predictions[_sf_at]
        ))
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
    request, forecasters, classes, metrics, confidence, weight_kind, min_class_size,
    ordering := NULL
) AS [
    struct_insert(
        _sf_e['request'],
        forecasters := _sf_e['forecasters'],
        metrics := [
            CASE
                WHEN len(_sf_e['forecasters']) > 0 OR _sf_m['kind'] IN ('tallies', 'grades')
                    THEN _sf_m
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

-- The strictest of the metrics' rules.
CREATE OR REPLACE MACRO _sf_rule(r) AS [
    _sf_strict FOR _sf_strict IN ['distribution', 'probabilities', 'scores']
    IF list_contains([_sf_k['rule'] FOR _sf_k IN r['metrics']], _sf_strict)
][1];
