-- Templates that make a monitoring summary, and that read one.

-- However few the models, they are stacked, so that the rows stream past once.
-- A score counts before its label arrives, so it is checked then too.
CREATE OR REPLACE MACRO _sf_summary_body_sql(r, moment, every, digits) AS _sf_fill($$
    WITH _sf_scores AS NOT MATERIALIZED (
        SELECT
            segment, label, model, _sf_real(weight) AS row_weight,
            _sf_instant({time}) AS instant,
            _sf_period(_sf_instant({time}), {every}) AS period,
            if(weight IS NULL, NULL, _sf_real(prediction)) AS score,
            typeof(prediction) = 'FLOAT' AS is_single,  -- if is_alike
            own_type = 'FLOAT' AS is_single,            -- unless is_alike
            _sf_is_rounded_up(prediction) AS is_rounded_up
        FROM ({models})
        WHERE CASE WHEN is_row AND _sf_real(weight) IS DISTINCT FROM 0 THEN
            _sf_check_time({time}, {time_title})
            AND CASE WHEN prediction IS NULL OR weight IS NULL THEN true ELSE
                _sf_check_number(prediction, {title})
                AND _sf_check_widened(prediction, own_type, {title})  -- unless is_alike
                AND _sf_check_weight(weight, {weight_title})          -- if is_weighted
                AND CASE WHEN label IS NULL THEN true
                    ELSE _sf_check_label(label, {positive}, {label_title}) END
            END
        END
    ),
    _sf_groups AS (FROM _sf_summary_groups('_sf_scores', {digits}, {positive}, {is_weighted}))
    SELECT * REPLACE (period::{period_type} AS period)
    FROM _sf_summary_sums('_sf_groups', {positive}, {label_title})
$$, struct_insert(
    r.slots,
    "time" := 'column_' || (len(r.models) + 1),
    time_title := _sf_title_sql(r, 'time', moment),
    every := _sf_text_sql(_sf_choice(every, _sf_summary_periods(), 'every')),
    models := _sf_models_sql(
        struct_update(r, slots := struct_update(r.slots, is_stacked := len(r.models) > 1)), 1, true
    ),
    title := '_sf_nth(' || _sf_titles_sql(r, 'score', r.models) || ', model)',
    digits := _sf_choice(digits::VARCHAR, _sf_summary_digits()::VARCHAR[], 'digits'),
    period_type := if(every = '1h', 'TIMESTAMP', 'DATE')
));

-- The sums as they are, for a caller that adds the settings itself.
CREATE OR REPLACE MACRO _sf_summary_sums_sql(r, moment, every, digits) AS _sf_query_sql(
    r,
    r.models || [moment],
    _sf_summary_body_sql(r, moment, every, digits),
    ['* EXCLUDE (segment, model)'],
    []
);

