-- The multiclass and multilabel metrics. Tallies have a row for each `class` of a `segment`, with
-- its `tp`, `fp` and `fn` against all the others.
--
-- `python -m scripts.write_sql` writes this file from the definitions in Python.

-- Each class, with its segment's averages.
CREATE OR REPLACE MACRO _sf_with_averages(tallies) AS TABLE
WITH _sf_step_1 AS (
    SELECT
        *,
        sum(tp + fn) OVER whole AS total,
        sum(tp + fp) OVER whole AS called_total,
        sum(tp) OVER whole AS tp_total,
        sum(fp) OVER whole AS fp_total,
        sum(fn) OVER whole AS fn_total,
        count(tp) OVER whole AS class_count,
        sum(coalesce(_sf_ratio(tp, tp + fp), 0)) OVER whole AS precision_sum,
        sum(coalesce(_sf_ratio(tp, tp + fn), 0)) OVER whole AS recall_sum,
        sum(coalesce(_sf_ratio(2 * tp, 2 * tp + fp + fn), 0)) OVER whole AS f1_sum,
        sum(coalesce((tp + fn) * _sf_ratio(tp, tp + fp), 0)) OVER whole AS weighted_precision_sum,
        sum(coalesce((tp + fn) * _sf_ratio(tp, tp + fn), 0)) OVER whole AS weighted_recall_sum,
        sum(
            coalesce((tp + fn) * _sf_ratio(2 * tp, 2 * tp + fp + fn), 0)
        ) OVER whole AS weighted_f1_sum
    FROM query_table(tallies)
    WINDOW whole AS (PARTITION BY segment)
)
SELECT
    *,
    _sf_clip(_sf_ratio(tp_total, tp_total + fp_total), 0, 1) AS precision_micro,
    CASE
        WHEN total + called_total > 0 THEN _sf_clip(_sf_ratio(precision_sum, class_count), 0, 1)
    END AS precision_macro,
    _sf_clip(_sf_ratio(weighted_precision_sum, total), 0, 1) AS precision_weighted,
    _sf_clip(_sf_ratio(tp_total, tp_total + fn_total), 0, 1) AS recall_micro,
    CASE
        WHEN total + called_total > 0 THEN _sf_clip(_sf_ratio(recall_sum, class_count), 0, 1)
    END AS recall_macro,
    _sf_clip(_sf_ratio(weighted_recall_sum, total), 0, 1) AS recall_weighted,
    _sf_clip(_sf_ratio(2 * tp_total, 2 * tp_total + fp_total + fn_total), 0, 1) AS f1_micro,
    CASE
        WHEN total + called_total > 0 THEN _sf_clip(_sf_ratio(f1_sum, class_count), 0, 1)
    END AS f1_macro,
    _sf_clip(_sf_ratio(weighted_f1_sum, total), 0, 1) AS f1_weighted
FROM _sf_step_1;

