-- From the user's rows to checked rows that say what they add to each class.

-- What one model says about one row. `is_positive` is NULL in a row that is skipped.
CREATE OR REPLACE MACRO _sf_reading(is_used, checks, label, prediction, threshold, positive) AS {
    is_positive: CASE
        WHEN NOT is_used THEN NULL
        WHEN checks THEN _sf_is_positive(label, positive)
    END,
    is_called: _sf_is_called(prediction, threshold, positive),
    probability: if(is_used, _sf_real(prediction), NULL),
    other_label: if(positive IS NOT NULL AND is_used, _sf_other_class(label, positive), NULL),
    other_prediction: if(
        positive IS NOT NULL AND threshold IS NULL AND is_used,
        _sf_other_class(prediction, positive),
        NULL
    )
};

-- `positive` and `negative` are a row's weight in each class, and `*_v` its part in a variance.
-- A block of tied rows has these same columns, so the later steps take either.
CREATE OR REPLACE MACRO _sf_rows(readings, is_frequency) AS TABLE
SELECT
    *,
    if(is_positive, 1, 0) AS n_positive,
    if(NOT is_positive, 1, 0) AS n_negative,
    if(is_positive IS NULL AND is_row, 1, 0) AS n_missing,
    if(is_positive, _sf_real(weight), 0) AS positive,
    if(NOT is_positive, _sf_real(weight), 0) AS negative,
    if(is_frequency, positive, positive * positive) AS positive_v,
    if(is_frequency, negative, negative * negative) AS negative_v,
    least(other_label, other_prediction) AS other_lowest,
    greatest(other_label, other_prediction) AS other_highest
FROM query_table(readings)
WHERE _sf_real(weight) IS DISTINCT FROM 0;

-- What is computed from the models, which decides the rules for their columns.
-- Below, `use` is this.
CREATE OR REPLACE MACRO _sf_use(
    threshold := '0', as_label := false, as_score := true, as_probability := false,
    is_frequency := false
) AS {
    threshold: threshold,
    as_label: as_label,
    as_score: as_score,
    as_probability: as_probability,
    is_frequency: is_frequency
};

CREATE OR REPLACE MACRO _sf_weight_check_sql(r, is_frequency) AS coalesce(
    if(is_frequency, '_sf_check_frequency', '_sf_check_weight')
        || '(weight, ' || if(r.weight IS NULL, NULL, _sf_title_sql('weight', r.weight)) || ')',
    'true'
);

-- The `_sf_reading` of `column_<position>`, which the user calls `name`.
CREATE OR REPLACE MACRO _sf_reading_sql(r, use, position, name, also_needed := 'true') AS format(
    concat(
        '_sf_reading(_sf_is_used(label, column_{0}, weight) AND {1}, ',
        '_sf_check_label(label, {2}, {3}) AND {4}',
        if(use.as_label, ' AND _sf_check_hard_prediction(label, column_{0}, {2}, {5})', ''),
        if(use.as_score, ' AND _sf_check_number(column_{0}, {5})', ''),
        if(use.as_probability, ' AND _sf_check_probability(column_{0}, {5})', ''),
        ', label, column_{0}, {6}, {2})'
    ),
    position,
    also_needed,
    r.positive,
    _sf_title_sql('label', r.label),
    _sf_weight_check_sql(r, use.is_frequency),
    _sf_title_sql(if(use.as_label, 'prediction', 'score'), name),
    use.threshold
);

-- `step` for each model in turn. It reads `_sf_scored` or `_sf_readings`, whose `score` keeps
-- its own type, and is NULL in a skipped row.
CREATE OR REPLACE MACRO _sf_each_model_sql(r, use, step) AS _sf_joined(list_transform(
    r.models,
    lambda _sf_model, _sf_m: format(
        '(WITH _sf_readings AS (
                   SELECT *, if(_sf_is_used(label, column_{0}, weight), column_{0}, NULL) AS score,
                          unnest({1})
                   FROM _sf_source
               ),
               _sf_scored AS (FROM _sf_rows(''_sf_readings'', {2}))
          SELECT {0} AS model, * FROM ({3}))',
        _sf_m, _sf_reading_sql(r, use, _sf_m, _sf_model), use.is_frequency, step
    )
), ' UNION ALL ');

-- All models' rows in one stream, without scores. Reading `_sf_source` once spares buffering it.
CREATE OR REPLACE MACRO _sf_all_models_sql(r, use) AS format(
    'WITH _sf_readings AS (
         SELECT *, NULL AS score, unnest({}) AS model, unnest([{}], max_depth := 2) FROM _sf_source
     )
     FROM _sf_rows(''_sf_readings'', {})',
    range(1, len(r.models) + 1),
    _sf_joined(list_transform(
        r.models, lambda _sf_model, _sf_m: _sf_reading_sql(r, use, _sf_m, _sf_model)
    ), ', '),
    use.is_frequency
);

-- The arguments of `_sf_check_two_classes` that follow the values.
CREATE OR REPLACE MACRO _sf_two_classes_sql(r) AS
    r.positive || ', ' || _sf_title_sql('label', r.label);
