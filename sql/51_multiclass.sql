-- sf_multiclass_evaluate: one row of multiclass metrics per segment and model.
--
--     FROM sf_multiclass_evaluate('t', 'y', 'predicted',
--                                 probabilities := {cat: 'p_cat', dog: 'p_dog'});

-- `forecasts` has two lists, with an element per class: `chances`, and `truths`, which is true for
-- the label's class. This adds that class's position as `truth`, which is NULL in a skipped row.
CREATE OR REPLACE MACRO _sf_checked_forecasts(forecasts, label_title) AS TABLE
SELECT *, CASE
    WHEN NOT is_used THEN NULL
    WHEN NOT (is_valid AND _sf_check_class(label, label_title)) THEN NULL
    WHEN NOT list_contains(truths, true)
        THEN _sf_refuse(label_title, label, ', which has no column in probabilities :=; add one')
    -- With room for rounding, so that 0.33 three times passes.
    WHEN abs(list_sum(chances) - 1) > 0.01 + 1e-7 THEN _sf_fail(concat(
        'the probabilities add up to ', list_sum(chances), ' in a row, but must add up to 1; ',
        'normalise them'
    ))
    ELSE list_position(truths, true)
END AS truth
FROM query_table(forecasts);

CREATE OR REPLACE MACRO _sf_forecast_metrics(checked) AS TABLE
-- One-vs-rest: each class of a segment is a binary segment of its own.
WITH _sf_class_readings AS (
    SELECT
        {whole: segment, class: class} AS segment, weight, class = truth AS label, chance AS score,
        chance AS baseline_score, true AS is_used, true AS is_called, true AS is_baseline_called
    FROM (
        SELECT *, unnest(chances) AS chance, generate_subscripts(chances, 1) AS class
        FROM query_table(checked)
        WHERE truth IS NOT NULL
    )
),
_sf_class_rows AS (FROM _sf_weighed('_sf_class_readings', NULL, false)),
_sf_class_anchors AS (FROM _sf_anchored('_sf_class_rows')),
_sf_class_areas AS (
    SELECT
        segment.whole AS scored_segment,
        sum(positive) AS support,
        _sf_roc_auc(sum(positive * positive_miss), support, sum(negative)) AS roc_auc
    FROM _sf_places_by_run('_sf_class_anchors')
    GROUP BY segment
),
_sf_losses AS (
    SELECT
        segment.whole AS whole,
        sum(positive * loss) / sum(positive) AS log_loss,
        sum(mass * squared_error) / sum(positive) AS brier
    FROM _sf_class_rows
    GROUP BY whole
)
SELECT
    scored_segment,
    any_value(log_loss) AS log_loss,
    any_value(brier) AS brier,
    avg(roc_auc) AS roc_auc_macro,
    sum(roc_auc * support) / sum(support) FILTER (roc_auc IS NOT NULL) AS roc_auc_weighted
FROM _sf_class_areas
JOIN _sf_losses ON whole IS NOT DISTINCT FROM scored_segment
GROUP BY scored_segment;

-- One model's probabilities, from JSON: an object from class to column, or an array of columns that
-- are named after their classes.
CREATE OR REPLACE MACRO _sf_forecaster(given) AS [
    CASE
        WHEN len(_sf_f['classes']) > 1 AND len(_sf_f['columns']) = len(_sf_f['classes']) THEN _sf_f
        ELSE _sf_fail(
            'probabilities must map two or more classes to their columns, '
            'or list columns that are named after their classes'
        )
    END
    FOR _sf_f IN [CASE json_type(given)
        WHEN 'ARRAY' THEN {
            classes: _sf_names(given ->> '$[*]', 'probabilities'), columns: given ->> '$[*]'
        }
        ELSE {classes: json_keys(given), columns: given ->> '$.*'}
    END]
][1];

-- A function of NULL has no type, so it could not be read as a list.
CREATE OR REPLACE MACRO _sf_json(value) AS coalesce(to_json(value), '[]'::JSON);

-- Several models' probabilities are an object from each one's name to the above.
CREATE OR REPLACE MACRO _sf_is_nested(probabilities) AS
    coalesce(json_type(_sf_json(probabilities), '$.*')[1] IN ('OBJECT', 'ARRAY'), false);

CREATE OR REPLACE MACRO _sf_forecasters(probabilities) AS [
    _sf_forecaster(_sf_given) FOR _sf_given IN CASE
        WHEN probabilities IS NULL THEN []::JSON[]
        WHEN _sf_is_nested(probabilities) THEN json_extract(_sf_json(probabilities), '$.*')
        ELSE [to_json(probabilities)]
    END
];

