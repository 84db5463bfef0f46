-- sf_roc_curve, sf_pr_curve and sf_best_threshold: points of the sweep that gives AUC.
--
--     FROM sf_roc_curve('t', 'y', 'p', by := 'country', max_points := 200);

-- The sweep with `counts` at each score. A segment's skipped rows are a last point, of no score.
CREATE OR REPLACE MACRO _sf_points(scored, positive_class, title) AS TABLE
SELECT segment, position, score, tp, fp, fn, tn, {tp: tp, fp: fp, fn: fn, tn: tn} AS counts
FROM _sf_sweep(scored)
WHERE _sf_check_two_classes(lowest_other, highest_other, positive_class, title);

CREATE OR REPLACE MACRO _sf_pr_points(points) AS TABLE
FROM query_table(points) WHERE score IS NOT NULL;

-- Each segment opens where nothing is called positive.
CREATE OR REPLACE MACRO _sf_roc_points(points) AS TABLE
FROM _sf_pr_points(points)
UNION ALL BY NAME
SELECT segment, 0 AS position, unnest(counts), counts
FROM (
    SELECT segment, {tp: 0::DOUBLE, fp: 0::DOUBLE, fn: tp + fn, tn: fp + tn} AS counts
    FROM query_table(points)
    WHERE position = 1
);

-- The last point, and the first of each equal step along the ROC curve. Steps are in TPR + FPR,
-- not in rows, so rare positives get half of them.
CREATE OR REPLACE MACRO _sf_thinned(curve, max_points) AS TABLE
WITH _sf_stepped AS (
    SELECT
        *,
        row_number() OVER along AS point,
        count(*) OVER (PARTITION BY segment) AS points,
        (coalesce(_sf_recall(counts), 0) + coalesce(_sf_fpr(counts), 0)) / 2 AS progress,
        if(point = 1, 0, least(floor(progress * (max_points - 1) + 1e-9), max_points - 2)) AS step
    FROM query_table(curve)
    WINDOW along AS (PARTITION BY segment ORDER BY position)
)
FROM _sf_stepped
QUALIFY points <= max_points
    OR point = points
    OR step IS DISTINCT FROM lag(step) OVER (PARTITION BY segment ORDER BY position);

-- Each segment's highest point of the greatest `merit`, or NULLs if none has any. Sums of weights
-- round, which must not decide between equal thresholds.
CREATE OR REPLACE MACRO _sf_best(candidates) AS TABLE
SELECT segment, unnest(best)
FROM (
    SELECT
        segment,
        arg_min({score: score, tp: tp, fp: fp, fn: fn, tn: tn, counts: counts}, position)
            FILTER (merit >= top - 1e-12) AS best
    FROM (SELECT *, max(merit) OVER (PARTITION BY segment) AS top FROM query_table(candidates))
    GROUP BY segment
);

-- `step` for each model, over its `_sf_model_points`. One model's thresholds keep its scores'
-- type; several models' need a common one.
CREATE OR REPLACE MACRO _sf_each_curve_sql(r, step) AS _sf_each_model_sql(r, _sf_use(), format(
    'WITH _sf_model_points AS (FROM _sf_points(''_sf_scored'', {}))
     SELECT * EXCLUDE (score), score{} AS threshold FROM ({})',
    _sf_two_classes_sql(r), if(len(r.models) > 1, '::DOUBLE', ''), step
));

CREATE OR REPLACE MACRO _sf_curve_sql(r, points, max_points, outputs) AS _sf_query_sql(
    r,
    r.models,
    _sf_each_curve_sql(r, format(
        'WITH _sf_curve AS (FROM {}(''_sf_model_points'')) FROM {}',
        points,
        CASE
            WHEN max_points IS NULL THEN '_sf_curve'
            ELSE format('_sf_thinned(''_sf_curve'', {})', _sf_count(max_points, 2, 'max_points'))
        END
    )),
    ['threshold'] || outputs,
    ['position']
);

CREATE OR REPLACE MACRO _sf_counts_sql(r) AS
    [_sf_count_sql(r, _sf_cell) FOR _sf_cell IN _sf_metric_names('count')];

CREATE OR REPLACE MACRO sf_roc_curve(
    data, label, scores, "by" := NULL, weight := NULL, positive := NULL, max_points := NULL
) AS TABLE FROM query(invoke(
    lambda _sf_a: _sf_curve_sql(
        _sf_a['request'], '_sf_roc_points', _sf_a['max_points'],
        _sf_counts_sql(_sf_a['request']) || ['_sf_fpr(counts) AS fpr', '_sf_recall(counts) AS tpr']
    ),
    {
        request: _sf_request(data, label, _sf_names(scores, 'scores'), "by", weight, positive),
        max_points: max_points::DOUBLE
    }
));

CREATE OR REPLACE MACRO sf_pr_curve(
    data, label, scores, "by" := NULL, weight := NULL, positive := NULL, max_points := NULL
) AS TABLE FROM query(invoke(
    lambda _sf_a: _sf_curve_sql(
        _sf_a['request'], '_sf_pr_points', _sf_a['max_points'],
        ['_sf_precision(counts) AS precision', '_sf_recall(counts) AS recall']
    ),
    {
        request: _sf_request(data, label, _sf_names(scores, 'scores'), "by", weight, positive),
        max_points: max_points::DOUBLE
    }
));

CREATE OR REPLACE MACRO _sf_rate_sql(metric, argument) AS
    '_sf_' || _sf_choice(metric, _sf_metric_names('threshold'), argument) || '(counts)';

-- `floors` is a MAP from metrics to the least that they may be.
CREATE OR REPLACE MACRO _sf_best_threshold_sql(r, maximize, floors) AS _sf_query_sql(
    r,
    r.models,
    _sf_each_curve_sql(r, format(
        'WITH _sf_candidates AS (SELECT *, if({}, {}, NULL) AS merit FROM _sf_model_points)
         FROM _sf_best(''_sf_candidates'')',
        _sf_joined(['score IS NOT NULL'] || [
            _sf_rate_sql(_sf_floored, 'a metric in at_least') || ' + 1e-12 >= '
                || _sf_json_number_sql(floors[_sf_floored], 'at_least')
            FOR _sf_floored IN map_keys(floors)
        ], ' AND '),
        _sf_rate_sql(maximize, 'maximize')
    )),
    ['threshold'] || _sf_counts_sql(r) || [
        _sf_rate_sql(_sf_reported, 'maximize') || ' AS ' || _sf_reported
        FOR _sf_reported IN _sf_distinct(['precision', 'recall', maximize] || map_keys(floors))
    ],
    []
);

CREATE OR REPLACE MACRO sf_best_threshold(
    data, label, scores, "by" := NULL, weight := NULL, positive := NULL, maximize := 'f1',
    at_least := NULL
) AS TABLE FROM query(invoke(
    lambda _sf_a: _sf_best_threshold_sql(_sf_a['request'], _sf_a['maximize'], _sf_a['floors']),
    {
        request: _sf_request(data, label, _sf_names(scores, 'scores'), "by", weight, positive),
        maximize: maximize::VARCHAR,
        floors: coalesce(_sf_mapping(at_least), CASE
            WHEN at_least IS NULL THEN MAP {}
            ELSE _sf_fail('at_least must map metrics to numbers, as {precision: 0.9} does')
        END)
    }
));
