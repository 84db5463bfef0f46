-- Aggregate macros of the confusion counts.
--
--     SELECT country, sf_f1(y, p, threshold := 0.4, weight := w) FROM t GROUP BY ROLLUP (country);
--
-- Without `threshold`, a prediction is a hard label, coded like the label. With it, a prediction is
-- a score, and is positive when score >= threshold.

CREATE OR REPLACE MACRO _sf_cells(is_positive, is_called, weight) AS {
    tp: coalesce(sum(if(is_positive AND is_called, weight, 0)), 0),
    fp: coalesce(sum(if(is_called AND NOT is_positive, weight, 0)), 0),
    fn: coalesce(sum(if(is_positive AND NOT is_called, weight, 0)), 0),
    tn: coalesce(sum(if(NOT (is_positive OR is_called), weight, 0)), 0)
};

CREATE OR REPLACE MACRO _sf_counts(label, prediction, threshold, weight, positive) AS CASE
    WHEN _sf_check_rows(label, prediction, weight, positive, CASE
        WHEN threshold IS NULL
            THEN _sf_check_hard_prediction(label, prediction, positive, 'the prediction')
        ELSE _sf_check_threshold(threshold) AND _sf_check_number(prediction, 'the score')
    END)
    AND _sf_check_others(
        _sf_other_classes(label, _sf_is_used(label, prediction, weight), positive)
        || _sf_other_classes(
            prediction, threshold IS NULL AND _sf_is_used(label, prediction, weight), positive
        ),
        positive,
        'the label, with any hard prediction,'
    )
    THEN _sf_cells(
        _sf_is_positive(label, positive),
        _sf_is_called(prediction, threshold, positive),
        _sf_weight_if(true, label, prediction, weight)
    )
END;

-- STRUCT(tp, fp, fn, tn): BIGINT counts, or DOUBLE sums of weights.
CREATE OR REPLACE MACRO sf_confusion
    (label, prediction, threshold := NULL, positive := NULL) AS
        _sf_counts(label, prediction, threshold, 1, positive)
            ::STRUCT(tp BIGINT, fp BIGINT, fn BIGINT, tn BIGINT),
    -- Having no default, `weight` must come before `threshold`, unlike in the other macros.
    -- `_sf_unnamed` catches a call by position, which would swap the two.
    (label, prediction, weight, _sf_unnamed := NULL, threshold := NULL, positive := NULL) AS if(
        count(_sf_unnamed) = 0,
        _sf_counts(label, prediction, threshold, weight, positive),
        _sf_fail('sf_confusion takes threshold and weight by name, such as weight := w.')
    );

-- The share of predictions that are right.
CREATE OR REPLACE MACRO sf_accuracy(
    label, prediction, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_c: _sf_accuracy(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The share of predicted positives that are positive.
CREATE OR REPLACE MACRO sf_precision(
    label, prediction, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_c: _sf_precision(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The share of positives that are predicted positive.
CREATE OR REPLACE MACRO sf_recall(
    label, prediction, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_c: _sf_recall(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The harmonic mean of precision and recall.
CREATE OR REPLACE MACRO sf_f1(label, prediction, threshold := NULL, weight := 1, positive := NULL)
AS invoke(
    lambda _sf_c: _sf_f1(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The share of negatives that are predicted negative.
CREATE OR REPLACE MACRO sf_specificity(
    label, prediction, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_c: _sf_specificity(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The share of predicted negatives that are negative.
CREATE OR REPLACE MACRO sf_npv(label, prediction, threshold := NULL, weight := 1, positive := NULL)
AS invoke(
    lambda _sf_c: _sf_npv(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The share of negatives that are predicted positive.
CREATE OR REPLACE MACRO sf_fpr(label, prediction, threshold := NULL, weight := 1, positive := NULL)
AS invoke(
    lambda _sf_c: _sf_fpr(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The share of positives that are predicted negative.
CREATE OR REPLACE MACRO sf_fnr(label, prediction, threshold := NULL, weight := 1, positive := NULL)
AS invoke(
    lambda _sf_c: _sf_fnr(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The mean of recall and specificity.
CREATE OR REPLACE MACRO sf_balanced_accuracy(
    label, prediction, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_c: _sf_balanced_accuracy(_sf_c),
    _sf_counts(label, prediction, threshold, weight, positive)
);

-- Matthews' correlation between labels and predictions.
CREATE OR REPLACE MACRO sf_mcc(label, prediction, threshold := NULL, weight := 1, positive := NULL)
AS invoke(
    lambda _sf_c: _sf_mcc(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- Cohen's kappa: agreement beyond what chance would give.
CREATE OR REPLACE MACRO sf_kappa(
    label, prediction, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_c: _sf_kappa(_sf_c), _sf_counts(label, prediction, threshold, weight, positive)
);

-- The F-score that holds recall `beta` times as important as precision.
CREATE OR REPLACE MACRO sf_fbeta(
    label, prediction, beta, threshold := NULL, weight := 1, positive := NULL
) AS invoke(
    lambda _sf_f: _sf_fbeta(_sf_f.counts, _sf_f.beta_squared),
    {
        counts: _sf_counts(label, prediction, threshold, weight, positive),
        beta_squared: CASE
            WHEN beta >= 0 AND isfinite(beta::DOUBLE) THEN pow(beta, 2)
            ELSE _sf_fail(concat('beta is ', beta, ', but must be finite and >= 0'))
        END
    }
);
