-- What the aggregate macros share: the input rules, applied to a group.
--
-- `invoke(lambda name: ..., value)` names a value, so that it is computed once. A caller's
-- expression never goes inside a lambda, whose parameter could hide one of their columns.

-- True, or raises. `prediction_check` is the rule that this metric has for its predictions.
CREATE OR REPLACE MACRO _sf_check_rows(label, prediction, weight, positive, prediction_check) AS
    bool_and(CASE
        WHEN NOT _sf_is_used(label, prediction, weight) THEN true
        WHEN _sf_check_label(label, positive, 'the label')
            THEN _sf_check_weight(weight, 'the weight') AND prediction_check
    END) IS NOT false;

-- The lowest and highest value, other than the positive class, among the rows that `is_used` picks.
CREATE OR REPLACE MACRO _sf_other_classes(value, is_used, positive) AS invoke(
    lambda _sf_ends: [_sf_class_text(_sf_end) FOR _sf_end IN _sf_ends],
    [
        min(if(positive IS NOT NULL AND is_used AND NOT _sf_is_positive(value, positive),
               value, NULL)),
        max(if(positive IS NOT NULL AND is_used AND NOT _sf_is_positive(value, positive),
               value, NULL))
    ]
);

CREATE OR REPLACE MACRO _sf_check_others(others, positive, title) AS invoke(
    lambda _sf_seen: _sf_check_two_classes(
        list_min(_sf_seen.classes), list_max(_sf_seen.classes), _sf_seen.named, title
    ),
    {classes: others, named: any_value(positive)}
);

CREATE OR REPLACE MACRO _sf_check_scored_group(label, score, weight, positive, score_check) AS
    _sf_check_rows(label, score, weight, positive, score_check)
    AND _sf_check_others(
        _sf_other_classes(label, _sf_is_used(label, score, weight), positive), positive, 'the label'
    );

-- The weight of a row that is used and meets the condition, and otherwise 0.
CREATE OR REPLACE MACRO _sf_weight_if(condition, label, prediction, weight) AS
    if(_sf_is_used(label, prediction, weight) AND condition, _sf_real(weight), 0);
