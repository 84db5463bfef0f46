-- The frame of every table macro's query: the user's columns in, and the result's columns out.

CREATE OR REPLACE MACRO _sf_title_sql(r, role, name) AS
    _sf_text_sql(role || ' ''' || coalesce(r.shown[name], name) || '''');

CREATE OR REPLACE MACRO _sf_is_collated() AS current_setting('default_collation') <> '';

-- Where each key is in the one column `segment`. A STRUCT is slower, so one key has none.
CREATE OR REPLACE MACRO _sf_key_places_sql(r) AS if(
    len(r.keys) = 1, ['segment'], ['segment.key_' || _sf_k FOR _sf_k IN range(1, len(r.keys) + 1)]
);

CREATE OR REPLACE MACRO _sf_keys_sql(r) AS
    [_sf_held || if(_sf_is_collated(), '.value', '') FOR _sf_held IN _sf_key_places_sql(r)];

-- By way of the table's own name, which a misspelt column's error then shows.
CREATE OR REPLACE MACRO _sf_column_sql(r, name) AS
    _sf_name_sql(r.source) || '.' || _sf_name_sql(name);

CREATE OR REPLACE MACRO _sf_key_sql(r, name) AS
    format(if(_sf_is_collated(), '_sf_exact({})', '{}'), _sf_column_sql(r, name));

-- The user's table, with `columns` as `column_1`, `column_2`...
CREATE OR REPLACE MACRO _sf_source_sql(r, columns) AS format(
    'SELECT {} AS segment, {} AS label, {} AS weight, {} AS cluster, true AS is_row, {}
     FROM query_table({}) AS {} {}',
    CASE len(r.keys)
        WHEN 0 THEN 'true'
        WHEN 1 THEN _sf_key_sql(r, r.keys[1])
        ELSE 'struct_pack(' || _sf_joined(list_transform(
            r.keys, lambda _sf_key, _sf_k: format('key_{} := {}', _sf_k, _sf_key_sql(r, _sf_key))
        ), ', ') || ')'
    END,
    _sf_column_sql(r, r.label),
    coalesce(_sf_column_sql(r, r.weight), 'true'),
    coalesce(_sf_key_sql(r, r.cluster), 'true'),
    _sf_joined(list_transform(
        columns,
        lambda _sf_column, _sf_c: _sf_column_sql(r, _sf_column) || ' AS column_' || _sf_c
    ), ', '),
    _sf_text_sql(r.source),
    _sf_name_sql(r.source),
    -- Without keys, even an empty table is one segment.
    if(r.keys = [], 'UNION ALL BY NAME SELECT true AS segment, false AS is_row', '')
);

CREATE OR REPLACE MACRO _sf_weight_check_sql(r, is_frequency) AS if(
    r.weight IS NULL,
    'true',
    format(
        '_sf_check_{}(weight, {})',
        if(is_frequency, 'frequency', 'weight'), _sf_title_sql(r, 'weight', r.weight)
    )
);

-- An output column that is a BIGINT count, or a DOUBLE sum of weights.
CREATE OR REPLACE MACRO _sf_count_sql(r, name) AS
    format('{0}::{1} AS {0}', name, if(r.weight IS NULL, 'BIGINT', 'DOUBLE'));

-- In long data, a key named `model` stands in for the column of that name.
CREATE OR REPLACE MACRO _sf_outputs_sql(r, outputs) AS [
    CASE
        WHEN list_has_any(
            [lower(_sf_key) FOR _sf_key IN r.keys],
            [regexp_extract(_sf_output, '([^" ]+)"?$', 1) FOR _sf_output IN _sf_outputs]
        )
        THEN _sf_fail('a key in ' || r.keys::VARCHAR || ' clashes with an output column; rename it')
        ELSE _sf_joined(list_transform(
            _sf_keys_sql(r),
            lambda _sf_read, _sf_n:
                '_sf_result.' || _sf_read || ' AS ' || _sf_name_sql(r.keys[_sf_n])
        ) || _sf_outputs, ', ')
    END
    FOR _sf_outputs IN [list_concat(
        if(
            len(r.models) = 1 AND list_contains(r.keys, 'model'),
            [],
            ['(' || _sf_texts_sql(r.models) || ')[model] AS model']
        ),
        outputs
    )]
][1];

-- The whole query. `body` reads `_sf_source`, and gives `segment`, `model` as a position in
-- `r.models`, and what `outputs` read. `ordering` sorts the rows of one segment and model.
-- However often `body` refers to it, the user's table is read once, since it may be a stream.
CREATE OR REPLACE MACRO _sf_query_sql(r, columns, body, outputs, ordering) AS format(
    'WITH _sf_source AS ({}) SELECT {} FROM ({}) AS _sf_result ORDER BY {}',
    _sf_source_sql(r, columns),
    _sf_outputs_sql(r, outputs),
    body,
    _sf_joined([
        '_sf_result.' || _sf_term || ' ASC NULLS LAST'
        FOR _sf_term IN _sf_key_places_sql(r) || ['model'] || ordering
    ], ', ')
);
