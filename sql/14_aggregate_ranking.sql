-- Aggregate macros of how scores rank the two classes. Each holds its group in memory, as a list;
-- `sf_evaluate` computes the same metrics with window functions, which can spill to disk.

-- The used rows from the highest score down. `mass` is the weight, negated for a negative.
CREATE OR REPLACE MACRO _sf_sorted_rows(label, score, weight, positive) AS CASE
    WHEN _sf_check_scored_group(
        label, score, weight, positive, _sf_check_number(score, 'the score')
    )
    THEN invoke(
        -- Ordering the scores alone is twice as fast as sorting the rows.
        lambda _sf_all: list_select(
            _sf_all, list_grade_up([_sf_one.rank FOR _sf_one IN _sf_all], 'DESC')
        ),
        list({rank: score, mass: _sf_real(weight) * if(_sf_is_positive(label, positive), 1, -1)})
        FILTER (_sf_is_used(label, score, weight))
    )
END;

CREATE OR REPLACE MACRO _sf_ends_tie(sorted, place) AS
    sorted[place].rank IS DISTINCT FROM sorted[place + 1].rank;

-- The places where a run ends. A run is a tie, or neighbouring negatives that tie with nothing:
-- they rank alike against every positive.
CREATE OR REPLACE MACRO _sf_run_ends(sorted) AS [
    _sf_i FOR _sf_i IN range(1, len(sorted) + 1)
    IF CASE
        WHEN NOT _sf_ends_tie(sorted, _sf_i) THEN false
        WHEN sorted[_sf_i].mass < 0 AND sorted[_sf_i + 1].mass < 0
            THEN NOT (_sf_ends_tie(sorted, _sf_i - 1) AND _sf_ends_tie(sorted, _sf_i + 1))
        ELSE true
    END
];

-- Two lists with an element per run: `tp` and `fp`, the weight in that run and above it.
CREATE OR REPLACE MACRO _sf_list_sweep(label, score, weight, positive) AS invoke(
    lambda _sf_rows: invoke(
        lambda _sf_ends: {
            tp: _sf_running_sums_at([greatest(_sf_row.mass, 0) FOR _sf_row IN _sf_rows], _sf_ends),
            fp: _sf_running_sums_at([greatest(-_sf_row.mass, 0) FOR _sf_row IN _sf_rows], _sf_ends)
        },
        _sf_run_ends(_sf_rows)
    ),
    _sf_sorted_rows(label, score, weight, positive)
);

-- How much a running sum rises at this position.
CREATE OR REPLACE MACRO _sf_rise(running, position) AS
    running[position] - coalesce(running[position - 1], 0);

-- The chance that a positive outscores a negative, a tie counting half.
CREATE OR REPLACE MACRO sf_roc_auc(label, score, weight := 1, positive := NULL) AS invoke(
    lambda _sf_s: _sf_roc_auc(
        list_sum(list_transform(
            _sf_s.fp,
            lambda _sf_fp, _sf_k:
                _sf_rise(_sf_s.tp, _sf_k) * _sf_outranking(_sf_fp, _sf_rise(_sf_s.fp, _sf_k))
        )),
        _sf_s.tp[-1],
        _sf_s.fp[-1]
    ),
    _sf_list_sweep(label, score, weight, positive)
);

-- The mean, over the positives, of the precision at each one's score.
CREATE OR REPLACE MACRO sf_average_precision(label, score, weight := 1, positive := NULL) AS invoke(
    lambda _sf_s: _sf_average_precision(
        list_sum(list_transform(
            _sf_s.tp,
            lambda _sf_tp, _sf_k:
                _sf_rise(_sf_s.tp, _sf_k) * _sf_precision({tp: _sf_tp, fp: _sf_s.fp[_sf_k]})
        )),
        _sf_s.tp[-1]
    ),
    _sf_list_sweep(label, score, weight, positive)
);

-- The Kolmogorov-Smirnov statistic: the largest absolute TPR - FPR at any threshold.
CREATE OR REPLACE MACRO sf_ks(label, score, weight := 1, positive := NULL) AS invoke(
    lambda _sf_s: list_max(list_transform(
        _sf_s.tp,
        lambda _sf_tp, _sf_k: _sf_gap(_sf_tp, _sf_s.fp[_sf_k], _sf_s.tp[-1], _sf_s.fp[-1])
    )),
    _sf_list_sweep(label, score, weight, positive)
);
