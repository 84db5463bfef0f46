-- Rows of probabilities, each as a list `probabilities`: their rules, their terms and their areas.

CREATE OR REPLACE MACRO _sf_refuse_forecast(title, value) AS _sf_broken(concat(
    title, ' has type ', typeof(value), ', but probabilities must be a numeric column for each of ',
    'two or more classes, or a column of lists of numbers'
));

-- One class's column.
CREATE OR REPLACE MACRO _sf_probability(value, title) AS CASE
    WHEN _sf_is_number(value) THEN _sf_real(value)
    WHEN value IS NOT NULL THEN _sf_refuse_forecast(title, value)::DOUBLE
END;

-- A column of lists.
CREATE OR REPLACE MACRO _sf_probability_list(value, title) AS CASE
    WHEN _sf_is_list(value) AND _sf_holds_numbers(value) THEN TRY_CAST(value AS DOUBLE[])
    WHEN value IS NOT NULL THEN [_sf_refuse_forecast(title, value)::DOUBLE]
END;

-- The classes that an argument names, spelt as this label's are.
CREATE OR REPLACE MACRO _sf_named_like(label, names) AS if(
    _sf_is_number(label),
    [
        encode(CASE
            WHEN _sf_real(_sf_number_text(_sf_name)) % 1 = 0
                THEN _sf_number_text(_sf_name)::HUGEINT::VARCHAR
            ELSE _sf_name
        END)
        FOR _sf_name IN names
    ],
    _sf_as_bytes(names)
);

-- A list's faults lie at its ends, since NaN sorts last. `sources` has a title, or one for each.
CREATE OR REPLACE MACRO _sf_check_end(probabilities, probability, sources, rule) AS CASE
    WHEN probability BETWEEN 0 AND 1 OR (rule = 'scores' AND NOT isnan(probability)) THEN true
    WHEN isnan(probability)
        THEN _sf_refuse_nan(
            coalesce(sources[list_position(probabilities, probability)], sources[1])
        )
    ELSE _sf_broken(_sf_says_not_a_class_probability(
        coalesce(sources[list_position(probabilities, probability)], sources[1]), probability
    ))
END;

CREATE OR REPLACE MACRO _sf_check_probabilities(probabilities, names, sources, rule) AS CASE
    WHEN len(probabilities) < 2 OR len(probabilities) <> len(names)
        THEN _sf_broken(_sf_says_wrong_length(
            sources[1],
            len(probabilities),
            if(len(names) > 1, len(names)::VARCHAR, 'as many, two or more,')
        ))
    WHEN NOT _sf_check_end(probabilities, list_max(probabilities), sources, rule) THEN false
    WHEN NOT _sf_check_end(probabilities, list_min(probabilities), sources, rule) THEN false
    WHEN rule = 'distribution' AND abs(list_sum(probabilities) - 1) > _sf_row_sum_tolerance()
        THEN _sf_broken(_sf_says_bad_row_sum('the probabilities', list_sum(probabilities)))
    ELSE true
END;

-- The position of the label's class. Without `names`, the classes are 0, 1, 2...
CREATE OR REPLACE MACRO _sf_truth(label, names, width, title) AS CASE
    WHEN names IS NOT NULL THEN coalesce(
        list_position(names, _sf_class(label, title)),
        _sf_broken(_sf_says_no_probability(title, _sf_shown(label)))::INTEGER
    )
    WHEN _sf_is_number(label) AND _sf_check_class(label, title)
        AND _sf_real(label) BETWEEN 0 AND width - 1 THEN _sf_real(label)::INTEGER + 1
    ELSE _sf_broken(_sf_says_no_place(title, _sf_shown(label)))::INTEGER
END;

-- `readings` has the source's columns, `model, probabilities`, their classes' `names`, their
-- `sources`, and the `given` prediction. Without one, the first most probable class is predicted.
CREATE OR REPLACE MACRO _sf_forecasts(readings, has_predictions, rule, titles) AS TABLE
WITH _sf_judged AS (
    SELECT
        *,
        _sf_is_used(label, given, weight)
            AND (list_count(probabilities) = len(probabilities)) IS true AS is_used,
        list_position(probabilities, list_max(probabilities)) AS best
    FROM query_table(readings)
)
SELECT
    segment, model, cluster, weight, label, is_row, is_used, probabilities, best,
    true AS baseline,
    sources[1] AS title,
    CASE WHEN is_used THEN CASE
        WHEN _sf_check_probabilities(probabilities, names, sources, rule)
            THEN _sf_truth(label, names, len(probabilities), titles['label'])
    END END AS truth,
    CASE
        WHEN NOT is_used THEN NULL
        WHEN NOT has_predictions THEN coalesce(decode(names[best]), (best - 1)::VARCHAR)
        WHEN _sf_check_same_kind(label, given, titles['label'], _sf_nth(titles['models'], model))
            THEN decode(_sf_class(given, _sf_nth(titles['models'], model)))
    END AS prediction
