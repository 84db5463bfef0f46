-- The steps of the table macros follow. Each is plain SQL over a table whose name it is given, and
-- DuckDB computes only the columns that a query reads. This file has each row's part in a sum.

-- `readings` has `segment, label, weight, score` and `is_called`, the baseline's twins of the last
-- two, and `is_used`. Without a baseline, a model is its own.
CREATE OR REPLACE MACRO _sf_classified(readings, positive_class) AS TABLE
SELECT
    *,
    if(is_used, _sf_is_positive(label, positive_class), NULL) AS is_positive,
    if(is_used, _sf_real(weight), 0) AS row_weight,
    if(is_used, _sf_real(score), 0) AS probability,
    if(is_used, _sf_real(baseline_score), 0) AS baseline_probability
FROM query_table(readings)
WHERE _sf_real(weight) IS DISTINCT FROM 0;

-- What each of those rows adds to each class, and its terms. `positive_v` and `negative_v` are its
-- part in a variance.
CREATE OR REPLACE MACRO _sf_weighed(classified, is_weighted, is_frequency) AS TABLE
SELECT
    *,
    if(is_positive, if(is_weighted, row_weight, 1), 0) AS positive,
    if(NOT is_positive, if(is_weighted, row_weight, 1), 0) AS negative,
    if(is_frequency OR NOT is_weighted, positive, positive * row_weight) AS positive_v,
    if(is_frequency OR NOT is_weighted, negative, negative * row_weight) AS negative_v,
    if(is_frequency, row_weight, is_used::DOUBLE) AS size,
    is_called::DOUBLE AS called,
    baseline_is_called::DOUBLE AS baseline_called,
    _sf_row_loss(is_positive, probability) AS loss,
    _sf_row_loss(is_positive, baseline_probability) AS baseline_loss,
    _sf_row_squared_error(is_positive, probability) AS squared_error,
    _sf_row_squared_error(is_positive, baseline_probability) AS baseline_squared_error
FROM query_table(classified);

CREATE OR REPLACE MACRO _sf_dot(row_weight, term) AS coalesce(sum(row_weight * term), 0);

-- An aggregate. `is_hard` says that a row's predictions are classes too.
CREATE OR REPLACE MACRO _sf_check_group_classes(
    label, score, baseline_score, is_positive, is_called, baseline_is_called, is_hard,
    positive_class, title
) AS [
    _sf_check_others(_sf_others, positive_class, title)
    FOR _sf_others IN [list_concat(
        _sf_extremes(label, NOT is_positive),
        _sf_extremes(score, is_hard AND NOT is_called),
        _sf_extremes(baseline_score, is_hard AND NOT baseline_is_called)
    )]
][1];

-- The default threshold must divide scores that are no probabilities.
CREATE OR REPLACE MACRO _sf_check_two_sides(lowest, highest, title) AS CASE
    WHEN (lowest >= 0.5 AND highest > 1) OR (lowest < 0 AND highest < 0.5) THEN _sf_broken(
        _sf_says_one_sided(
            title, printf('%g', lowest), printf('%g', highest),
            if(highest < 0.5, 'negative', 'positive')
        )
    )
    ELSE true
END;

CREATE OR REPLACE MACRO _sf_range(is_used, score) AS
    [min(if(is_used, score, NULL)), max(if(is_used, score, NULL))];

-- One row, which is true. `ranges` has parts of each `model`, with their `scores`' range.
CREATE OR REPLACE MACRO _sf_divided(ranges, titles, baseline_title) AS TABLE
SELECT bool_and(is_divided) IS NOT false FROM (
    SELECT
        _sf_check_two_sides(min(scores[1]), max(scores[2]), _sf_nth(titles, model))
        AND _sf_check_two_sides(
            min(baseline_scores[1]), max(baseline_scores[2]),
            coalesce(baseline_title, _sf_nth(titles, model))
        ) AS is_divided
    FROM query_table(ranges)
    GROUP BY model
);

CREATE OR REPLACE MACRO _sf_count_unpredicted(label, score, baseline_score, weight) AS
    count(nullif(_sf_is_used(label, baseline_score, weight) AND score IS NULL, false));
