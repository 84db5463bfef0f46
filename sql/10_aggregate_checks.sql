-- The input rules, applied to a group of an aggregate macro.

-- True, or raises. `prediction_check` is the rule that this metric has for its predictions.
CREATE OR REPLACE MACRO _sf_check_rows(label, prediction, weight, positive, prediction_check) AS
    bool_and(CASE
        WHEN NOT _sf_is_used(label, prediction, weight) THEN true
        WHEN _sf_check_label(label, positive, 'the label')
            THEN _sf_check_weight(weight, 'the weight') AND prediction_check
    END) IS NOT false;

CREATE OR REPLACE MACRO _sf_other_classes(value, is_used, positive) AS
    _sf_extremes(value, positive IS NOT NULL AND is_used AND NOT _sf_is_positive(value, positive));

-- The type of the default is known while the query is planned, which drops these aggregates.
CREATE OR REPLACE MACRO _sf_check_two_classes(others, positive, title) AS CASE
    WHEN typeof(any_value(positive)) = '"NULL"' THEN true
    ELSE [
        _sf_check_others(_sf_seen['others'], _sf_seen['named'], title)
        FOR _sf_seen IN [{others: others, named: any_value(positive)}]
    ][1]
END;

CREATE OR REPLACE MACRO _sf_check_scored_group(label, score, weight, positive, score_check) AS
    _sf_check_rows(label, score, weight, positive, score_check)
    AND _sf_check_two_classes(
        _sf_other_classes(label, _sf_is_used(label, score, weight), positive), positive, 'the label'
    );

-- A threshold that is NULL in every row says that the predictions are hard labels.
CREATE OR REPLACE MACRO _sf_check_called_group(label, prediction, threshold, weight, positive) AS
    _sf_check_rows(label, prediction, weight, positive, CASE
        WHEN threshold IS NOT NULL THEN _sf_check_threshold(threshold, 'the threshold')
            AND _sf_check_number(prediction, 'the score')
        WHEN typeof(threshold) <> '"NULL"' AND _sf_is_fractional(prediction)
            THEN _sf_refuse_no_threshold('the threshold')
        ELSE _sf_check_hard_prediction(label, prediction, positive, 'the prediction')
    END)
    AND CASE
        WHEN bool_or(threshold IS NULL AND _sf_is_used(label, prediction, weight))
            AND count(threshold) > 0 THEN _sf_refuse_no_threshold('the threshold')
        ELSE true
    END
    AND _sf_check_two_classes(
        _sf_other_classes(label, _sf_is_used(label, prediction, weight), positive)
        || _sf_other_classes(
            prediction, threshold IS NULL AND _sf_is_used(label, prediction, weight), positive
        ),
        positive,
        'the label, with any hard prediction,'
    );
