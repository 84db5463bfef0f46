-- Templates of the sums beside each model's totals: the families that its metrics need, no other.

-- By segment, the moments of `items`, and `sums`, each of the form `sum(...) AS name`, or `max`.
-- Clusters always bring their `sizes`, and rows those that are given.
CREATE OR REPLACE MACRO _sf_moments_sql(r, items, terms, sums, sizes := 'NULL') AS [
    _sf_fill(if(r.slots.is_clustered, $$
        WITH _sf_clusters AS (
            SELECT segment, _sf_cluster_weights(positive, negative, {calls}) AS held, {amounts}
            FROM {items} GROUP BY segment, cluster
        )
        SELECT segment, _sf_cluster_sizes(held, share) AS sizes, {of_clusters}
        FROM _sf_with_leverage('_sf_clusters') GROUP BY segment
    $$, $$
        SELECT
            segment,
            {sizes} AS sizes,  -- if has_sizes
            {of_rows}
        FROM {items} GROUP BY segment
    $$), {
        items: items,
        sizes: sizes,
        has_sizes: sizes <> 'NULL',
        of_rows: _sf_joined(_sf_u['sums'] || _sf_row_moments_sql(r, _sf_u['terms'])),
        calls: if(
            list_contains(_sf_u['terms'], 'called'), 'called, ' || r.sides[-1] || 'called', '0, 0'
        ),
        amounts: _sf_joined(_sf_u['sums'] || _sf_for_each(_sf_u['terms'], if(
            r.slots.is_paired,
            '_sf_paired_amounts(positive, negative, {x}, baseline_{x}) AS {x}_amounts',
            '_sf_amounts(positive, negative, {x}) AS {x}_amounts'
        ))),
        of_clusters: _sf_joined([
            regexp_replace(_sf_sum, '^(\w+)\(.* AS (\w+)$', '\1(\2) AS \2')
            FOR _sf_sum IN _sf_u['sums']
        ] || _sf_for_each(_sf_u['terms'], if(
            r.slots.is_paired,
            '_sf_paired_cluster_moments(p, n, {x}_amounts, leverage) AS {x}_moments',
            '_sf_cluster_moments(p, n, {x}_amounts, leverage) AS {x}_moments'
        )))
    })
    FOR _sf_u IN [{terms: terms, sums: sums::VARCHAR[]}]
][1];

-- The table `_sf_<side>items` that ranking metrics sum, from `_sf_<side>places`. Its columns may
-- read lookups, of the other places.
CREATE OR REPLACE MACRO _sf_items_sql(r, side) AS _sf_fill($$
    _sf_{side}looked_up AS (
        SELECT *, {lookups}
        FROM _sf_{side}places
        WINDOW
            whole AS (PARTITION BY segment),
            at_or_below AS (whole ORDER BY anchor ASC NULLS FIRST)
    ),
    _sf_{side}items AS (
        SELECT *, {columns}
        FROM _sf_{side}looked_up                  -- unless has_terms
        FROM _sf_by_class('_sf_{side}looked_up')  -- if has_terms
    )
$$, {
    side: side,
    has_terms: r.slots.has_intervals,
    lookups: r.sweep.lookups,
    columns: replace(r.sweep.columns, '{side}', side)
});

