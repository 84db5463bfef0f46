-- Reading the arguments of the table macros.

-- One name or a list of them, as a list.
CREATE OR REPLACE MACRO _sf_names(names, argument) AS [
    CASE
        WHEN list_unique(_sf_listed) = len(_sf_listed) THEN _sf_listed
        ELSE _sf_fail(argument || ' names something twice, or holds NULL: ' || _sf_listed::VARCHAR)
    END
    FOR _sf_listed IN [CASE
        WHEN names IS NULL THEN []
        WHEN typeof(names) LIKE '%]' THEN TRY_CAST(names AS VARCHAR[])
        ELSE [names::VARCHAR]
    END]
][1];

-- A STRUCT or a MAP as a MAP of JSON values. Anything else is NULL.
CREATE OR REPLACE MACRO _sf_mapping(value) AS
    if(json_type(to_json(value)) = 'OBJECT', to_json(value), NULL)::MAP(VARCHAR, JSON);

CREATE OR REPLACE MACRO _sf_numbers(value, argument, example) AS CASE
    WHEN value IS NULL THEN MAP {}
    ELSE coalesce(
        _sf_mapping(value),
        _sf_fail(concat(argument, ' must map names to numbers, as ', example, ' does'))
    )
END;

-- `list_distinct` does not keep the order.
CREATE OR REPLACE MACRO _sf_distinct(items) AS [
    list_filter(_sf_all, lambda _sf_one, _sf_nth: list_position(_sf_all, _sf_one) = _sf_nth)
    FOR _sf_all IN [items]
][1];

CREATE OR REPLACE MACRO _sf_choice(value, choices, argument) AS CASE
    WHEN list_contains(choices, value) THEN value
    ELSE _sf_fail(concat(
        argument, ' is ', _sf_text_sql(value), ', but must be one of ', _sf_joined(choices)
    ))
END;

CREATE OR REPLACE MACRO _sf_count(value, lowest, argument) AS CASE
    WHEN value > 1e15 THEN _sf_fail(concat(argument, ' is ', value, ', but must be at most 1e15'))
    WHEN value >= lowest AND value % 1 = 0 THEN value::BIGINT
    ELSE _sf_fail(concat(argument, ' is ', value, ', but must be a whole number >= ', lowest))
END;

CREATE OR REPLACE MACRO _sf_confidence(value) AS CASE
    WHEN value IS NULL OR (value > 0 AND value < 1) THEN value::DOUBLE
    ELSE _sf_fail(concat('confidence is ', value, ', but must be between 0 and 1, such as 0.95'))
END;

