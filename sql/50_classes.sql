-- sf_confusion_matrix and sf_classification_report, from counts of (actual, predicted) pairs.
--
--     FROM sf_classification_report('t', 'digit', 'forest', by := 'fold');
--
-- Classes are matched as `_sf_class_text`, so columns of different types meet exactly. A class's
-- `value`, in a type that holds them all, is for sorting and showing. `classes` is NULL, or the
-- user's list as such text.

CREATE OR REPLACE MACRO _sf_check_listed(value, classes, title) AS CASE
    WHEN NOT _sf_check_class(value, title) THEN false
    WHEN classes IS NULL OR list_contains(classes, _sf_class_text(value)) THEN true
    ELSE _sf_refuse(title, value, ', which is not among classes :=; add it or filter those rows')
END;

-- `labelled` has `segment, label, prediction, weight, is_row` and `weight_is_valid`. A segment's
-- skipped rows are a pair of NULLs.
CREATE OR REPLACE MACRO _sf_pair_counts(labelled, classes, label_title, title) AS TABLE
WITH _sf_counted AS (
    SELECT
        segment,
        if(_sf_is_used(label, prediction, weight), label, NULL) AS actual,
        if(_sf_is_used(label, prediction, weight), prediction, NULL) AS predicted,
        sum(CASE
            WHEN NOT _sf_is_used(label, prediction, weight) THEN 0
            WHEN weight_is_valid THEN _sf_real(weight)
        END) AS count,
        count(*) FILTER (is_row) AS n
    FROM query_table(labelled)
    WHERE _sf_real(weight) IS DISTINCT FROM 0
    GROUP BY ALL
)
SELECT
    segment,
    CASE
        WHEN actual IS NULL THEN NULL
        WHEN _sf_is_number(actual) <> _sf_is_number(predicted) THEN _sf_broken(concat(
            label_title, ' has type ', typeof(actual), ' but ', title, ' has type ',
            typeof(predicted), ', so no class can match; cast one of them'
        ))::VARCHAR
        WHEN _sf_check_listed(actual, classes, label_title)
            AND _sf_check_listed(predicted, classes, title) THEN _sf_class_text(actual)
    END AS actual_class,
    _sf_class_text(predicted) AS predicted_class,
    actual,
    predicted,
    count,
    n
FROM _sf_counted;

-- Each class of each segment and model, with its `counts` against all the others.
CREATE OR REPLACE MACRO _sf_tallies(pairs, classes) AS TABLE
WITH _sf_entries AS (
    SELECT
        segment, model, actual_class AS class, actual AS value,
        if(actual_class = predicted_class, count, 0) AS tp,
        0 AS fp,
        if(actual_class = predicted_class, 0, count) AS fn
    FROM query_table(pairs)
    UNION ALL
    SELECT segment, model, predicted_class, predicted,
           0, if(actual_class = predicted_class, 0, count), 0
    FROM query_table(pairs)
    UNION ALL
    SELECT segment, model, unnest(classes), NULL, 0, 0, 0
    FROM (SELECT DISTINCT segment, model FROM query_table(pairs))
)
SELECT
    segment,
    model,
    class,
    coalesce(any_value(value), cast_to_type(if(count(value) = 0, class, NULL), any_value(value)))
        AS value,
    coalesce(list_position(classes, class), 0) AS place,
    {tp: sum(tp), fp: sum(fp), fn: sum(fn)} AS counts,
    sum(tp + fn) AS support,
    sum(tp + fp) AS claimed
FROM _sf_entries
WHERE class IS NOT NULL
GROUP BY segment, model, class;

-- An id column makes a matrix of rows squared cells, which must fail before it is built.
CREATE OR REPLACE MACRO _sf_check_cells(cells) AS CASE
    WHEN cells > 20000000 THEN _sf_fail(format(
        'the confusion matrix would have {:,} cells or more, over the limit of 20,000,000; is a '
        'label or prediction column an id or a score? sf_classification_report has no such limit',
        cells::HUGEINT
    ))
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_matrix(pairs, classes) AS TABLE
WITH _sf_members AS MATERIALIZED (
    SELECT segment, model, class, value, place
    FROM (
        SELECT *, count(*) OVER (PARTITION BY segment, model) AS width
        FROM _sf_tallies(pairs, classes)
    )
    QUALIFY _sf_check_cells(sum(width) OVER ())
)
SELECT
    across.segment,
    across.model,
    across.place AS actual_place,
    down.place AS predicted_place,
    across.value AS actual,
    down.value AS predicted,
    coalesce(pair.count, 0) AS count
