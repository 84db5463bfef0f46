-- A group's additive sums, for the aggregate macros of threshold and probability metrics.

-- A row's weight, or NULL if it is skipped.
CREATE OR REPLACE MACRO _sf_used_weight(label, prediction, weight) AS
    if(label IS NULL OR prediction IS NULL, NULL, nullif(_sf_real(weight), 0));

CREATE OR REPLACE MACRO _sf_sum_if(condition, value) AS coalesce(sum(if(condition, value, 0)), 0);

CREATE OR REPLACE MACRO _sf_cells(is_positive, is_called, weight) AS {
    tp: _sf_sum_if(is_positive AND is_called, weight),
    fp: _sf_sum_if(is_called AND NOT is_positive, weight),
    fn: _sf_sum_if(is_positive AND NOT is_called, weight),
    tn: _sf_sum_if(NOT (is_positive OR is_called), weight)
};

CREATE OR REPLACE MACRO _sf_counts(label, prediction, threshold, weight, positive) AS CASE
    WHEN _sf_check_called_group(label, prediction, threshold, weight, positive) THEN _sf_cells(
        _sf_is_positive(label, positive),
        _sf_is_called(prediction, threshold, positive),
        _sf_used_weight(label, prediction, weight)
    )
END;

CREATE OR REPLACE MACRO _sf_class_sums(is_positive, weight, positive_term, negative_term) AS {
    positives: _sf_sum_if(is_positive, weight),
    negatives: _sf_sum_if(NOT is_positive, weight),
    positive_sum: _sf_sum_if(is_positive, weight * positive_term),
    negative_sum: _sf_sum_if(NOT is_positive, weight * negative_term)
};

-- The terms are what a row would add as a positive, and as a negative.
CREATE OR REPLACE MACRO _sf_term_sums(label, score, weight, positive, positive_term, negative_term)
AS CASE
    WHEN _sf_check_scored_group(
        label, score, weight, positive, _sf_check_probability(score, 'the score')
    )
    THEN _sf_class_sums(
        _sf_is_positive(label, positive),
        _sf_used_weight(label, score, weight),
        positive_term,
        negative_term
    )
END;

CREATE OR REPLACE MACRO sf_confusion
    (label, prediction, threshold := NULL, positive := NULL) AS
        _sf_counts(label, prediction, threshold, 1, positive)
            ::STRUCT(tp BIGINT, fp BIGINT, fn BIGINT, tn BIGINT),
    -- Having no default, `weight` must come before `threshold`, unlike in the other macros.
    -- `_sf_unnamed` catches a call by position, which would swap the two.
    (label, prediction, weight, _sf_unnamed := NULL, threshold := NULL, positive := NULL) AS CASE
        WHEN if(count(_sf_unnamed) = 0, true, _sf_broken(
            'sf_confusion takes threshold and weight by name, such as weight := w.'
        ))
        THEN _sf_counts(label, prediction, threshold, weight, positive)
    END;
COMMENT ON MACRO sf_confusion IS
    'STRUCT(tp, fp, fn, tn): BIGINT counts, or DOUBLE sums of weights.';
