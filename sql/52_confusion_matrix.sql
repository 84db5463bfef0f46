-- sf_confusion_matrix: the count of every pair of a segment's classes.
--
--     FROM sf_confusion_matrix('t', 'digit', 'forest', by := 'fold');

-- An id column makes a matrix of rows squared cells, which must fail before it is built.
CREATE OR REPLACE MACRO _sf_check_cells(cells) AS CASE
    WHEN cells > 20000000 THEN _sf_fail(format(
        'the confusion matrix would have {:,} cells or more, over the limit of 20,000,000; is a '
        'label or prediction column an id or a score? sf_classification_report has no such limit',
        cells::HUGEINT
    ))
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_matrix(pairs, classes, titles) AS TABLE
WITH _sf_sizes AS (FROM _sf_segment_sizes(pairs)),
_sf_entries AS (FROM _sf_pair_entries(pairs)),
-- Each class in a type that holds them all.
_sf_shown AS (
    SELECT class, any_value(value) AS value
    FROM (
        SELECT actual AS class, label AS value FROM query_table(pairs)
        UNION ALL
        SELECT predicted, prediction FROM query_table(pairs)
    )
    GROUP BY class
),
_sf_members AS MATERIALIZED (
    SELECT
        segment, class, place, number,
        coalesce(value, cast_to_type(if(value IS NULL, decode(class), NULL), value)) AS value
    FROM (
        SELECT *, count(*) OVER (PARTITION BY segment) AS width
        FROM _sf_tallies('_sf_entries', '_sf_sizes', classes, titles)
    )
    LEFT JOIN _sf_shown USING (class)
    QUALIFY _sf_check_cells(sum(width) OVER ())
)
SELECT
    across.segment,
    (across.place, across.number, across.class) AS actual_order,
    (down.place, down.number, down.class) AS predicted_order,
    across.value AS actual,
    down.value AS predicted,
    coalesce(pair.count, 0) AS count
FROM _sf_members AS across
JOIN _sf_members AS down ON down.segment IS NOT DISTINCT FROM across.segment
LEFT JOIN query_table(pairs) AS pair
    ON pair.segment IS NOT DISTINCT FROM across.segment
    AND pair.actual = across.class AND pair.predicted = down.class;

CREATE OR REPLACE MACRO _sf_confusion_matrix_sql(r) AS _sf_class_query_sql(
    r,
    r['models'],
    format(
        'WITH _sf_counted AS MATERIALIZED ({}) FROM _sf_matrix(''_sf_counted'', {}, {})',
        _sf_counted_sql(r, '_sf_pairs'), r['classes'], r['titles']
    ),
    ['actual', 'predicted', _sf_count_sql(r, 'count')],
    ['actual_order', 'predicted_order']
);

CREATE OR REPLACE MACRO sf_confusion_matrix(
    data, label, predictions, "by" := NULL, weight := NULL, classes := NULL
) AS TABLE FROM query([
    _sf_confusion_matrix_sql(_sf_r)
    FOR _sf_r IN [_sf_class_request(
        _sf_request(data, label, _sf_names(predictions, 'predictions'), "by", weight, NULL), classes
    )]
][1]);
COMMENT ON MACRO TABLE sf_confusion_matrix IS
    'The count of every pair of actual and predicted class, zeros included.';