-- `keys` are those that are stored: in long data, a key named `model` is the model. Where `label`
-- is NULL, the request has another column in its place.
CREATE OR REPLACE MACRO _sf_summarize_sql(r, label, keys, moment, every, digits, positive) AS
_sf_fill($$
    WITH _sf_source AS (
        SELECT * REPLACE (NULL::INTEGER AS label)  -- unless has_label
        FROM ({source})
    )
    SELECT
        {keys} _sf_result.period, {model} AS model, _sf_result.model::BIGINT AS model_order,
        * EXCLUDE (segment, period, model, first_time, last_time),
        _sf_summary_version()::BIGINT AS summary_version, {key_names} AS summary_keys,
        {every} AS summary_every, {digits}::BIGINT AS summary_digits,
        {label}::VARCHAR AS summary_label, {weight}::VARCHAR AS summary_weight,
        if({has_label}, {positive}, NULL)::VARCHAR AS summary_positive
    FROM ({sums}) AS _sf_result
    ORDER BY {ordering}
$$, {
    source: _sf_source_sql(r, r.models || [moment]),
    keys: _sf_joined([
        CASE
            WHEN list_contains(_sf_summary_columns(), lower(_sf_key))
                THEN _sf_fail('the key ''' || _sf_key || ''' clashes with a column of the summary')
            ELSE _sf_value_sql(r, _sf_keys_sql(r)[list_position(r.keys, _sf_key)])
                || ' AS ' || _sf_name_sql(_sf_key) || ','
        END
        FOR _sf_key IN keys
    ], ' '),
    model: if(
        keys = r.keys,
        '(' || _sf_texts_sql(r.models) || ')[_sf_result.model]',
        _sf_value_sql(r, _sf_keys_sql(r)[list_position(r.keys, 'model')]) || '::VARCHAR'
    ),
    key_names: _sf_text_sql(to_json(list_sort(keys, 'ASC'))),
    every: _sf_text_sql(every),
    digits: _sf_text_sql(digits),
    label: _sf_text_sql(label),
    has_label: label IS NOT NULL,
    weight: _sf_text_sql(r.weight),
    positive: _sf_text_sql(regexp_replace(_sf_number_text(positive), '^(-?\d+)\.0*$', '\1')),
    sums: _sf_summary_body_sql(r, moment, every, digits),
    -- By position: the keys and the period, then `model_order`, `model` and `bin`.
    ordering: _sf_order_sql([len(keys) + _sf_k FOR _sf_k IN range(1 - len(keys), 2) || [3, 2, 4]])
});

-- A row of sums for each segment, from the table `_sf_weighed_bins`.
CREATE OR REPLACE MACRO _sf_merged_sql(r) AS _sf_fill($$
    WITH _sf_cells AS (FROM _sf_summary_cells('_sf_weighed_bins')),
         _sf_totals AS (SELECT *, {moments} FROM _sf_summary_totals('_sf_cells', '_sf_spans')),
         _sf_scored AS (FROM _sf_summary_ties('_sf_weighed_bins', '_sf_spans')),
         _sf_places AS (FROM _sf_places_by_run('_sf_scored'))
         , {items}  -- if is_ranked
    SELECT {columns} FROM ({sums})
$$, {
    moments: _sf_joined([
        _sf_fill(if(_sf_term = 'called', $$_sf_stored_moments(
            positive_v, positive_v_called, positive_v_called,
            negative_v, negative_v_called, negative_v_called
        ) AS called_moments$$, $$_sf_stored_moments(
            positive_v, positive_{v}_{x}, positive_{v}_{x}2,
            negative_v, negative_{v}_{x}, negative_{v}_{x}2
        ) AS {x}_moments$$), {x: _sf_term, v: if(r.slots.is_frequency, 'w', 'w2')})
        FOR _sf_term IN _sf_terms(r, ['threshold', 'probability'])
    ]),
    is_ranked: r.slots.is_ranked,
    items: _sf_items_sql(r, ''),
    columns: if(r.slots.is_ranked, $$
        COLUMNS(lambda name: name NOT LIKE 'reduced%'),
        _sf_if_resolved(COLUMNS('^reduced_.*'), unsure, n) AS "\0"
    $$, '*'),
    sums: _sf_beside_sql('_sf_totals', if(r.slots.is_ranked, [
        _sf_ranked_sql(r, ''),
        $$FROM _sf_auc_bounds('_sf_places', '_sf_weighed_bins', '_sf_spans')$$
    ], []))
});

-- A number for all models, or a mapping from each, as a list of `model` and `threshold`.
CREATE OR REPLACE MACRO _sf_summary_cuts_sql(threshold, by_model) AS '[' || _sf_joined([
    concat(
        'struct_pack(model := ', _sf_text_sql(_sf_cut[1]), '::VARCHAR, ',
        'threshold := ', _sf_double_sql(_sf_cut[2]), ')'
    )
    FOR _sf_cut IN if(
        by_model IS NULL,
        [[NULL, threshold::VARCHAR]],
        [[_sf_one['key'], _sf_one['value']::VARCHAR] FOR _sf_one IN map_entries(by_model)]
    )
]) || ']';

CREATE OR REPLACE MACRO _sf_series_keys_sql(r) AS
    ['segment.series.key_' || _sf_k FOR _sf_k IN range(1, len(r.keys) + 1)];

-- Of a table that is no summary, the error names the first column. Without a window, all rows have
-- one `period`.
CREATE OR REPLACE MACRO _sf_monitor_evaluate_sql(r, span, threshold) AS _sf_fill($$
    WITH _sf_summary AS (
        SELECT
            {name}.summary_version,
            {name}.model::VARCHAR COLLATE C AS model,
            struct_pack({series}) AS series,
            COLUMNS(lambda name:
                list_contains({stored}, lower(name))
                AND lower(name) NOT IN ('summary_version', 'model')
            )
        FROM query_table({table}) AS {name}
    ),
    _sf_settings AS (FROM _sf_summary_settings('_sf_summary', {keys})),
    _sf_spans AS (FROM _sf_windows('_sf_settings', {span}::VARCHAR)),
    _sf_cut_bins AS (
        SELECT own.* REPLACE ({period} AS period), period AS own_period, threshold, digits
        FROM _sf_with_common_score('_sf_summary') AS own
        JOIN _sf_summary_thresholds('_sf_summary', {cuts}, {may_miss_the_scores}) AS cut
            ON cut.model IS NOT DISTINCT FROM own.model
        WHERE true
            AND _sf_check_summed_scores(n_not_probability, own.model, bin)  -- if has_probabilities
            AND _sf_check_summed_weights(n_fractional_weight, summary_weight)  -- if is_frequency
    ),
    _sf_merged_bins AS (FROM _sf_at_fewest_digits('_sf_cut_bins')),
    _sf_weighed_bins AS (FROM _sf_summary_variances('_sf_merged_bins', {is_frequency})),
    _sf_orders AS (SELECT model AS name, min(model_order) AS nth FROM _sf_summary GROUP BY 1)
    SELECT {outputs}
    FROM ({sums}) AS _sf_result
    JOIN _sf_orders ON name IS NOT DISTINCT FROM segment.series.model, _sf_settings, _sf_spans
    ORDER BY {ordering}
$$, {
    name: _sf_name_sql(r.source),
    'table': _sf_text_sql(r.source),
    series: _sf_joined(
        _sf_key_fields_sql(r)
        || ['model := ' || _sf_column_sql(r, 'model') || '::VARCHAR COLLATE C']
    ),
    stored: _sf_texts_sql(_sf_summary_columns()),
    keys: _sf_texts_sql(r.keys),
    span: _sf_text_sql(span),
    period: if(span IS NULL, 'NULL::TIMESTAMP', '_sf_instant(period)'),
    cuts: if(
        r.slots.is_cut,
        _sf_summary_cuts_sql(threshold, _sf_mapping(threshold)),
        '[struct_pack(model := NULL::VARCHAR, threshold := 0::DOUBLE)]'
    ),
    may_miss_the_scores: r.slots.may_miss_the_scores,
    has_probabilities: r.slots.has_probabilities,
    is_frequency: r.slots.is_frequency,
    outputs: _sf_outputs_sql(r, _sf_series_keys_sql(r), list_concat(
        if(span IS NULL, [], [
            'cast_to_type(origin + segment.place * step, first) AS period', 'n_periods'
        ]),
        ['segment.series.model AS model', 'n', 'n_positive', 'n_missing'],
        flatten([
            _sf_metric_outputs_sql(r, _sf_m)
                || if(_sf_m['text'] = 'roc_auc', ['roc_auc_max_error'], [])
            FOR _sf_m IN r.metrics
        ])
    )),
    sums: _sf_with_ends_sql(r, _sf_merged_sql(r)),
    ordering: _sf_order_sql(
        ['_sf_result.' || _sf_key FOR _sf_key IN _sf_series_keys_sql(r)]
        || ['_sf_result.segment.place', '_sf_orders.nth', '_sf_orders.name']
    )
});

CREATE OR REPLACE MACRO _sf_refuse_of_summary(what) AS
    _sf_fail('a summary keeps too little for ' || what || '; use sf_evaluate on the rows');

CREATE OR REPLACE MACRO _sf_check_summary_request(r, span, threshold, cluster) AS CASE
    WHEN cluster IS NOT NULL THEN _sf_refuse_of_summary('cluster :=')
    WHEN list_count([_sf_m['family'] FOR _sf_m IN r.metrics]) > 0
        THEN _sf_refuse_of_summary('calibration_error')
    WHEN threshold IS NULL AND r.slots.is_cut
        THEN _sf_fail('a summary holds scores, so threshold must be a number, such as 0.5')
    WHEN json_type(to_json(threshold)) = 'VARCHAR' OR list_contains(
        [json_type(_sf_given) FOR _sf_given IN map_values(_sf_mapping(threshold))], 'VARCHAR'
    ) THEN _sf_refuse_of_summary('a threshold column')
    WHEN NOT regexp_full_match(span::VARCHAR, '[1-9]\d{0,5}(h|d|w|mo|q|y)')
        THEN _sf_fail(concat(
            'window is ', _sf_text_sql(span),
            ', but must be like ''6h'', ''7d'', ''4w'', ''3mo'', ''2q'' or ''1y'''
        ))
    ELSE true
END;
