-- The running sums of a list of DOUBLEs. DuckDB has no function for this, `list_reduce` over the
-- elements takes them one at a time, and summing slices is quadratic. These work on whole lists.

CREATE OR REPLACE MACRO _sf_pair_sums(items) AS
    [items[_sf_even - 1] + items[_sf_even] FOR _sf_even IN range(2, len(items) + 1, 2)];

-- Each round adds the element twice as far back as the last did, so log2(n) rounds sum them all.
CREATE OR REPLACE MACRO _sf_doubling_sums(items) AS list_reduce(
    [[pow(2, _sf_round)] FOR _sf_round IN range(ceil(log2(len(items) + 1))::BIGINT)],
    lambda _sf_sums, _sf_reach: list_transform(
        _sf_sums,
        lambda _sf_sum, _sf_place:
            _sf_sum + coalesce(_sf_sums[greatest(_sf_place - _sf_reach[1]::BIGINT, 0)], 0)
    ),
    items
);

-- The sum of the items up to each of `places`: whole eights, then a four, a two and a one.
-- Pairing three times leaves an eighth of the list for the rounds, whose cost is n log n.
CREATE OR REPLACE MACRO _sf_running_sums_at(items, places) AS [
    [
        [
            [
                [
                    coalesce(_sf_eights[_sf_at >> 3], 0)
                    + if(_sf_at & 4 = 0, 0, _sf_fours[_sf_at >> 2])
                    + if(_sf_at & 2 = 0, 0, _sf_twos[_sf_at >> 1])
                    + if(_sf_at & 1 = 0, 0, _sf_ones[_sf_at])
                    FOR _sf_at IN places
                ]
                FOR _sf_eights IN [_sf_doubling_sums(_sf_pair_sums(_sf_fours))]
            ]
            FOR _sf_fours IN [_sf_pair_sums(_sf_twos)]
        ]
        FOR _sf_twos IN [_sf_pair_sums(_sf_ones)]
    ]
    FOR _sf_ones IN [items]
][1][1][1][1];
