-- The input rules. Each `_sf_check_*` is true, or raises an error that names the cause.
-- `title` is what the error calls the column, such as "label 'y'".

CREATE OR REPLACE MACRO _sf_fail(message) AS error('scoreframe: ' || message);

CREATE OR REPLACE MACRO _sf_refuse(title, value, advice) AS _sf_fail(concat(
    title, ' holds ', if(_sf_is_number(value), value::VARCHAR, '''' || value::VARCHAR || ''''),
    advice
));

CREATE OR REPLACE MACRO _sf_refuse_nan(title) AS
    _sf_fail(title || ' holds NaN; turn NaN into null to skip those rows');

CREATE OR REPLACE MACRO _sf_check_number(value, title) AS CASE
    WHEN NOT _sf_is_number(value) THEN _sf_fail(
        title || ' has type ' || typeof(value) || ', but must be numeric or Boolean; cast it'
    )
    WHEN _sf_is_nan(value) THEN _sf_refuse_nan(title)
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_check_label(value, positive, title) AS CASE
    WHEN _sf_is_nan(value) THEN _sf_refuse_nan(title)
    WHEN positive IS NULL AND NOT (_sf_is_number(value) AND _sf_real(value) IN (0, 1))
        THEN _sf_refuse(title, value,
            ', but must be Boolean or the numbers 0 and 1; '
            'name the positive class with positive :=, '
            'or use sf.multiclass (sf_multiclass_evaluate) for more than two classes')
    WHEN positive IS NOT NULL AND _sf_is_number(value)
        AND _sf_real(_sf_number_text(positive)) IS NULL
        THEN _sf_fail(concat(
            'positive is ''', positive, ''', but ', title, ' has type ', typeof(value),
            '; write the positive class as the labels do'))
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_check_hard_prediction(label, value, positive, title) AS CASE
    WHEN _sf_is_number(label) <> _sf_is_number(value) THEN _sf_fail(concat(
        title, ' has type ', typeof(value), ' and the label has type ', typeof(label),
        ', but hard predictions must be coded like the label; pass threshold := to cut scores'))
    WHEN _sf_is_fractional(value) AND NOT _sf_is_nan(value)
        THEN _sf_refuse(
            title, value, ', which is not a hard label; pass threshold := to cut scores'
        )
    ELSE _sf_check_label(value, positive, title)
END;

CREATE OR REPLACE MACRO _sf_check_probability(value, title) AS CASE
    WHEN _sf_check_number(value, title) AND _sf_real(value) BETWEEN 0 AND 1 THEN true
    WHEN _sf_is_nan(value) THEN _sf_refuse_nan(title)
    ELSE _sf_refuse(title, value,
        ', but log loss, Brier and calibration need probabilities in [0, 1]; '
        'for other scores, choose metrics := and threshold := to suit them')
END;

CREATE OR REPLACE MACRO _sf_check_weight(value, title) AS CASE
    WHEN NOT _sf_check_number(value, title) THEN false
    WHEN _sf_real(value) >= 0 AND isfinite(_sf_real(value)) THEN true
    ELSE _sf_refuse(title, value, '; weights must be finite and >= 0')
END;

CREATE OR REPLACE MACRO _sf_check_frequency(value, title) AS CASE
    WHEN NOT _sf_check_weight(value, title) THEN false
    WHEN _sf_is_fractional(value)
        THEN _sf_refuse(title, value, '; weight_kind := ''frequency'' takes whole numbers')
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_check_class(value, title) AS CASE
    WHEN _sf_is_nan(value) THEN _sf_refuse_nan(title)
    WHEN _sf_is_fractional(value)
        THEN _sf_refuse(title, value, ', which is not a class; pass predicted classes, not scores')
    ELSE true
END;

-- `lowest` and `highest` are the extremes of `_sf_other_class` in a group.
CREATE OR REPLACE MACRO _sf_check_two_classes(lowest, highest, positive, title) AS CASE
    WHEN positive IS NOT NULL AND lowest <> highest THEN _sf_fail(concat(
        title, ' may hold the positive class and one other value, but holds ''',
        lowest, ''' and ''', highest, ''' besides ''', positive, '''; correct the values or '
        'positive :=, or use sf.multiclass (sf_multiclass_evaluate) for more than two classes'))
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_check_threshold(threshold) AS CASE
    WHEN threshold IS NULL OR NOT isnan(_sf_real(threshold)) THEN true
    ELSE _sf_fail('threshold is ' || threshold::VARCHAR || ', but must be a number or NULL')
END;

-- Whether a row counts. Nothing checks a row that does not.
CREATE OR REPLACE MACRO _sf_is_used(label, prediction, weight) AS
    label IS NOT NULL AND prediction IS NOT NULL
    AND weight IS NOT NULL AND _sf_real(weight) IS DISTINCT FROM 0;
