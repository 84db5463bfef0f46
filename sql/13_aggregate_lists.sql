-- The sums of a group that need it sorted, and so hold it in memory as lists. `sf_evaluate` finds
-- the same with window functions, which can spill to disk.
--
-- Sorting plain scores is twice as fast as sorting rows. The sort is stable, so with a copy of the
-- positives' scores on each side of the others, the copies land just before and after their tie.

CREATE OR REPLACE MACRO _sf_bracketed(probes, others) AS
    list_grade_up(list_concat(probes, others, probes), 'DESC', 'NULLS LAST');

-- Where the two copies of each of `size` probes landed, from the highest probe down.
CREATE OR REPLACE MACRO _sf_brackets(graded, size) AS [
    {
        opening: list_filter(_sf_copies, lambda _sf_copy: graded[_sf_copy] <= size),
        closing: list_filter(_sf_copies, lambda _sf_copy: graded[_sf_copy] > size)
    }
    FOR _sf_copies IN [list_where(
        range(1, len(graded) + 1),
        [_sf_from <= size OR _sf_from > len(graded) - size FOR _sf_from IN graded]
    )]
][1];

-- Each positive's place, where every row weighs 1. The arguments are lists of scores.
CREATE OR REPLACE MACRO _sf_counted_places(positives, negatives) AS [
    [
        {
            positive: 1::DOUBLE,
            tp: (_sf_b[1]['closing'][_sf_k] - _sf_k)::DOUBLE,
            fp: (_sf_b[2]['closing'][_sf_k] - _sf_b[1]['closing'][_sf_k])::DOUBLE,
            tp_above: (_sf_b[1]['opening'][_sf_k] - _sf_k)::DOUBLE,
            fp_above: (_sf_b[2]['opening'][_sf_k] - _sf_b[1]['opening'][_sf_k])::DOUBLE
        }
        FOR _sf_k IN range(1, len(positives) + 1)
    ]
    FOR _sf_b IN [[
        _sf_brackets(_sf_graded, len(positives))
        FOR _sf_graded IN [_sf_bracketed(positives, []), _sf_bracketed(positives, negatives)]
    ]]
][1];

CREATE OR REPLACE MACRO _sf_scores_of(items) AS [_sf_item['score'] FOR _sf_item IN items];

-- The weight of `items` above each probe, followed by their weight at or above each.
CREATE OR REPLACE MACRO _sf_weights_around(probes, items) AS [
    _sf_running_sums_at(
        [coalesce(items[greatest(_sf_g - len(probes), 0)]['weight'], 0) FOR _sf_g IN _sf_graded],
        [
            _sf_found['opening'] || _sf_found['closing']
            FOR _sf_found IN [_sf_brackets(_sf_graded, len(probes))]
        ][1]
    )
    FOR _sf_graded IN [_sf_bracketed(probes, _sf_scores_of(items))]
][1];

-- Each positive's place. The arguments are lists of STRUCT(score, weight).
CREATE OR REPLACE MACRO _sf_weighed_places(positives, negatives) AS [
    list_transform(
        list_grade_up(_sf_scores_of(positives), 'DESC', 'NULLS LAST'),
        lambda _sf_row, _sf_k: {
            positive: positives[_sf_row]['weight'],
            tp: _sf_w[1][len(positives) + _sf_k],
            fp: _sf_w[2][len(positives) + _sf_k],
            tp_above: _sf_w[1][_sf_k],
            fp_above: _sf_w[2][_sf_k]
        }
    )
    FOR _sf_w IN [[
        _sf_weights_around(_sf_scores_of(positives), _sf_class)
        FOR _sf_class IN [positives, negatives]
    ]]
][1];

CREATE OR REPLACE MACRO _sf_by_class(item, is_positive, weight) AS {
    positives: coalesce(list(item) FILTER (is_positive AND weight IS NOT NULL), []),
    negatives: coalesce(list(item) FILTER (NOT is_positive AND weight IS NOT NULL), [])
};

CREATE OR REPLACE MACRO _sf_list_places(is_positive, score, weight, is_counted) AS {
    positives: _sf_sum_if(is_positive, weight),
    negatives: _sf_sum_if(NOT is_positive, weight),
    places: CASE
        WHEN is_counted THEN [
            _sf_counted_places(_sf_lists['positives'], _sf_lists['negatives'])
            FOR _sf_lists IN [_sf_by_class(score, is_positive, weight)]
        ][1]
        ELSE [
            _sf_weighed_places(_sf_lists['positives'], _sf_lists['negatives'])
            FOR _sf_lists IN [_sf_by_class({score: score, weight: weight}, is_positive, weight)]
        ][1]
    END
};

-- The weight of each class, and the `places` of the positives: `tp` and `fp` weigh the rows at or
-- above one, and `tp_above` and `fp_above` leave its tie out. A Boolean weight, as the default is,
-- is known to be 1 while the query is planned.
CREATE OR REPLACE MACRO _sf_group_places(label, score, weight, positive) AS CASE
    WHEN _sf_check_scored_group(
        label, score, weight, positive, _sf_check_number(score, 'the score')
    )
    THEN _sf_list_places(
        _sf_is_positive(label, positive),
        score,
        _sf_used_weight(label, score, weight),
        typeof(any_value(weight)) = 'BOOLEAN'
    )
END;

-- Of a list of STRUCT(bin, gap) in the order of the bins, the sum of each bin's |sum(gap)|.
CREATE OR REPLACE MACRO _sf_binned_gap(items) AS [
    list_sum([
        abs(_sf_running[_sf_bin] - coalesce(_sf_running[_sf_bin - 1], 0))
        FOR _sf_bin IN range(1, len(_sf_running) + 1)
    ])
    FOR _sf_running IN [_sf_running_sums_at(
        [_sf_item['gap'] FOR _sf_item IN items],
        list_filter(
            range(1, len(items) + 1),
            lambda _sf_i: items[_sf_i]['bin'] IS DISTINCT FROM items[_sf_i + 1]['bin']
        )
    )]
][1];

CREATE OR REPLACE MACRO _sf_list_gap(is_positive, probability, weight, bins) AS {
    positives: _sf_sum_if(is_positive, weight),
    negatives: _sf_sum_if(NOT is_positive, weight),
    reduced: [
        _sf_binned_gap(_sf_sorted)
        FOR _sf_sorted IN [list_sort(
            list({
                bin: _sf_uniform_bin(probability, bins),
                gap: weight * (probability - is_positive::DOUBLE)
            }) FILTER (weight IS NOT NULL),
            'ASC', 'NULLS LAST'
        )]
    ][1]
};

CREATE OR REPLACE MACRO _sf_group_gap(label, score, weight, positive, bins) AS CASE
    WHEN _sf_check_scored_group(
        label, score, weight, positive, _sf_check_probability(score, 'the score')
    )
    THEN _sf_list_gap(
        _sf_is_positive(label, positive),
        _sf_real(score),
        _sf_used_weight(label, score, weight),
        bins
    )
END;
