-- Aggregate macros of predicted probabilities. Scores must lie in [0, 1].

-- The weighted mean of a loss, over the used rows that meet the condition.
CREATE OR REPLACE MACRO _sf_mean_loss(loss, condition, label, score, weight) AS _sf_ratio(
    sum(if(_sf_is_used(label, score, weight) AND condition, loss * _sf_real(weight), 0)),
    sum(_sf_weight_if(condition, label, score, weight))
);

CREATE OR REPLACE MACRO _sf_check_probability_group(label, score, weight, positive) AS
    _sf_check_scored_group(
        label, score, weight, positive, _sf_check_probability(score, 'the score')
    );

-- The mean of -ln(probability given to the true class).
CREATE OR REPLACE MACRO sf_log_loss(label, score, weight := 1, positive := NULL) AS CASE
    WHEN _sf_check_probability_group(label, score, weight, positive) THEN _sf_mean_loss(
        _sf_row_log_loss(_sf_is_positive(label, positive), _sf_real(score)),
        true, label, score, weight
    )
END;

-- The mean of the two classes' log losses.
CREATE OR REPLACE MACRO sf_balanced_log_loss(label, score, weight := 1, positive := NULL) AS CASE
    WHEN _sf_check_probability_group(label, score, weight, positive) THEN (
        _sf_mean_loss(
            _sf_row_log_loss(true, _sf_real(score)),
            _sf_is_positive(label, positive), label, score, weight
        )
        + _sf_mean_loss(
            _sf_row_log_loss(false, _sf_real(score)),
            NOT _sf_is_positive(label, positive), label, score, weight
        )
    ) / 2
END;

-- The mean squared difference between the probability and the label.
CREATE OR REPLACE MACRO sf_brier(label, score, weight := 1, positive := NULL) AS CASE
    WHEN _sf_check_probability_group(label, score, weight, positive) THEN _sf_mean_loss(
        _sf_row_brier(_sf_is_positive(label, positive), _sf_real(score)), true, label, score, weight
    )
END;