FROM _sf_members AS across
JOIN _sf_members AS down
    ON down.segment IS NOT DISTINCT FROM across.segment AND down.model = across.model
LEFT JOIN query_table(pairs) AS pair
    ON pair.segment IS NOT DISTINCT FROM across.segment AND pair.model = across.model
    AND pair.actual_class = across.class AND pair.predicted_class = down.class;

-- A class's rate that is undefined counts as 0 in an average.
CREATE OR REPLACE MACRO _sf_mean_rate(rate, weight) AS
    _sf_ratio(sum(coalesce(rate, 0) * weight), sum(weight));

CREATE OR REPLACE MACRO _sf_averages(counts, weight, support) AS CASE WHEN sum(support) > 0 THEN {
    precision: _sf_mean_rate(_sf_precision(counts.tp, counts.fp, counts.fn, 0), weight),
    recall: _sf_mean_rate(_sf_recall(counts.tp, counts.fp, counts.fn, 0), weight),
    f1: _sf_mean_rate(_sf_f1(counts.tp, counts.fp, counts.fn, 0), weight)
} END;

CREATE OR REPLACE MACRO _sf_rates(counts) AS
    {precision: _sf_precision(counts.tp, counts.fp, counts.fn, 0), recall: _sf_recall(counts.tp, counts.fp, counts.fn, 0), f1: _sf_f1(counts.tp, counts.fp, counts.fn, 0)};

-- Everything that is one number per segment and model. `tallies` comes from these `pairs`.
CREATE OR REPLACE MACRO _sf_class_metrics(pairs, tallies) AS TABLE
WITH _sf_sizes AS (
    SELECT
        segment,
        model,
        sum(if(actual_class IS NULL, 0, n))::BIGINT AS n,
        sum(if(actual_class IS NULL, n, 0))::BIGINT AS n_missing,
        sum(count) AS support
    FROM query_table(pairs)
    GROUP BY segment, model
),
_sf_with_totals AS (
    SELECT
        *,
        sum(support) OVER (PARTITION BY segment, model) - support AS other_support,
        sum(claimed) OVER (PARTITION BY segment, model) - claimed AS other_claimed,
        counts.tp * (other_support - counts.fp) - counts.fp * counts.fn AS covariance
    FROM query_table(tallies)
),
_sf_averaged AS (
    SELECT
        segment,
        model,
        _sf_rates({tp: sum(counts.tp), fp: sum(counts.fp), fn: sum(counts.fn)}) AS micro,
        _sf_averages(counts, 1, support) AS macro,
        _sf_averages(counts, support, support) AS weighted,
        if(count(_sf_recall(counts.tp, counts.fp, counts.fn, 0)) > 1, avg(_sf_recall(counts.tp, counts.fp, counts.fn, 0)), NULL) AS balanced_accuracy,
        _sf_clip(_sf_ratio(
            sum(covariance), sqrt(sum(support * other_support) * sum(claimed * other_claimed))
        ), -1, 1) AS mcc,
        _sf_ratio(sum(covariance), sum(support * other_claimed)) AS kappa
    FROM _sf_with_totals
    GROUP BY segment, model
)
SELECT sizes.*, averaged.* EXCLUDE (segment, model)
FROM _sf_sizes AS sizes
LEFT JOIN _sf_averaged AS averaged
    ON averaged.segment IS NOT DISTINCT FROM sizes.segment AND averaged.model = sizes.model;

CREATE OR REPLACE MACRO _sf_report(pairs, classes) AS TABLE
WITH _sf_classes AS (FROM _sf_tallies(pairs, classes))
SELECT
    segment, model, 0 AS part, place, value,
    if(typeof(value) = 'BOOLEAN', value::VARCHAR, class) AS class_name,
    unnest(_sf_rates(counts)),
    support
