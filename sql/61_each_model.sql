-- Templates of each model's plan: its rows, and the one pass that checks them and sums the totals.
-- Here `r` is an `_sf_evaluation`. The names of the baseline's sums have the `side` 'baseline_'.

-- Those of `_sf_source`: the models, the baseline or a stand-in, and the thresholds' columns.
CREATE OR REPLACE MACRO _sf_model_columns(r) AS list_concat(
    r.models,
    [coalesce(r.baseline, r.label)],
    list_sort(list_distinct([_sf_cut['name'] FOR _sf_cut IN r.thresholds]))
);

-- Those whose variances are wanted.
CREATE OR REPLACE MACRO _sf_terms(r, kinds) AS list_distinct([
    if(list_contains(kinds, _sf_m['kind']), _sf_m['term'], NULL) FOR _sf_m IN r.uncertain
]);

CREATE OR REPLACE MACRO _sf_row_moments_sql(r, terms, weights := 'positive_v, negative_v') AS
_sf_for_each(terms, if(
    r.slots.is_paired,
    '_sf_paired_row_moments(' || weights || ', {x}, baseline_{x}) AS {x}_moments',
    '_sf_row_moments(' || weights || ', {x}) AS {x}_moments'
));

-- Without a baseline, a model is its own. A constant weight costs nothing for each row.
CREATE OR REPLACE MACRO _sf_readings_template() AS $$
    SELECT
        segment,                                                  -- unless is_stacked
        model AS segment,                                         -- if is_stacked, unless has_keys
        struct_pack(whole := segment, model := model) AS segment, -- if is_stacked, if has_keys
        is_row, cluster, label, {weight} AS weight,
        prediction AS score,
        {baseline} AS baseline_score,
        false AS is_called,                                             -- unless is_cut
        _sf_is_positive(score, {positive}) AS is_called,                -- if is_hard
        _sf_passes(score, {threshold}) AS is_called,  -- if is_soft, unless is_widened
        _sf_widened_passes(score, own_type, {threshold}) AS is_called,  -- if is_soft, if is_widened
        is_called AS baseline_is_called,                                -- unless is_baseline_cut
        _sf_is_called(baseline_score, {baseline_threshold}, {positive}) -- if is_baseline_cut
            AS baseline_is_called,                                      -- if is_baseline_cut
        _sf_is_used(label, score, {weight}) AND baseline_score IS NOT NULL AS is_used,
        CASE WHEN is_used THEN
            _sf_check_label(label, {positive}, {label_title})
            AND {baseline_check}                                          -- if is_paired
            AND {check}
            AND _sf_check_widened(score, own_type, {title})               -- if is_widened
            AND _sf_check_threshold({threshold}, {threshold_title})       -- if has_column
            AND _sf_check_threshold(  -- if baseline_has_column
                {baseline_threshold}, {baseline_threshold_title}  -- if baseline_has_column
            )  -- if baseline_has_column
$$ || _sf_design_checks() || $$
        END AS is_valid
    FROM ({models})
$$;

-- The one pass that applies the input rules, and sums what needs no sort. Where rows are only
-- counted, differences are exact, and spare a sum each. An interval's steps name the four cells.
CREATE OR REPLACE MACRO _sf_totals_template() AS $$
    SELECT
        segment,
        count(is_positive) AS n,
        count(nullif(is_positive, false)) AS n_positive,
        count(nullif(is_row, false)) - n AS n_missing,
        _sf_count_unpredicted(  -- if is_paired
            label, score, baseline_score, weight  -- if is_paired
        ) AS n_unpredicted,  -- if is_paired
        n_positive::DOUBLE AS positives, n - positives AS negatives,    -- unless is_weighted
        sum(positive) AS positives, sum(negative) AS negatives,         -- if is_weighted
        {cells},                                                        -- if is_cut
        {counted_cells},  -- if is_cut, unless is_weighted
        {weighed_cells},                                                -- if is_cut, if is_weighted
        NULL::DOUBLE AS tp, NULL::DOUBLE AS fp,  -- if has_intervals, unless is_cut
        NULL::DOUBLE AS fn, NULL::DOUBLE AS tn,  -- if has_intervals, unless is_cut
        {sizes} AS sizes,  -- if has_intervals, unless is_clustered
        _sf_range(is_used, probability) AS scores,                      -- if may_miss_the_scores
        _sf_range(is_used, baseline_probability) AS baseline_scores,    -- if may_miss_the_scores
        {sums}
    FROM _sf_rows
    GROUP BY segment
    HAVING bool_and(is_valid) IS NOT false
        AND _sf_check_group_classes(                                    -- if has_positive
            label, score, baseline_score,                               -- if has_positive
            is_positive, is_called, baseline_is_called,                 -- if has_positive
            is_used AND {is_hard}, {positive}, {label_title}            -- if has_positive
        )                                                               -- if has_positive