-- The other metrics, given each class's `grade`, `distance` and `squared_distance` too.
CREATE OR REPLACE MACRO _sf_with_agreements(averaged) AS TABLE
WITH _sf_step_1 AS (
    SELECT
        *,
        count(_sf_ratio(tp, tp + fn)) OVER whole AS label_count,
        min(CASE WHEN tp + fn > 0 THEN grade END) OVER whole AS lowest_grade,
        sum(distance) OVER whole AS distance_total,
        sum(squared_distance) OVER whole AS squared_distance_total,
        sum(
            _sf_ratio(tp, total) * _sf_ratio(total - (tp + fn) - fp, total)
            - _sf_ratio(fp, total) * _sf_ratio(fn, total)
        ) OVER whole AS covariance,
        sum(
            _sf_ratio(tp + fn, total) * _sf_ratio(total - (tp + fn), total)
        ) OVER whole AS label_spread,
        sum(
            _sf_ratio(tp + fp, total) * _sf_ratio(called_total - (tp + fp), total)
        ) OVER whole AS called_spread,
        sum(
            _sf_ratio(tp + fn, total) * _sf_ratio(called_total - (tp + fp), total)
        ) OVER whole AS chance_mismatch
    FROM query_table(averaged)
    WINDOW whole AS (PARTITION BY segment)
),
_sf_step_2 AS (
    SELECT
        *,
        sum((tp + fn) * (grade - lowest_grade)) OVER whole AS label_moment,
        sum(
            (tp + fn) * ((grade - lowest_grade) * (grade - lowest_grade))
        ) OVER whole AS label_second_moment,
        sum(tp + fn) OVER upwards AS label_below,
        sum((tp + fn) * (grade - lowest_grade)) OVER upwards AS label_moment_below,
        sum((tp + fp) * (grade - lowest_grade)) OVER whole AS called_moment,
        sum(
            (tp + fp) * ((grade - lowest_grade) * (grade - lowest_grade))
        ) OVER whole AS called_second_moment,
        sum(tp + fp) OVER upwards AS called_below,
        sum((tp + fp) * (grade - lowest_grade)) OVER upwards AS called_moment_below
    FROM _sf_step_1
    WINDOW whole AS (PARTITION BY segment),
        upwards AS (PARTITION BY segment ORDER BY grade ASC NULLS LAST)
),
_sf_step_3 AS (
    SELECT
        *,
        sum(
            (tp + fn)
            * _sf_ratio(
                (grade - lowest_grade) * (2 * called_below - called_total)
                - (2 * called_moment_below - called_moment),
                called_total
            )
        ) OVER whole AS chance_distance,
        sum(
            (tp + fn)
            * (
                (grade - lowest_grade) * (grade - lowest_grade)
                + _sf_ratio(
                    called_second_moment - 2 * (grade - lowest_grade) * called_moment, called_total
                )
            )
        ) OVER whole AS chance_squared_distance
    FROM _sf_step_2
    WINDOW whole AS (PARTITION BY segment)
)
SELECT
    *,
    _sf_clip(_sf_ratio(tp_total, total), 0, 1) AS accuracy,
    CASE
        WHEN label_count > 1 THEN _sf_clip(_sf_ratio(recall_sum, label_count), 0, 1)
    END AS balanced_accuracy,
    _sf_clip(_sf_ratio(covariance, _sf_sqrt(label_spread * called_spread)), -1, 1) AS mcc,
    _sf_clip(_sf_ratio(covariance, chance_mismatch), -1, 1) AS kappa,
    _sf_clip(1 - _sf_ratio(distance_total, chance_distance), -1, 1) AS kappa_linear,
    _sf_clip(
        1 - _sf_ratio(squared_distance_total, chance_squared_distance), -1, 1
    ) AS kappa_quadratic
FROM _sf_step_3;