-- `sources` lists the columns of `_sf_source`. `prediction` is the name of one, or NULL.
CREATE OR REPLACE MACRO _sf_forecasts_sql(r, f, prediction, sources) AS format(
    'SELECT
         *,
         _sf_is_used(label, 1, weight) AND {} AS is_used,
         if(is_used, {} AND {}, true) AS is_valid,
         [{}] AS chances,
         [{}] AS truths,
         [if(_sf_is_number(label), _sf_number_text(name), name) FOR name IN {}] AS names
     FROM _sf_source',
    _sf_joined([
        format('column_{} IS NOT NULL', list_position(sources, _sf_needed))
        FOR _sf_needed IN f.columns || [prediction] IF _sf_needed IS NOT NULL
    ], ' AND '),
    _sf_weight_check_sql(r, false),
    _sf_joined([
        format(
            '_sf_check_probability(column_{}, {})',
            list_position(sources, _sf_checked), _sf_title_sql(r, 'probability', _sf_checked)
        )
        FOR _sf_checked IN f.columns
    ], ' AND '),
    _sf_joined([
        format('_sf_real(column_{})', list_position(sources, _sf_read)) FOR _sf_read IN f.columns
    ], ', '),
    _sf_joined([
        '_sf_is_positive(label, ' || _sf_text_sql(_sf_class) || ') IS true'
        FOR _sf_class IN f.classes
    ], ', '),
    _sf_texts_sql(f.classes)
);

CREATE OR REPLACE MACRO _sf_label_metrics_sql(pairs, classes) AS format(
    'WITH _sf_pairs AS MATERIALIZED ({}), _sf_classes AS (FROM _sf_tallies(''_sf_pairs'', {}))
     FROM _sf_class_metrics(''_sf_pairs'', ''_sf_classes'')',
    pairs, classes
);

-- Every metric of the `nth` model.
-- Without a prediction, the first most probable class is predicted.
CREATE OR REPLACE MACRO _sf_classifier_sql(r, classes, nth, f, prediction, sources) AS CASE
    WHEN f IS NULL THEN '(' || _sf_label_metrics_sql(
        _sf_pair_counts_sql(r, classes, nth, '_sf_source', 'label', 'column_' || nth), classes
    ) || ')'
    ELSE format(
        '(WITH _sf_forecasts AS ({}),
               _sf_checked AS MATERIALIZED (FROM _sf_checked_forecasts(''_sf_forecasts'', {}))
          FROM ({}) LEFT JOIN _sf_forecast_metrics(''_sf_checked'')
              ON scored_segment IS NOT DISTINCT FROM segment)',
        _sf_forecasts_sql(r, f, prediction, sources),
        _sf_title_sql(r, 'label', r.label),
        _sf_label_metrics_sql(
            _sf_pair_counts_sql(
                r, classes, nth, '_sf_checked',
                if(prediction IS NULL, 'names[truth]', 'if(truth IS NULL, NULL, label)'),
                if(prediction IS NULL,
                   'names[list_position(chances, list_max(chances))]', 'column_' || nth)
            ),
            classes
        )
    )
END;

CREATE OR REPLACE MACRO _sf_multiclass_sql(r, classes, predictions, forecasters) AS [
    _sf_query_sql(
        r,
        _sf_sources,
        _sf_joined([
            _sf_classifier_sql(
                r, classes, _sf_nth, forecasters[_sf_nth], predictions[_sf_nth], _sf_sources
            )
            FOR _sf_nth IN range(1, len(r.models) + 1)
        ], ' UNION ALL '),
        [
            'n', 'n_missing', 'micro.recall AS accuracy', 'balanced_accuracy',
            'macro.precision AS precision_macro', 'macro.recall AS recall_macro',
            'macro.f1 AS f1_macro', 'weighted.f1 AS f1_weighted', 'mcc', 'kappa'
        ] || if(len(forecasters) = 0, [],
                ['log_loss', 'brier', 'roc_auc_macro', 'roc_auc_weighted']),
        []
    )
    FOR _sf_sources IN [CASE
        WHEN least(len(predictions), len(forecasters)) > 0 AND len(predictions) <> len(forecasters)
            THEN _sf_fail('give one set of probabilities for each column of predictions')
        ELSE predictions || flatten([_sf_each['columns'] FOR _sf_each IN forecasters])
    END]
][1];

CREATE OR REPLACE MACRO sf_multiclass_evaluate(
    data, label, predictions := NULL, probabilities := NULL, "by" := NULL, weight := NULL,
    classes := NULL
) AS TABLE FROM query([
    _sf_multiclass_sql(
        _sf_a['request'], _sf_a['classes'], _sf_a['predictions'], _sf_a['forecasters']
    )
    FOR _sf_a IN [{
        request: _sf_request(data, label, CASE
            WHEN _sf_is_nested(probabilities) THEN json_keys(_sf_json(probabilities))
            WHEN predictions IS NULL AND probabilities IS NOT NULL THEN ['probabilities']
            ELSE _sf_names(predictions, 'predictions')
        END, "by", weight, NULL),
        classes: _sf_classes_sql(classes),
        predictions: _sf_names(predictions, 'predictions'),
        forecasters: _sf_forecasters(probabilities)
    }]
][1]);
COMMENT ON MACRO TABLE sf_multiclass_evaluate IS
    'A row of multiclass metrics for each segment and model.';