$$;

-- One score's rules, given the texts of it and of its title.
CREATE OR REPLACE MACRO _sf_score_check_sql(r, score, title) AS concat_ws(
    ' AND ',
    CASE WHEN r.slots.is_hard THEN concat(
        '_sf_check_hard_prediction(label, ', score, ', ', r.slots.positive, ', ', title, ')'
    ) END,
    CASE
        WHEN r.slots.has_probabilities THEN '_sf_check_probability('
        WHEN r.slots.has_scores THEN '_sf_check_number('
    END || score || ', ' || title || ')'
);

CREATE OR REPLACE MACRO _sf_sizes_sql(r) AS if(
    r.slots.is_cut,
    '_sf_row_sizes(size, is_positive, called, baseline_called)',
    '_sf_class_sizes(size, is_positive)'
);

-- `step` for each plan. It reads `_sf_scored`, the rows that a model uses, and `_sf_totals`, its
-- additive sums, or `_sf_classes` to weigh the rows itself. The input rules apply only if it reads
-- the totals.
CREATE OR REPLACE MACRO _sf_each_model_sql(r, step) AS [
    _sf_joined([
        _sf_fill('(WITH _sf_readings AS (' || _sf_readings_template() || $$),
            _sf_classes AS NOT MATERIALIZED (FROM _sf_classified('_sf_readings', {positive})),
            _sf_rows AS NOT MATERIALIZED (
                FROM _sf_weighed('_sf_classes', {is_weighted}, {is_frequency})
            ),
            _sf_scored AS NOT MATERIALIZED (FROM _sf_rows WHERE is_used),
            _sf_summed AS ($$ || _sf_totals_template() || $$),
            _sf_ranges AS (SELECT *, {model} AS model FROM _sf_summed),
            _sf_totals AS (
                SELECT * EXCLUDE (scores, baseline_scores)  -- if may_miss_the_scores
                FROM _sf_summed
                WHERE (FROM _sf_divided(                      -- if may_miss_the_scores
                    '_sf_ranges', {titles}, {baseline_title}  -- if may_miss_the_scores
                ))                                            -- if may_miss_the_scores
            )
            SELECT
                *,                                     -- unless is_stacked
                * REPLACE (true AS segment),           -- if is_stacked, unless has_keys
                * REPLACE (segment.whole AS segment),  -- if is_stacked, if has_keys
                {model} AS model
            FROM ({step})
        )$$, struct_insert(
            _sf_s['slots'],
            model := CASE
                WHEN NOT r.slots.is_stacked THEN _sf_plan::VARCHAR
                WHEN r.slots.has_keys THEN 'segment.model'
                ELSE 'segment'
            END,
            threshold := if(_sf_s['is_shared'], _sf_s['cuts'][_sf_plan], 'threshold'),
            has_column := r.slots.is_cut
                AND list_count(
                    if(r.slots.is_stacked, _sf_s['names'], [_sf_s['names'][_sf_plan]])
                ) > 0,
            models := _sf_models_sql(r, _sf_plan, NOT r.slots.is_hard, if(
                _sf_s['is_shared'],
                '',
                'unnest([_sf_widened(' || _sf_joined(_sf_s['cuts'], '), _sf_widened(')
                    || ')]) AS threshold'
            ))
        ))
        FOR _sf_plan IN _sf_plans(r)
    ], ' UNION ALL ')
    FOR _sf_s IN [
        {
            cuts: _sf_g['cuts'][:len(r.models)],
            names: _sf_g['names'],
            is_shared: NOT r.slots.is_stacked OR list_unique(_sf_g['cuts'][:len(r.models)]) = 1,
            slots: struct_insert(
                r.slots,
                step := step,
                weight := if(r.slots.is_weighted, 'weight', 'true'),
                baseline := if(r.slots.is_paired, 'column_' || (len(r.models) + 1), 'prediction'),
                titles := _sf_g['titles'],
                title := '_sf_nth(' || _sf_g['titles'] || ', model)',
                baseline_title := _sf_g['baseline_title'],
                "check" := _sf_score_check_sql(
                    r, 'score', '_sf_nth(' || _sf_g['titles'] || ', model)'
                ),
                baseline_check := _sf_score_check_sql(r, 'baseline_score', _sf_g['baseline_title']),
                is_widened := r.slots.is_stacked AND NOT (r.slots.is_alike OR r.slots.is_hard),
                threshold_title :=
                    '_sf_nth(' || _sf_titles_sql(r, 'threshold', _sf_g['names']) || ', model)',
                is_soft := r.slots.is_cut AND NOT r.slots.is_hard,
                is_baseline_cut := r.slots.is_paired AND r.slots.is_cut,
                baseline_threshold := _sf_g['cuts'][-1],
                baseline_threshold_title := _sf_title_sql(r, 'threshold', r.thresholds[-1].name),
                baseline_has_column :=
                    r.slots.is_paired AND r.slots.is_cut AND r.thresholds[-1].name IS NOT NULL,
                cells := _sf_joined(_sf_for_each(r.sides,
                    '_sf_dot(positive, {x}called) AS {x}tp, _sf_dot(negative, {x}called) AS {x}fp'
                )),
                counted_cells := _sf_joined(_sf_for_each(r.sides,
                    'positives - {x}tp AS {x}fn, negatives - {x}fp AS {x}tn'
                )),
                weighed_cells := _sf_joined(_sf_for_each(r.sides,
                    '_sf_dot(positive, 1 - {x}called) AS {x}fn, '
                    '_sf_dot(negative, 1 - {x}called) AS {x}tn'
                )),
                sizes := _sf_sizes_sql(r),
                sums := _sf_joined(_sf_on_sides(_sf_for_each(
                    list_distinct([_sf_m['summed'] FOR _sf_m IN r.metrics]),
                    '_sf_dot(positive, {side}{x}) AS {side}{x}_positive_sum, '
                    '_sf_dot(negative, {side}{x}) AS {side}{x}_negative_sum'
                ), r.sides) || _sf_row_moments_sql(
                    r,
                    if(r.slots.is_clustered, [], _sf_terms(r, ['threshold', 'probability'])),
                    -- Under one name, equal sums are computed once.
                    if(r.slots.is_weighted, 'positive_v, negative_v', 'positive, negative')
                ))
            )
        }
        FOR _sf_g IN [{
            names: [_sf_cut['name'] FOR _sf_cut IN r.thresholds[:len(r.models)]],
            cuts: [
                [
                    coalesce(
                        _sf_cut['number'], 'column_' || list_position(_sf_read, _sf_cut['name'])
                    )
                    FOR _sf_cut IN r.thresholds
                ]
                FOR _sf_read IN [_sf_model_columns(r)]
            ][1],
            titles: _sf_titles_sql(r, if(r.slots.is_hard, 'prediction', 'score'), r.models),
            baseline_title: _sf_title_sql(r, if(r.slots.is_hard, 'prediction', 'score'), r.baseline)
        }]
    ]
][1];

-- For a step that has no other use for the totals.
CREATE OR REPLACE MACRO _sf_checked_sql(step) AS concat(
    'FROM (', step, ') AS step ',
    'SEMI JOIN _sf_totals ON _sf_totals.segment IS NOT DISTINCT FROM step.segment'
);