-- From `_sf_numbered`, one side's items, and the rows with their terms as `_sf_<side>placed`. The
-- rows go through one side after the other, and are weighed anew after each sort, so that less
-- travels through it.
CREATE OR REPLACE MACRO _sf_sweep_sql(r, side) AS _sf_fill(CASE
    WHEN r.slots.is_streamed THEN $$
        _sf_{side}unplaced AS ({rows}),
        _sf_{side}placed AS (
            SELECT COLUMNS(lambda name: NOT _sf_is_of_place(name)), {columns}
            FROM _sf_placed_by_rank('_sf_{side}unplaced', '_sf_segments')
        )
    $$
    WHEN r.slots.is_weighted OR r.slots.is_by_row THEN $$
        _sf_{side}unplaced AS ({rows}),
        _sf_{side}scores AS (SELECT segment, is_positive, {side}score AS score FROM _sf_numbered),
        _sf_{side}anchors AS (FROM _sf_anchored('_sf_{side}unplaced', '_sf_{side}scores')),
        _sf_{side}weights AS (FROM _sf_weighed('_sf_{side}anchors', {is_weighted}, {is_frequency})),
        _sf_{side}places AS (FROM _sf_places_of_anchored('_sf_{side}weights')),
        {items},
        _sf_{side}placed AS (
            SELECT own.* EXCLUDE (anchor, is_tied), {terms}
            FROM _sf_{side}anchors AS own
            LEFT JOIN _sf_{side}items AS item
                ON item.segment = own.segment AND item.anchor IS NOT DISTINCT FROM own.anchor
                AND item.is_tied = own.is_tied AND item.is_positive = own.is_positive
        )
    $$
    ELSE $$
        _sf_ranks AS (
            SELECT segment, rank() OVER down - 1 AS rows_above, cume_dist() OVER down AS reach
            FROM _sf_numbered
            WINDOW down AS (
                PARTITION BY segment  -- if is_segmented
                ORDER BY score DESC NULLS LAST
            )
            QUALIFY is_positive
        ),
        _sf_places AS (FROM _sf_places_by_rank('_sf_ranks', '_sf_segments')),
        {items}
    $$
END, {
    side: side,
    is_segmented: r.slots.is_segmented,
    is_weighted: r.slots.is_weighted,
    is_frequency: r.slots.is_frequency,
    rows: if(
        side = '', 'FROM _sf_numbered', 'SELECT * REPLACE (baseline_score AS score) FROM _sf_placed'
    ),
    items: _sf_items_sql(r, side),
    columns: replace(r.sweep.columns, '{side}', side),
    terms: _sf_joined(_sf_for_each(_sf_terms(r, ['ranking']), side || '{x}'))
});

-- The sums of one side's ranking metrics, and their moments if the items are the units.
CREATE OR REPLACE MACRO _sf_ranked_sql(r, side) AS concat(
    'SELECT segment, ',
    _sf_joined(_sf_on_sides(r.sweep.sums, [side]) || _sf_row_moments_sql(
        r, if(r.slots.is_by_row, [], _sf_terms(r, ['ranking']))
    )),
    ' FROM _sf_', side, 'items GROUP BY segment'
);

-- The queries of the sums that the totals lack.
CREATE OR REPLACE MACRO _sf_families_sql(r) AS list_concat(
    [
        _sf_ranked_sql(r, _sf_side)
        FOR _sf_side IN if(r.slots.is_ranked AND NOT r.slots.is_streamed, r.sides, [])
    ],
    if(r.slots.is_clustered OR (r.slots.is_paired AND r.slots.is_ranked), [_sf_moments_sql(
        r,
        '_sf_units',
        _sf_terms(r, ['ranking'] || if(r.slots.is_clustered, ['threshold', 'probability'], [])),
        _sf_on_sides(r.sweep.sums, if(r.slots.is_streamed, r.sides, []))
    )], []),
    list_distinct([_sf_m['family'] FOR _sf_m IN r.metrics])
);

-- A row of sums for each segment and model.
CREATE OR REPLACE MACRO _sf_sums_sql(r) AS [
    _sf_each_model_sql(r, _sf_fill(if(len(_sf_families) = 0, 'FROM _sf_totals', $$
        WITH _sf_segments AS MATERIALIZED (
            FROM _sf_numbered_segments('_sf_totals')    -- if is_segmented
            SELECT *, segment AS keys FROM _sf_totals   -- unless is_segmented
        ),
        _sf_numbered AS NOT MATERIALIZED (
            FROM _sf_numbered_rows('_sf_classes', '_sf_segments')  -- if is_segmented
            FROM _sf_used_rows('_sf_classes')                      -- unless is_segmented
        ),
        {sweeps},  -- if is_ranked
        _sf_units AS (FROM _sf_weighed('{units}', {is_weighted}, {is_frequency})),
        _sf_unswept AS NOT MATERIALIZED (
            FROM _sf_weighed('_sf_numbered', {is_weighted}, {is_frequency})
        )
        SELECT * EXCLUDE (keys) REPLACE (keys AS segment) FROM ({sums})
    $$), struct_insert(
        r.slots,
        sweeps := _sf_joined([_sf_sweep_sql(r, _sf_side) FOR _sf_side IN r.sides]),
        units := '_sf_' || if(
            r.slots.is_ranked AND r.slots.is_by_row, r.sides[-1] || 'placed', 'numbered'
        ),
        sums := _sf_beside_sql('_sf_segments', _sf_families)
    )))
    FOR _sf_families IN [_sf_families_sql(r)]
][1];

-- The sums as they are, for a caller that finishes them itself.
CREATE OR REPLACE MACRO _sf_measure_sql(r) AS _sf_query_sql(
    r, _sf_model_columns(r), _sf_sums_sql(r), ['* EXCLUDE (segment, model)'], []
);
