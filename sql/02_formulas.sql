-- Formulas that turn sums into metrics. `c` is a STRUCT(tp, fp, fn, tn) of DOUBLEs, whose products
-- cannot overflow.

-- NULL, never NaN, where the metric is undefined.
CREATE OR REPLACE MACRO _sf_ratio(numerator, denominator) AS numerator / nullif(denominator, 0);

-- Sums of weights round, which can leave a share just outside [0, 1].
CREATE OR REPLACE MACRO _sf_clip(value, lowest, highest) AS
    CASE WHEN value < lowest THEN lowest WHEN value > highest THEN highest ELSE value END;

CREATE OR REPLACE MACRO _sf_accuracy(c) AS _sf_ratio(c.tp + c.tn, c.tp + c.tn + c.fp + c.fn);
CREATE OR REPLACE MACRO _sf_precision(c) AS _sf_ratio(c.tp, c.tp + c.fp);
CREATE OR REPLACE MACRO _sf_recall(c) AS _sf_ratio(c.tp, c.tp + c.fn);
CREATE OR REPLACE MACRO _sf_specificity(c) AS _sf_ratio(c.tn, c.tn + c.fp);
CREATE OR REPLACE MACRO _sf_npv(c) AS _sf_ratio(c.tn, c.tn + c.fn);
CREATE OR REPLACE MACRO _sf_fpr(c) AS _sf_ratio(c.fp, c.tn + c.fp);
CREATE OR REPLACE MACRO _sf_fnr(c) AS _sf_ratio(c.fn, c.tp + c.fn);
CREATE OR REPLACE MACRO _sf_balanced_accuracy(c) AS (_sf_recall(c) + _sf_specificity(c)) / 2;

CREATE OR REPLACE MACRO _sf_fbeta(c, beta_squared) AS
    _sf_ratio((1 + beta_squared) * c.tp, (1 + beta_squared) * c.tp + beta_squared * c.fn + c.fp);

CREATE OR REPLACE MACRO _sf_f1(c) AS _sf_fbeta(c, 1);

CREATE OR REPLACE MACRO _sf_covariance(c) AS c.tp * c.tn - c.fp * c.fn;

CREATE OR REPLACE MACRO _sf_mcc(c) AS _sf_ratio(
    _sf_covariance(c),
    sqrt(((c.tp + c.fp) * (c.fn + c.tn)) * ((c.tp + c.fn) * (c.fp + c.tn)))
);

CREATE OR REPLACE MACRO _sf_kappa(c) AS _sf_ratio(
    2 * _sf_covariance(c),
    (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)
);

-- One row's losses. Log loss clips at the DOUBLE epsilon, whatever the column's type.
CREATE OR REPLACE MACRO _sf_surprise(chance_of_truth) AS
    -ln(least(greatest(chance_of_truth, 2.220446049250313e-16), 1 - 2.220446049250313e-16));

CREATE OR REPLACE MACRO _sf_row_log_loss(is_positive, probability) AS
    _sf_surprise(if(is_positive, probability, 1 - probability));

CREATE OR REPLACE MACRO _sf_row_brier(is_positive, probability) AS
    (probability - is_positive::DOUBLE) * (probability - is_positive::DOUBLE);

-- At one score, `tp` and `fp` weigh the rows at or above it, and `tied` the negatives just at it.
-- The negatives that outrank a positive there, a tie counting half:
CREATE OR REPLACE MACRO _sf_outranking(fp, tied) AS fp - tied / 2;

CREATE OR REPLACE MACRO _sf_gap(tp, fp, positives, negatives) AS
    abs(_sf_ratio(tp, positives) - _sf_ratio(fp, negatives));

-- From the sums, over the positives, of `_sf_outranking` and of the precision at their scores.
CREATE OR REPLACE MACRO _sf_roc_auc(outranking_sum, positives, negatives) AS
    _sf_clip(1 - _sf_ratio(_sf_ratio(outranking_sum, negatives), positives), 0, 1);

CREATE OR REPLACE MACRO _sf_average_precision(precision_sum, positives) AS
    _sf_clip(_sf_ratio(precision_sum, positives), 0, 1);
