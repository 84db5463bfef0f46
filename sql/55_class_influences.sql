-- The metrics of predicted classes, and all the multiclass intervals.
--
-- A metric varies as the mean of a term of its rows: the term itself, or each row's influence. That
-- mean is the binary `selection_rate` of rows that are all positive, and `called` by the term. So
-- the moments are that metric's, and only the value and the traits are the multiclass metric's own.

-- Each class with its segment's metrics. Distances are measured on numbers, or else on the places
-- in `ordering` or in an ENUM.
CREATE OR REPLACE MACRO _sf_class_metrics(pairs, tallies, ordering, is_graded, titles) AS TABLE
WITH _sf_placed AS (
    SELECT *, CASE WHEN is_graded THEN coalesce(
        number::DOUBLE,
        list_position(
            coalesce(ordering, _sf_enum_order(label_type), _sf_enum_order(prediction_type)), class
        ),
        _sf_refuse_class(
            tally,
            titles,
            ', which has no order to measure distances on; list the classes from lowest to '
            'highest in classes :='
        )::DOUBLE
    ) END AS grade
    FROM query_table(tallies) AS tally
),
_sf_distances AS (
    SELECT
        pair.segment,
        actual AS class,
        sum(count * abs(own.grade - called.grade)) AS distance,
        sum(count * (own.grade - called.grade) ** 2) AS squared_distance
    FROM query_table(pairs) AS pair
    JOIN _sf_placed AS own ON own.segment IS NOT DISTINCT FROM pair.segment AND own.class = actual
    JOIN _sf_placed AS called
        ON called.segment IS NOT DISTINCT FROM pair.segment AND called.class = predicted
    WHERE is_graded
    GROUP BY pair.segment, actual
),
_sf_graded AS (
    SELECT own.segment, own.class, tp, fp, fn, grade, distance, squared_distance
    FROM _sf_placed AS own
    LEFT JOIN _sf_distances AS far
        ON far.segment IS NOT DISTINCT FROM own.segment AND far.class = own.class
),
_sf_averaged AS (FROM _sf_with_averages('_sf_graded'))
FROM _sf_with_agreements('_sf_averaged');

-- Each used pair, once for each of these metrics. Its `term` is the metric's slope in the tallies
-- that one of its rows adds to.
CREATE OR REPLACE MACRO _sf_pair_influences(pairs, agreed, metrics) AS TABLE
WITH _sf_slopes AS (
    SELECT *, list_position(metrics, slope.metric) AS place
    FROM _sf_class_slopes(agreed)
    WHERE place IS NOT NULL
)
SELECT
    pair.segment, own.place, cluster, count, squares, size,
    CASE WHEN actual = predicted THEN own.slope.tp ELSE own.slope.fn + called.slope.fp + coalesce(
        own.slope.distance * abs(own.grade - called.grade)
        + own.slope.squared_distance * (own.grade - called.grade) ** 2,
        0
    ) END AS term
FROM query_table(pairs) AS pair
JOIN _sf_slopes AS own ON own.segment IS NOT DISTINCT FROM pair.segment AND own.class = actual
JOIN _sf_slopes AS called
    ON called.segment IS NOT DISTINCT FROM pair.segment
    AND called.class = predicted AND called.place = own.place;

-- The same for the used rows of forecasts, which have the `terms` of the metrics that are means.
CREATE OR REPLACE MACRO _sf_row_influences(rows, is_frequency) AS TABLE
SELECT
    segment,
    generate_subscripts(terms, 1) AS place,
    cluster,
    mass AS count,
    if(is_frequency, mass, mass * mass) AS squares,
    if(is_frequency, mass, 1) AS size,
    unnest(terms) AS term
FROM query_table(rows);

-- Each metric of a segment is a binary segment of its own.
CREATE OR REPLACE MACRO _sf_as_selections(influences) AS TABLE
SELECT
    {whole: segment, place: place} AS segment, cluster, size, term AS called, true AS is_positive,
    count AS positive, squares AS positive_v, 0::DOUBLE AS negative, 0::DOUBLE AS negative_v
FROM query_table(influences)
WHERE term IS NOT NULL;

-- `ends`, a MAP from each metric to its interval. `traits` has a row for each segment and `place`,
-- with the `metric`, its `value, lowest, highest` and `among`, and the settings.
CREATE OR REPLACE MACRO _sf_class_ends(traits, selections, moments) AS TABLE
WITH _sf_cells AS (
    SELECT
        segment,
        sum(positive) AS positives,
        sum(positive * called) AS tp,
        positives - tp AS fn,
        0::DOUBLE AS fp,
        0::DOUBLE AS tn
    FROM query_table(selections)
    GROUP BY segment
),
-- Inlined into the steps that follow, this would take the optimizer minutes.
_sf_class_estimates AS MATERIALIZED (
    SELECT
        own.* EXCLUDE (lowest, highest, among),
        sums.* EXCLUDE (segment),
        NULL::DOUBLE AS cautious_total,
        called_moments AS moments,
        -- `min_class_size` is held against the whole segment.
        struct_update(sizes, negative_size := sizes.size) AS sizes,
        struct_update(
            _sf_selection_rate_influence(tp, fp, fn, tn),
            lowest := own.lowest, highest := own.highest, among := own.among
        ) AS influence
    FROM query_table(traits) AS own
    JOIN _sf_cells AS sums
        ON sums.segment.whole IS NOT DISTINCT FROM own.segment AND sums.segment.place = own.place
    JOIN query_table(moments) AS found ON found.segment IS NOT DISTINCT FROM sums.segment
)
SELECT segment, map_from_entries(list((metric, {low: low, high: high}))) AS ends
FROM _sf_with_intervals('_sf_class_estimates')
GROUP BY segment;
