-- The table macros take names as text, so each builds a short query and runs it with `query()`.
-- That text only renames columns and chains the plain SQL of the later files. Macros that return
-- text end in `_sql`. A user's name or value enters it only through the first three here.
-- Within an argument of `query()`, a lambda's parameter must be read as `a['b']`, not `a.b`.

CREATE OR REPLACE MACRO _sf_name_sql(name) AS '"' || replace(name, '"', '""') || '"';

CREATE OR REPLACE MACRO _sf_text_sql(value) AS
    coalesce('''' || replace(value::VARCHAR, '''', '''''') || '''', 'NULL');

CREATE OR REPLACE MACRO _sf_number_sql(value, argument) AS CASE
    WHEN value IS NULL THEN 'NULL'
    WHEN _sf_is_number(value) AND NOT _sf_is_nan(value)
        THEN _sf_text_sql(value) || '::' || typeof(value)
    ELSE _sf_fail(argument || ' is ' || _sf_text_sql(value) || ', but must be a number')
END;

-- `array_to_string` is a subquery, which an argument of `query()` cannot hold.
CREATE OR REPLACE MACRO _sf_joined(texts, separator) AS
    coalesce(list_aggregate(texts, 'string_agg', separator), '');

CREATE OR REPLACE MACRO _sf_texts_sql(texts) AS
    '[' || _sf_joined([_sf_text_sql(_sf_text) FOR _sf_text IN texts], ', ') || ']::VARCHAR[]';

CREATE OR REPLACE MACRO _sf_title_sql(role, name) AS _sf_text_sql(role || ' ''' || name || '''');

-- One name or a list of them, as a list.
CREATE OR REPLACE MACRO _sf_names(names, argument) AS invoke(
    lambda _sf_listed: CASE
        WHEN list_unique(_sf_listed) = len(_sf_listed) THEN _sf_listed
        ELSE _sf_fail(argument || ' names something twice, or holds NULL: ' || _sf_listed::VARCHAR)
    END,
    CASE
        WHEN names IS NULL THEN []
        WHEN typeof(names) LIKE '%]' THEN TRY_CAST(names AS VARCHAR[])
        ELSE [names::VARCHAR]
    END
);

-- A STRUCT or a MAP as a MAP of JSON values. Anything else is NULL.
CREATE OR REPLACE MACRO _sf_mapping(value) AS
    if(json_type(to_json(value)) = 'OBJECT', to_json(value), NULL)::MAP(VARCHAR, JSON);

CREATE OR REPLACE MACRO _sf_json_number_sql(value, argument) AS CASE
    WHEN isfinite(TRY_CAST(value AS DOUBLE)) THEN _sf_text_sql(value::DOUBLE) || '::DOUBLE'
    ELSE _sf_fail(concat(argument, ' holds ', value, ', but must hold numbers'))
END;

-- `list_distinct` does not keep the order.
CREATE OR REPLACE MACRO _sf_distinct(items) AS list_filter(
    items, lambda _sf_one, _sf_nth: list_position(items, _sf_one) = _sf_nth
);

CREATE OR REPLACE MACRO _sf_choice(value, choices, argument) AS CASE
    WHEN list_contains(choices, value) THEN value
    ELSE _sf_fail(concat(
        argument, ' is ', _sf_text_sql(value), ', but must be one of ', _sf_joined(choices, ', ')
    ))
END;

CREATE OR REPLACE MACRO _sf_count(value, lowest, argument) AS CASE
    WHEN value >= lowest AND value % 1 = 0 THEN value::BIGINT
    ELSE _sf_fail(concat(argument, ' is ', value, ', but must be a whole number >= ', lowest))
END;

-- The arguments that all table macros share. Below, `r` is this.
CREATE OR REPLACE MACRO _sf_request(source, label, models, keys, weight, positive) AS {
    source: source::VARCHAR,
    label: coalesce(label::VARCHAR, _sf_fail('the label must be a column''s name')),
    models: coalesce(nullif(models, []), _sf_fail('name at least one column of predictions')),
    keys: _sf_names(keys, 'by'),
    weight: weight::VARCHAR,
    positive: _sf_text_sql(positive)
};

-- How to read each key from the one column `segment`. A STRUCT is slower, so one key has none.
CREATE OR REPLACE MACRO _sf_keys_sql(r) AS if(
    len(r.keys) = 1, ['segment'], ['segment.key_' || _sf_k FOR _sf_k IN range(1, len(r.keys) + 1)]
);

-- The user's table as `segment, label, weight, is_row`, and `columns` as `column_1`, `column_2`...
CREATE OR REPLACE MACRO _sf_source_sql(r, columns) AS format(
    'SELECT {} AS segment, _sf_table.{} AS label, {} AS weight, true AS is_row, {}
     FROM query_table({}) AS _sf_table {}',
    CASE len(r.keys)
        WHEN 0 THEN '0'
        WHEN 1 THEN '_sf_table.' || _sf_name_sql(r.keys[1])
        ELSE '{' || _sf_joined(list_transform(
            r.keys,
            lambda _sf_key, _sf_k: format('key_{}: _sf_table.{}', _sf_k, _sf_name_sql(_sf_key))
        ), ', ') || '}'
    END,
    _sf_name_sql(r.label),
    coalesce('_sf_table.' || _sf_name_sql(r.weight), '1'),
    _sf_joined(list_transform(
        columns,
        lambda _sf_column, _sf_c:
            format('_sf_table.{} AS column_{}', _sf_name_sql(_sf_column), _sf_c)
    ), ', '),
    _sf_text_sql(r.source),
    -- Without keys, even an empty table is one segment.
    if(r.keys = [], 'UNION ALL BY NAME SELECT 0 AS segment, false AS is_row', '')
);

-- An output column that is a BIGINT count, or a DOUBLE sum of weights.
CREATE OR REPLACE MACRO _sf_count_sql(r, name) AS
    format('{0}::{1} AS {0}', name, if(r.weight IS NULL, 'BIGINT', 'DOUBLE'));

-- In long data, a key named `model` stands in for the column of that name.
CREATE OR REPLACE MACRO _sf_outputs_sql(r, outputs) AS invoke(
    lambda _sf_outputs: CASE
        WHEN list_has_any(
            [lower(_sf_key) FOR _sf_key IN r.keys],
            [regexp_extract(_sf_output, '\w+$') FOR _sf_output IN _sf_outputs]
        )
        THEN _sf_fail('a key in ' || r.keys::VARCHAR || ' clashes with an output column; rename it')
        ELSE _sf_joined(list_transform(
            _sf_keys_sql(r),
            lambda _sf_read, _sf_n: _sf_read || ' AS ' || _sf_name_sql(r.keys[_sf_n])
        ) || _sf_outputs, ', ')
    END,
    if(
        len(r.models) = 1 AND list_contains(r.keys, 'model'),
        outputs,
        ['(' || _sf_texts_sql(r.models) || ')[model] AS model'] || outputs
    )
);

-- The whole query. `body` reads `_sf_source`, and gives `segment`, `model` as a position in
-- `r.models`, and what `outputs` read. `ordering` sorts the rows of one segment and model.
CREATE OR REPLACE MACRO _sf_query_sql(r, columns, body, outputs, ordering) AS format(
    'WITH _sf_source AS ({}) SELECT {} FROM ({}) AS _sf_result ORDER BY {}',
    _sf_source_sql(r, columns),
    _sf_outputs_sql(r, outputs),
    body,
    _sf_joined([
        '_sf_result.' || _sf_term || ' ASC NULLS LAST'
        FOR _sf_term IN _sf_keys_sql(r) || ['model'] || ordering
    ], ', ')
);