FROM _sf_judged;

-- The forecasts again, if each model's lists are all of one length.
CREATE OR REPLACE MACRO _sf_even_forecasts(forecasts) AS TABLE
FROM query_table(forecasts)
WHERE (
    SELECT bool_and(is_even) FROM (
        SELECT CASE
            WHEN min(len(probabilities)) = max(len(probabilities)) THEN true
            ELSE _sf_broken(_sf_says_wrong_length(
                any_value(title), max(len(probabilities)), min(len(probabilities))
            ))
        END AS is_even
        FROM query_table(forecasts)
        WHERE truth IS NOT NULL
        GROUP BY model
    )
) IS NOT false;

-- The used rows, with what the means read of them.
CREATE OR REPLACE MACRO _sf_forecast_rows(forecasts) AS TABLE
SELECT
    {whole: segment, model: model} AS segment, cluster, probabilities, truth, best,
    _sf_real(weight) AS row_weight,
    probabilities[truth] AS probability,
    _sf_row_loss(true, probability) AS loss,
    list_sum([_sf_other * _sf_other FOR _sf_other IN probabilities]) AS squares,
    len([_sf_other FOR _sf_other IN probabilities IF _sf_other > probabilities[truth]])::DOUBLE
        AS above,
    len([_sf_other FOR _sf_other IN probabilities IF _sf_other = probabilities[truth]])::DOUBLE
        AS tied
FROM query_table(forecasts)
WHERE truth IS NOT NULL;

-- That of a binary model: how probable the best class is, and whether it is right.
CREATE OR REPLACE MACRO _sf_top_class_calibration(rows, bins) AS TABLE
WITH _sf_as_binary AS (
    SELECT segment, row_weight, probabilities[best] AS probability, best = truth AS is_positive
    FROM query_table(rows)
)
SELECT own.segment, _sf_calibration_error(reduced, total, 0, bins) AS value
FROM _sf_calibration_gap('_sf_as_binary', bins) AS gap
JOIN (SELECT segment, sum(row_weight) AS total FROM _sf_as_binary GROUP BY segment) AS own
    ON own.segment IS NOT DISTINCT FROM gap.segment;

-- One against the rest: each class of a segment is a binary segment of its own. Segments are
-- numbered first, since the width of what is sorted is the cost.
CREATE OR REPLACE MACRO _sf_class_areas(rows) AS TABLE
WITH _sf_numbered AS MATERIALIZED (
    SELECT segment, row_number() OVER () AS number
    FROM (SELECT DISTINCT segment FROM query_table(rows))
),
_sf_one_against_rest AS NOT MATERIALIZED (
    SELECT
        (number << 32) + class AS segment,
        score,
        class = truth AS is_positive,
        if(is_positive, row_weight, 0) AS positive,
        if(is_positive, 0, row_weight) AS negative,
        positive AS positive_v,
        negative AS negative_v
    FROM (
        SELECT
            number, truth, row_weight,
            unnest(probabilities) AS score, generate_subscripts(probabilities, 1) AS class
        FROM query_table(rows) AS item
        JOIN _sf_numbered AS own ON own.segment IS NOT DISTINCT FROM item.segment
    )
),
_sf_each_class AS (
    SELECT
        segment >> 32 AS number,
        sum(positive) AS support,
        _sf_roc_auc(
            sum(positive * _sf_roc_auc_reduced_at(fp, fp_above, negatives)),
            support,
            sum(gap + tied)
        ) AS area
    FROM _sf_places_by_run('_sf_one_against_rest')
    GROUP BY segment
)
SELECT
    any_value(segment) AS segment,
    avg(area) AS roc_auc_macro,
    _sf_mean_by(support, area) AS roc_auc_weighted
FROM _sf_each_class
JOIN _sf_numbered USING (number)
WHERE area IS NOT NULL
GROUP BY number;

-- Where every class has the same weight, the mean against the rest is the mean over all pairs.
CREATE OR REPLACE MACRO _sf_paired_areas(rows) AS TABLE
WITH _sf_balanced AS (
    SELECT
        segment, probabilities, truth,
        row_weight / sum(row_weight) OVER (PARTITION BY segment, truth) AS row_weight
    FROM query_table(rows)
)
SELECT segment, roc_auc_macro AS roc_auc_ovo FROM _sf_class_areas('_sf_balanced');