FROM _sf_classes
UNION ALL BY NAME
SELECT
    segment, model, unnest([1, 2, 3]) AS part,
    unnest(['micro', 'macro', 'weighted']) AS average,
    unnest([micro, macro, weighted], max_depth := 2),
    support
FROM _sf_class_metrics(pairs, '_sf_classes');

CREATE OR REPLACE MACRO _sf_classes_sql(classes) AS CASE
    WHEN classes IS NULL THEN 'NULL::VARCHAR[]'
    ELSE _sf_texts_sql(_sf_names([_sf_class_text(_sf_class) FOR _sf_class IN classes], 'classes'))
END;

-- One model's pair counts. `label` and `prediction` are expressions over the table `source`.
CREATE OR REPLACE MACRO _sf_pair_counts_sql(r, classes, model, source, label, prediction) AS format(
    '(WITH _sf_labelled AS (
          SELECT segment, weight, is_row, {0} AS label, {1} AS prediction,
                 if(_sf_is_used({0}, {1}, weight), {2}, true) AS weight_is_valid
          FROM {3}
      )
      SELECT {4} AS model, * FROM _sf_pair_counts(''_sf_labelled'', {5}, {6}, {7}))',
    label, prediction, _sf_weight_check_sql(r, false), source, model, classes,
    _sf_title_sql(r, 'label', r.label), _sf_title_sql(r, 'prediction', r.models[model])
);

-- `step` is `_sf_matrix` or `_sf_report`.
CREATE OR REPLACE MACRO _sf_from_pairs_sql(r, classes, step, outputs, ordering) AS _sf_query_sql(
    r,
    r.models,
    format(
        'WITH _sf_pairs AS MATERIALIZED ({}) FROM {}(''_sf_pairs'', {})',
        _sf_joined([
            _sf_pair_counts_sql(r, classes, _sf_nth, '_sf_source', 'label', 'column_' || _sf_nth)
            FOR _sf_nth IN range(1, len(r.models) + 1)
        ], ' UNION ALL '),
        step,
        classes
    ),
    outputs,
    ordering
);

CREATE OR REPLACE MACRO _sf_confusion_matrix_sql(r, classes) AS _sf_from_pairs_sql(
    r, classes, '_sf_matrix',
    ['actual', 'predicted', _sf_count_sql(r, 'count')],
    ['actual_place', 'actual', 'predicted_place', 'predicted']
);

CREATE OR REPLACE MACRO _sf_classification_report_sql(r, classes) AS _sf_from_pairs_sql(
    r, classes, '_sf_report',
    ['class_name', 'average', 'precision', 'recall', 'f1', _sf_count_sql(r, 'support')],
    ['part', 'place', 'value']
);

CREATE OR REPLACE MACRO sf_confusion_matrix(
    data, label, predictions, "by" := NULL, weight := NULL, classes := NULL
) AS TABLE FROM query([
    _sf_confusion_matrix_sql(_sf_a['request'], _sf_a['classes'])
    FOR _sf_a IN [{
        request: _sf_request(
            data, label, _sf_names(predictions, 'predictions'), "by", weight, NULL
        ),
        classes: _sf_classes_sql(classes)
    }]
][1]);
COMMENT ON MACRO TABLE sf_confusion_matrix IS
    'The count of every pair of actual and predicted class, zeros included.';

CREATE OR REPLACE MACRO sf_classification_report(
    data, label, predictions, "by" := NULL, weight := NULL, classes := NULL
) AS TABLE FROM query([
    _sf_classification_report_sql(_sf_a['request'], _sf_a['classes'])
    FOR _sf_a IN [{
        request: _sf_request(
            data, label, _sf_names(predictions, 'predictions'), "by", weight, NULL
        ),
        classes: _sf_classes_sql(classes)
    }]
][1]);
COMMENT ON MACRO TABLE sf_classification_report IS
    'Precision, recall, F1 and support of each class, and their averages.';