-- The values of a metric's parameters, given what is `written` after its `@`. Of two parameters,
-- a percentage sets the second, and a plain number the first.
CREATE OR REPLACE MACRO _sf_parameters_sql(text, defined, written) AS CASE
    WHEN defined.parameters IS NULL THEN CASE
        WHEN written IS NULL THEN ''
        ELSE _sf_fail(_sf_says_no_argument('''' || defined.name || '''', '''' || text || ''''))
    END
    WHEN regexp_full_match(
        written, _sf_number_pattern() || repeat('%?', len(defined.parameters) - 1)
    )
    THEN _sf_joined([
        CASE
            WHEN _sf_p[2] IS NULL OR _sf_check_argument(
                _sf_p[2], _sf_p[1]['name'],
                _sf_p[1]['lowest'], _sf_p[1]['highest'], _sf_p[1]['is_whole'], _sf_p[1]['must_be']
            ) THEN _sf_double_sql(_sf_p[2])
        END
        FOR _sf_p IN list_zip(defined.parameters, if(
            suffix(written, '%'), [NULL, rtrim(written, '%')::DOUBLE / 100], [written::DOUBLE]
        ))
    ])
    ELSE _sf_fail(_sf_says_needs_argument('''' || text || '''', defined.usage))
END;

CREATE OR REPLACE MACRO _sf_refuse_metric(text, names, kind) AS _sf_fail(concat(
    'no ', kind, ' named ''', text, '''; ', coalesce(
        'did you mean ''' || list_filter(
            [(_sf_synonyms()::MAP(VARCHAR, VARCHAR))[lower(split_part(text, '@', 1))]],
            lambda _sf_ours: list_contains(names, split_part(_sf_ours, '@', 1))
        )[1] || '''?',
        'a metric must be one of ' || _sf_joined(names)
    )
));

-- The definition of each `name` or `name@argument`, with its `text` as given, and with its `place`
-- and its arguments filled in. Below, `m` is one of these.
CREATE OR REPLACE MACRO _sf_metrics_named(texts, definitions, kind) AS list_transform(
    [
        {
            text: _sf_text,
            written: nullif(regexp_extract(_sf_text, '@.*'), '')[2:],
            json: coalesce(
                (definitions::MAP(VARCHAR, JSON))[split_part(_sf_text, '@', 1)],
                _sf_refuse_metric(_sf_text, json_keys(definitions), kind)
            )
        }
        FOR _sf_text IN coalesce(nullif(texts, []), _sf_fail('metrics is empty; name at least one'))
    ],
    lambda _sf_m, _sf_place: struct_insert(
        _sf_definition(replace(replace(
            _sf_m['json'], '{place}', _sf_place::VARCHAR
        ), '{arguments}', [
            _sf_parameters_sql(_sf_m['text'], _sf_d, coalesce(_sf_m['written'], _sf_d['preset']))
            FOR _sf_d IN [_sf_definition(_sf_m['json'])]
        ][1])),
        text := _sf_m['text'],
        place := _sf_place
    )
);

CREATE OR REPLACE MACRO _sf_binary_metrics(texts) AS
    _sf_metrics_named(_sf_names(texts, 'metrics'), _sf_definitions(), 'metric');

CREATE OR REPLACE MACRO _sf_metrics_or_default(texts, is_hard) AS _sf_metrics_named(
    if(texts IS NULL, _sf_default_metrics(is_hard), _sf_names(texts, 'metrics')),
    _sf_definitions(),
    'metric'
);

CREATE OR REPLACE MACRO _sf_of_kind(metrics, kinds) AS
    list_filter(metrics, lambda _sf_kept: list_contains(kinds, _sf_kept['kind']));

CREATE OR REPLACE MACRO _sf_metric_of(metrics, text) AS
    list_filter(metrics, lambda _sf_kept: _sf_kept['text'] = text)[1];

CREATE OR REPLACE MACRO _sf_needs(metrics, kinds) AS len(_sf_of_kind(metrics, kinds)) > 0;

-- Each scored column's threshold: the text of a `number`, or the name of a `column`.
CREATE OR REPLACE MACRO _sf_thresholds(threshold, by_model, scored) AS CASE
    WHEN by_model IS NULL THEN [
        if(
            typeof(threshold) = 'VARCHAR' AND threshold IS NOT NULL,
            {number: NULL, name: threshold::VARCHAR},
            {number: _sf_number_sql(threshold, 'threshold'), name: NULL}
        )
        FOR _sf_any IN scored
    ]
    WHEN list_has_all(scored, map_keys(by_model)) THEN [
        CASE coalesce(json_type(_sf_cut['value']), 'NULL')
            WHEN 'NULL' THEN _sf_fail(_sf_says_threshold_lacks('''' || _sf_cut['model'] || ''''))
            WHEN 'VARCHAR' THEN {number: NULL, name: _sf_cut['value'] ->> '$'}
            WHEN 'DOUBLE' THEN {
                number: _sf_number_sql(_sf_cut['value']::DOUBLE, 'threshold'), name: NULL
            }
            ELSE {number: _sf_cut['value']::HUGEINT::VARCHAR, name: NULL}
        END
        FOR _sf_cut IN [{model: _sf_model, value: by_model[_sf_model]} FOR _sf_model IN scored]
    ]
    ELSE _sf_fail(_sf_says_threshold_stray(_sf_text_sql(
        list_filter(map_keys(by_model), lambda _sf_stray: NOT list_contains(scored, _sf_stray))[1]
    )))
END;

CREATE OR REPLACE MACRO _sf_is_collated() AS current_setting('default_collation') <> '';

-- The arguments that all table macros share. Below, `r` is this. `is_alike` says that the models
-- are of one type. Its `slots` are for any template, and so hold only what is quoted.
CREATE OR REPLACE MACRO _sf_request(
    source, label, models, keys, weight, positive, cluster := NULL, shown := NULL, is_alike := false
) AS [
    struct_insert(_sf_q, slots := {
        positive: _sf_text_sql(positive),
        label_title: _sf_title_sql(_sf_q, 'label', _sf_q['label']),
        weight_title: _sf_title_sql(_sf_q, 'weight', _sf_q['weight']),
        cluster_title: _sf_title_sql(_sf_q, 'cluster', _sf_q['cluster']),
        has_positive: positive IS NOT NULL,
        has_keys: len(_sf_q['keys']) > 0,
        is_weighted: weight IS NOT NULL,
        is_clustered: cluster IS NOT NULL,
        is_collated: _sf_is_collated(),
        is_alike: is_alike OR len(_sf_q['models']) = 1,
        -- A few models get a plan each, in their own types. More are stacked, and share one.
        is_stacked: len(_sf_q['models']) > if(is_alike, 1, 10)
    })
    FOR _sf_q IN [{
        source: source::VARCHAR,
        label: coalesce(label::VARCHAR, _sf_fail('the label must be a column''s name')),
        models: coalesce(nullif(models, []), _sf_fail('name at least one column of predictions')),
        keys: _sf_names(keys, 'by'),
        weight: weight::VARCHAR,
        cluster: cluster::VARCHAR,
        shown: shown::MAP(VARCHAR, VARCHAR)
    }]
][1];

CREATE OR REPLACE MACRO _sf_is_frequency(weight_kind) AS
    _sf_choice(weight_kind, ['sampling', 'frequency'], 'weight_kind') = 'frequency';

-- The macros' default has these many zeros, so that its type tells it from a 0.5 that was chosen.
CREATE OR REPLACE MACRO _sf_default_threshold() AS 0.5000000;

CREATE OR REPLACE MACRO _sf_is_default(threshold) AS
    typeof(threshold) = typeof(_sf_default_threshold()) AND threshold::VARCHAR LIKE '0.5000000';

-- What the ranking metrics add to a sweep: `columns` of its items, the `lookups` of other places
-- that those read, and their `sums`.
CREATE OR REPLACE MACRO _sf_sweep_of(metrics, uncertain) AS [
    {
        columns: _sf_joined(flatten([_sf_part['columns'] FOR _sf_part IN _sf_parts])),
        lookups: _sf_joined(flatten([_sf_part['lookups'] FOR _sf_part IN _sf_parts])),
        sums: flatten([_sf_part['sums'] FOR _sf_part IN _sf_parts])
    }
    FOR _sf_parts IN [
        [_sf_m['sweep'] FOR _sf_m IN metrics] || [_sf_m['interval_sweep'] FOR _sf_m IN uncertain]
    ]
][1];

-- A request of these binary metrics. `thresholds` are the models' and then any baseline's. The
-- scores must meet the `rule`, and the metrics' own.
CREATE OR REPLACE MACRO _sf_evaluation(
    request, metrics, threshold := 0, confidence := NULL, weight_kind := 'sampling',
    min_class_size := 0, baseline := NULL, rule := NULL, is_default := false
) AS [
    struct_update(
        _sf_e['request'],
        metrics := _sf_e['metrics'],
        uncertain := _sf_e['uncertain'],
        sweep := _sf_sweep_of(_sf_e['metrics'], _sf_e['uncertain']),
        baseline := baseline::VARCHAR,
        sides := if(baseline IS NULL, [''], ['', 'baseline_']),
        thresholds := _sf_thresholds(threshold, _sf_e['by_model'], _sf_e['scored']),
        slots := struct_insert(
            _sf_e['request']['slots'],
            confidence := _sf_double_sql(_sf_confidence(confidence)),
            min_class_size := _sf_count(min_class_size, 0, 'min_class_size'),
            is_frequency := _sf_is_frequency(weight_kind),
            is_paired := baseline IS NOT NULL,
            -- Pairs and clusters cut across a sweep's items, so their moments are the rows'.
            is_by_row := _sf_e['is_by_row'],
            -- If each row's terms then follow from its own place, no row need be held or joined.
            is_streamed := _sf_e['is_by_row'] AND _sf_e['request']['weight'] IS NULL
                AND list_count([_sf_m['interval_sweep']['lookups'] FOR _sf_m IN _sf_e['uncertain']])
                    = 0,
            is_segmented :=
                _sf_e['request']['slots']['has_keys'] OR _sf_e['request']['slots']['is_stacked'],
            has_confidence := confidence IS NOT NULL,
            has_intervals := len(_sf_e['uncertain']) > 0,
            is_cut := list_contains(_sf_e['rules'], 'calls'),
            is_hard := list_contains(_sf_e['rules'], 'calls') AND threshold IS NULL,
            is_ranked := list_contains([_sf_m['kind'] FOR _sf_m IN _sf_e['metrics']], 'ranking'),
            has_scores := list_contains(_sf_e['rules'], 'scores') OR threshold IS NOT NULL,
            has_probabilities := list_contains(_sf_e['rules'], 'probabilities'),
            -- Nobody chose the threshold, and no rule holds the scores to [0, 1].
            may_miss_the_scores := (is_default OR _sf_is_default(threshold))
                AND list_contains([_sf_m['reads_threshold'] FOR _sf_m IN _sf_e['metrics']], true)
                AND NOT list_contains(_sf_e['rules'], 'probabilities')
        )
    )
    FOR _sf_e IN [
        struct_insert(
            _sf_given,
            uncertain := list_filter(
                _sf_given['metrics'], lambda _sf_m: confidence IS NOT NULL AND _sf_m['has_interval']
            ),
            rules := list_append([_sf_m['rule'] FOR _sf_m IN _sf_given['metrics']], rule::VARCHAR),
            scored := _sf_given['request']['models']
                || if(baseline IS NULL, [], [baseline::VARCHAR]),
            is_by_row := baseline IS NOT NULL OR _sf_given['request']['cluster'] IS NOT NULL,
            by_model := _sf_mapping(threshold)
        )
        FOR _sf_given IN [{request: request, metrics: metrics}]
    ]
][1];

-- A request of no metric, but only of rows whose scores meet the rule.
CREATE OR REPLACE MACRO _sf_counting(request, rule) AS _sf_evaluation(
    request, [struct_insert(_sf_definition('{}'), text := '', place := 0)][:0], rule := rule
);

CREATE OR REPLACE MACRO _sf_curve_request(source, label, scores, keys, weight, positive) AS
    _sf_counting(
        _sf_request(source, label, _sf_names(scores, 'scores'), keys, weight, positive), 'scores'
    );

CREATE OR REPLACE MACRO _sf_tested(r) AS [
    CASE
        WHEN NOT r.slots.has_confidence
            THEN _sf_fail('confidence is NULL, but must be between 0 and 1, such as 0.95')
        WHEN _sf_m['has_interval'] THEN _sf_m
        ELSE _sf_fail(_sf_text_sql(_sf_m['text']) || ' has no test; choose one with an interval')
    END
    FOR _sf_m IN r.metrics
];

-- `margin` is one number, or maps some of the metrics to numbers. The rest have 0.
CREATE OR REPLACE MACRO _sf_margins_sql(r, margin) AS [
    CASE
        WHEN NOT list_has_all(
            [_sf_m['text'] FOR _sf_m IN r.metrics], map_keys(_sf_mapping(margin))
        ) THEN _sf_fail('margin names a metric that is not among metrics: ' || to_json(margin))
        WHEN TRY_CAST(_sf_margin AS DOUBLE) < 0
            THEN _sf_fail('margin is ' || _sf_margin || ', but must be >= 0')
        ELSE _sf_json_number_sql(_sf_margin, 'margin')
    END
    FOR _sf_margin IN [
        if(
            _sf_mapping(margin) IS NULL,
            to_json(margin),
            coalesce(_sf_mapping(margin)[_sf_m['text']], '0')
        )
        FOR _sf_m IN r.metrics
    ]
];

CREATE OR REPLACE MACRO _sf_bound(entry, argument) AS {
    text: entry['key'],
    is_least: argument = 'at_least',
    bound: _sf_json_number_sql(entry['value'], argument)
};

-- What `sf_best_threshold` looks for. `rates` are the metrics that it reports, and `bounds` has
-- a `metric`, a `bound` and whether that `is_least`.
CREATE OR REPLACE MACRO _sf_goal(maximize, at_least, at_most, costs) AS [
    [
        {
            rates: _sf_rates,
            maximize: [
                CASE
                    WHEN costs IS NOT NULL THEN NULL
                    WHEN _sf_m['direction'] >= 0 THEN _sf_m
                    ELSE _sf_fail(_sf_says_lower_is_better(_sf_text_sql(maximize)))
                END
                FOR _sf_m IN [_sf_metric_of(_sf_rates, maximize)]
            ][1],
            bounds: [
                struct_insert(_sf_b, metric := _sf_metric_of(_sf_rates, _sf_b['text']))
                FOR _sf_b IN _sf_g['bounds']
            ],
            prices: CASE
                WHEN costs IS NULL THEN NULL
                WHEN maximize <> 'f1'
                    THEN _sf_fail('costs takes the place of maximize; give one of them')
                WHEN cardinality(_sf_g['costs']) > 0
                    AND list_has_all(['tp', 'fp', 'fn', 'tn'], map_keys(_sf_g['costs']))
                    THEN '[' || _sf_joined([
                        _sf_json_number_sql(coalesce(_sf_g['costs'][_sf_cell], '0'), 'costs')
                        FOR _sf_cell IN ['tp', 'fp', 'fn', 'tn']
                    ]) || ']'
                ELSE _sf_fail('a cell in costs must be one of tp, fp, fn, tn: ' || to_json(costs))
            END
        }
        FOR _sf_rates IN [[
            CASE WHEN _sf_m['kind'] = 'threshold' THEN _sf_m ELSE _sf_fail(concat(
                _sf_text_sql(_sf_m['text']), ' is in maximize, at_least or at_most, ',
                'but must be one of the threshold metrics, such as f1'
            )) END
            FOR _sf_m IN _sf_metrics_named(_sf_distinct(list_concat(
                ['precision', 'recall'],
                if(costs IS NULL, [coalesce(maximize::VARCHAR, 'NULL')], []),
                [_sf_b['text'] FOR _sf_b IN _sf_g['bounds']]
            )), _sf_definitions(), 'metric')
        ]]
    ][1]
    FOR _sf_g IN [{
        costs: _sf_numbers(costs, 'costs', '{fp: 1, fn: 10}'),
        bounds: [
            _sf_bound(_sf_b, 'at_least')
            FOR _sf_b IN map_entries(_sf_numbers(at_least, 'at_least', '{precision: 0.9}'))
        ] || [
            _sf_bound(_sf_b, 'at_most')
            FOR _sf_b IN map_entries(_sf_numbers(at_most, 'at_most', '{fpr: 0.05}'))
        ]
    }]
][1];