-- Each metric's derivatives in the tallies of each class, times the segment's weight.
CREATE OR REPLACE MACRO _sf_class_slopes(agreed) AS TABLE
SELECT
    segment,
    class,
    grade,
    unnest([
        {
            metric: 'precision_micro',
            tp: total
            * _sf_ratio(1 - _sf_ratio(tp_total, tp_total + fp_total), tp_total + fp_total),
            fp: total * _sf_ratio(-_sf_ratio(tp_total, tp_total + fp_total), tp_total + fp_total),
            fn: 0,
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'precision_macro',
            tp: total
            * (
                _sf_ratio(1, class_count)
                * coalesce(_sf_ratio(1 - _sf_ratio(tp, tp + fp), tp + fp), 0)
            ),
            fp: total
            * (
                _sf_ratio(1, class_count) * coalesce(_sf_ratio(-_sf_ratio(tp, tp + fp), tp + fp), 0)
            ),
            fn: 0,
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'precision_weighted',
            tp: total
            * (
                _sf_ratio(1, total)
                * coalesce(
                    _sf_ratio(tp, tp + fp)
                    + (tp + fn) * _sf_ratio(1 - _sf_ratio(tp, tp + fp), tp + fp),
                    0
                )
                + _sf_ratio(-_sf_ratio(weighted_precision_sum, total), total)
            ),
            fp: total
            * (
                _sf_ratio(1, total)
                * coalesce((tp + fn) * _sf_ratio(-_sf_ratio(tp, tp + fp), tp + fp), 0)
            ),
            fn: total
            * (
                _sf_ratio(1, total) * coalesce(_sf_ratio(tp, tp + fp), 0)
                + _sf_ratio(-_sf_ratio(weighted_precision_sum, total), total)
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'recall_micro',
            tp: total
            * _sf_ratio(1 - _sf_ratio(tp_total, tp_total + fn_total), tp_total + fn_total),
            fp: 0,
            fn: total * _sf_ratio(-_sf_ratio(tp_total, tp_total + fn_total), tp_total + fn_total),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'recall_macro',
            tp: total
            * (
                _sf_ratio(1, class_count)
                * coalesce(_sf_ratio(1 - _sf_ratio(tp, tp + fn), tp + fn), 0)
            ),
            fp: 0,
            fn: total
            * (
                _sf_ratio(1, class_count) * coalesce(_sf_ratio(-_sf_ratio(tp, tp + fn), tp + fn), 0)
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'recall_weighted',
            tp: total
            * (
                _sf_ratio(1, total)
                * coalesce(
                    _sf_ratio(tp, tp + fn)
                    + (tp + fn) * _sf_ratio(1 - _sf_ratio(tp, tp + fn), tp + fn),
                    0
                )
                + _sf_ratio(-_sf_ratio(weighted_recall_sum, total), total)
            ),
            fp: 0,
            fn: total
            * (
                _sf_ratio(1, total)
                * coalesce(
                    _sf_ratio(tp, tp + fn)
                    + (tp + fn) * _sf_ratio(-_sf_ratio(tp, tp + fn), tp + fn),
                    0
                )
                + _sf_ratio(-_sf_ratio(weighted_recall_sum, total), total)
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'f1_micro',
            tp: total
            * _sf_ratio(
                2 - _sf_ratio(2 * tp_total, 2 * tp_total + fp_total + fn_total) * 2,
                2 * tp_total + fp_total + fn_total
            ),
            fp: total
            * _sf_ratio(
                -_sf_ratio(2 * tp_total, 2 * tp_total + fp_total + fn_total),
                2 * tp_total + fp_total + fn_total
            ),
            fn: total
            * _sf_ratio(
                -_sf_ratio(2 * tp_total, 2 * tp_total + fp_total + fn_total),
                2 * tp_total + fp_total + fn_total
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'f1_macro',
            tp: total
            * (
                _sf_ratio(1, class_count)
                * coalesce(
                    _sf_ratio(2 - _sf_ratio(2 * tp, 2 * tp + fp + fn) * 2, 2 * tp + fp + fn), 0
                )
            ),
            fp: total
            * (
                _sf_ratio(1, class_count)
                * coalesce(_sf_ratio(-_sf_ratio(2 * tp, 2 * tp + fp + fn), 2 * tp + fp + fn), 0)
            ),
            fn: total
            * (
                _sf_ratio(1, class_count)
                * coalesce(_sf_ratio(-_sf_ratio(2 * tp, 2 * tp + fp + fn), 2 * tp + fp + fn), 0)
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'f1_weighted',
            tp: total
            * (
                _sf_ratio(1, total)
                * coalesce(
                    _sf_ratio(2 * tp, 2 * tp + fp + fn)
                    + (tp + fn)
                    * _sf_ratio(2 - _sf_ratio(2 * tp, 2 * tp + fp + fn) * 2, 2 * tp + fp + fn),
                    0
                )
                + _sf_ratio(-_sf_ratio(weighted_f1_sum, total), total)
            ),
            fp: total
            * (
                _sf_ratio(1, total)
                * coalesce(
                    (tp + fn) * _sf_ratio(-_sf_ratio(2 * tp, 2 * tp + fp + fn), 2 * tp + fp + fn), 0
                )
            ),
            fn: total
            * (
                _sf_ratio(1, total)
                * coalesce(
                    _sf_ratio(2 * tp, 2 * tp + fp + fn)
                    + (tp + fn) * _sf_ratio(-_sf_ratio(2 * tp, 2 * tp + fp + fn), 2 * tp + fp + fn),
                    0
                )
                + _sf_ratio(-_sf_ratio(weighted_f1_sum, total), total)
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'accuracy',
            tp: total * (_sf_ratio(1, total) + _sf_ratio(-_sf_ratio(tp_total, total), total)),
            fp: 0,
            fn: total * _sf_ratio(-_sf_ratio(tp_total, total), total),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'balanced_accuracy',
            tp: total
            * (
                _sf_ratio(1, label_count)
                * coalesce(_sf_ratio(1 - _sf_ratio(tp, tp + fn), tp + fn), 0)
            ),
            fp: 0,
            fn: total
            * (
                _sf_ratio(1, label_count) * coalesce(_sf_ratio(-_sf_ratio(tp, tp + fn), tp + fn), 0)
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'mcc',
            tp: total
            * (
                _sf_ratio(1, _sf_sqrt(label_spread * called_spread))
                * (
                    _sf_ratio(1, total) * _sf_ratio(total - (tp + fn) - fp, total)
                    + _sf_ratio(tp, total) * _sf_ratio(-1, total)
                )
                + _sf_ratio(
                    -(
                        _sf_ratio(covariance, _sf_sqrt(label_spread * called_spread))
                        * _sf_ratio(called_spread, 2 * _sf_sqrt(label_spread * called_spread))
                    ),
                    _sf_sqrt(label_spread * called_spread)
                )
                * (
                    _sf_ratio(1, total) * _sf_ratio(total - (tp + fn), total)
                    + _sf_ratio(tp + fn, total) * _sf_ratio(-1, total)
                )
                + _sf_ratio(
                    -(
                        _sf_ratio(covariance, _sf_sqrt(label_spread * called_spread))
                        * _sf_ratio(label_spread, 2 * _sf_sqrt(label_spread * called_spread))
                    ),
                    _sf_sqrt(label_spread * called_spread)
                )
                * (
                    _sf_ratio(1, total) * _sf_ratio(called_total - (tp + fp), total)
                    + _sf_ratio(tp + fp, total) * _sf_ratio(-1, total)
                )
            ),
            fp: total
            * (
                _sf_ratio(1, _sf_sqrt(label_spread * called_spread))
                * (
                    _sf_ratio(tp, total) * _sf_ratio(-1, total)
                    - _sf_ratio(1, total) * _sf_ratio(fn, total)
                )
                + _sf_ratio(
                    -(
                        _sf_ratio(covariance, _sf_sqrt(label_spread * called_spread))
                        * _sf_ratio(label_spread, 2 * _sf_sqrt(label_spread * called_spread))
                    ),
                    _sf_sqrt(label_spread * called_spread)
                )
                * (
                    _sf_ratio(1, total) * _sf_ratio(called_total - (tp + fp), total)
                    + _sf_ratio(tp + fp, total) * _sf_ratio(-1, total)
                )
            ),
            fn: total
            * (
                _sf_ratio(1, _sf_sqrt(label_spread * called_spread))
                * (
                    _sf_ratio(tp, total) * _sf_ratio(-1, total)
                    - _sf_ratio(fp, total) * _sf_ratio(1, total)
                )
                + _sf_ratio(
                    -(
                        _sf_ratio(covariance, _sf_sqrt(label_spread * called_spread))
                        * _sf_ratio(called_spread, 2 * _sf_sqrt(label_spread * called_spread))
                    ),
                    _sf_sqrt(label_spread * called_spread)
                )
                * (
                    _sf_ratio(1, total) * _sf_ratio(total - (tp + fn), total)
                    + _sf_ratio(tp + fn, total) * _sf_ratio(-1, total)
                )
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'kappa',
            tp: total
            * (
                _sf_ratio(1, chance_mismatch)
                * (
                    _sf_ratio(1, total) * _sf_ratio(total - (tp + fn) - fp, total)
                    + _sf_ratio(tp, total) * _sf_ratio(-1, total)
                )
                + _sf_ratio(-_sf_ratio(covariance, chance_mismatch), chance_mismatch)
                * (
                    _sf_ratio(1, total) * _sf_ratio(called_total - (tp + fp), total)
                    + _sf_ratio(tp + fn, total) * _sf_ratio(-1, total)
                )
            ),
            fp: total
            * (
                _sf_ratio(1, chance_mismatch)
                * (
                    _sf_ratio(tp, total) * _sf_ratio(-1, total)
                    - _sf_ratio(1, total) * _sf_ratio(fn, total)
                )
                + _sf_ratio(-_sf_ratio(covariance, chance_mismatch), chance_mismatch)
                * (_sf_ratio(tp + fn, total) * _sf_ratio(-1, total))
            ),
            fn: total
            * (
                _sf_ratio(1, chance_mismatch)
                * (
                    _sf_ratio(tp, total) * _sf_ratio(-1, total)
                    - _sf_ratio(fp, total) * _sf_ratio(1, total)
                )
                + _sf_ratio(-_sf_ratio(covariance, chance_mismatch), chance_mismatch)
                * (_sf_ratio(1, total) * _sf_ratio(called_total - (tp + fp), total))
            ),
            distance: 0,
            squared_distance: 0
        },
        {
            metric: 'kappa_linear',
            tp: total
            * (
                -_sf_ratio(-_sf_ratio(distance_total, chance_distance), chance_distance)
                * coalesce(
                    _sf_ratio(
                        (grade - lowest_grade) * (2 * called_below - called_total)
                        - (2 * called_moment_below - called_moment),
                        called_total
                    )
                    + _sf_ratio(
                        (grade - lowest_grade) * (2 * label_below - total)
                        - (2 * label_moment_below - label_moment),
                        total
                    ),
                    0
                )
            ),
            fp: total
            * (
                -_sf_ratio(-_sf_ratio(distance_total, chance_distance), chance_distance)
                * coalesce(
                    _sf_ratio(
                        (grade - lowest_grade) * (2 * label_below - total)
                        - (2 * label_moment_below - label_moment),
                        total
                    ),
                    0
                )
            ),
            fn: total
            * (
                -_sf_ratio(-_sf_ratio(distance_total, chance_distance), chance_distance)
                * coalesce(
                    _sf_ratio(
                        (grade - lowest_grade) * (2 * called_below - called_total)
                        - (2 * called_moment_below - called_moment),
                        called_total
                    ),
                    0
                )
            ),
            distance: total * -_sf_ratio(1, chance_distance),
            squared_distance: 0
        },
        {
            metric: 'kappa_quadratic',
            tp: total
            * (
                -_sf_ratio(
                    -_sf_ratio(squared_distance_total, chance_squared_distance),
                    chance_squared_distance
                )
                * coalesce(
                    (grade - lowest_grade) * (grade - lowest_grade)
                    + _sf_ratio(
                        called_second_moment - 2 * (grade - lowest_grade) * called_moment,
                        called_total
                    )
                    + (
                        (grade - lowest_grade) * (grade - lowest_grade)
                        + _sf_ratio(
                            label_second_moment - 2 * (grade - lowest_grade) * label_moment, total
                        )
                    ),
                    0
                )
            ),
            fp: total
            * (
                -_sf_ratio(
                    -_sf_ratio(squared_distance_total, chance_squared_distance),
                    chance_squared_distance
                )
                * coalesce(
                    (grade - lowest_grade) * (grade - lowest_grade)
                    + _sf_ratio(
                        label_second_moment - 2 * (grade - lowest_grade) * label_moment, total
                    ),
                    0
                )
            ),
            fn: total
            * (
                -_sf_ratio(
                    -_sf_ratio(squared_distance_total, chance_squared_distance),
                    chance_squared_distance
                )
                * coalesce(
                    (grade - lowest_grade) * (grade - lowest_grade)
                    + _sf_ratio(
                        called_second_moment - 2 * (grade - lowest_grade) * called_moment,
                        called_total
                    ),
                    0
                )
            ),
            distance: 0,
            squared_distance: total * -_sf_ratio(1, chance_squared_distance)
        }
    ]) AS slope
FROM query_table(agreed);

-- The mean of -ln(probability given to the true class), clipped at the Float64 epsilon.
CREATE OR REPLACE MACRO _sf_multiclass_log_loss_term(
    loss, chance, squares, above, tied, k
) AS
    loss;

-- The mean of each row's squared errors, summed over the classes: from 0 to 2.
CREATE OR REPLACE MACRO _sf_multiclass_brier_term(
    loss, chance, squares, above, tied, k
) AS
    squares - chance * chance + (1 - chance) * (1 - chance);

-- How often the true class is among the `k` most probable. Tied classes share the credit.
CREATE OR REPLACE MACRO _sf_multiclass_top_k_accuracy_term(
    loss, chance, squares, above, tied, k
) AS
    _sf_clip(_sf_ratio(k - above, tied), 0, 1);

CREATE OR REPLACE MACRO _sf_mean_by(mass, term) AS _sf_ratio(sum(mass * term), sum(mass));

-- The means over rows, of which `count` have these numbers of `tp`, `fp` and `fn` tags.
CREATE OR REPLACE MACRO _sf_sample_means(shapes) AS TABLE
SELECT
    segment,
    _sf_mean_by(count, CASE WHEN fp + fn = 0 THEN 1 ELSE 0 END) AS subset_accuracy,
    _sf_mean_by(count, fp + fn) AS wrong_tags,
    _sf_mean_by(
        count, CASE WHEN tp + fp + fn = 0 THEN 1 ELSE coalesce(_sf_ratio(tp, tp + fp), 0) END
    ) AS precision_samples,
    _sf_mean_by(
        count, CASE WHEN tp + fp + fn = 0 THEN 1 ELSE coalesce(_sf_ratio(tp, tp + fn), 0) END
    ) AS recall_samples,
    _sf_mean_by(
        count,
        CASE WHEN tp + fp + fn = 0 THEN 1 ELSE coalesce(_sf_ratio(2 * tp, 2 * tp + fp + fn), 0) END
    ) AS f1_samples,
    _sf_mean_by(
        count, CASE WHEN tp + fp + fn = 0 THEN 1 ELSE coalesce(_sf_ratio(tp, tp + fp + fn), 0) END
    ) AS jaccard_samples
FROM query_table(shapes)
GROUP BY segment;

CREATE OR REPLACE MACRO _sf_hamming_loss(wrong_tags, tag_count) AS _sf_ratio(wrong_tags, tag_count);

CREATE OR REPLACE MACRO _sf_multilabel_metrics() AS
    ['subset_accuracy', 'hamming_loss', 'f1_micro', 'f1_macro', 'f1_samples', 'jaccard_samples'];

CREATE OR REPLACE MACRO _sf_row_sum_tolerance() AS 0.0100001;

CREATE OR REPLACE MACRO _sf_multiclass_definitions() AS [
    ('accuracy', 'tallies', 'scores', true, 0, 1, 'all', NULL, NULL),
    ('balanced_accuracy', 'tallies', 'scores', true, 0, 1, NULL, NULL, NULL),
    ('mcc', 'tallies', 'scores', true, -1, 1, NULL, NULL, NULL),
    ('kappa', 'tallies', 'scores', true, -1, 1, NULL, NULL, NULL),
    ('kappa_linear', 'grades', 'scores', true, -1, 1, NULL, NULL, NULL),
    ('kappa_quadratic', 'grades', 'scores', true, -1, 1, NULL, NULL, NULL),
    ('precision_micro', 'tallies', 'scores', true, 0, 1, 'all', NULL, NULL),
    ('precision_macro', 'tallies', 'scores', true, 0, 1, NULL, NULL, NULL),
    ('precision_weighted', 'tallies', 'scores', true, 0, 1, NULL, NULL, NULL),
    ('recall_micro', 'tallies', 'scores', true, 0, 1, 'all', NULL, NULL),
    ('recall_macro', 'tallies', 'scores', true, 0, 1, NULL, NULL, NULL),
    ('recall_weighted', 'tallies', 'scores', true, 0, 1, 'all', NULL, NULL),
    ('f1_micro', 'tallies', 'scores', true, 0, 1, 'all', NULL, NULL),
    ('f1_macro', 'tallies', 'scores', true, 0, 1, NULL, NULL, NULL),
    ('f1_weighted', 'tallies', 'scores', true, 0, 1, NULL, NULL, NULL),
    ('log_loss', 'mean', 'distribution', true, 0, NULL, NULL, NULL, NULL),
    ('brier', 'mean', 'distribution', true, 0, 2, NULL, NULL, NULL),
    ('top_k_accuracy', 'mean', 'scores', true, 0, 1, 'all', 'top_k_accuracy@3', NULL),
    ('roc_auc_macro', 'area', 'scores', false, 0, 1, NULL, NULL, NULL),
    ('roc_auc_weighted', 'area', 'scores', false, 0, 1, NULL, NULL, NULL),
    ('roc_auc_ovo', 'area', 'scores', false, 0, 1, NULL, NULL, NULL),
    (
        'calibration_error',
        'calibration',
        'probabilities',
        false,
        0,
        1,
        NULL,
        'calibration_error@20',
        '10'
    )
]::STRUCT(
    name VARCHAR,
    kind VARCHAR,
    rule VARCHAR,
    has_interval BOOLEAN,
    lowest DOUBLE,
    highest DOUBLE,
    among VARCHAR,
    usage VARCHAR,
    preset VARCHAR
)[];

CREATE OR REPLACE MACRO _sf_multiclass_defaults(has_probabilities) AS CASE
    WHEN has_probabilities
        THEN [
            'accuracy',
            'balanced_accuracy',
            'precision_macro',
            'recall_macro',
            'f1_macro',
            'f1_weighted',
            'mcc',
            'kappa',
            'log_loss',
            'brier',
            'roc_auc_macro',
            'roc_auc_weighted'
        ]
    ELSE [
        'accuracy',
        'balanced_accuracy',
        'precision_macro',
        'recall_macro',
        'f1_macro',
        'f1_weighted',
        'mcc',
        'kappa'
    ]
END;
