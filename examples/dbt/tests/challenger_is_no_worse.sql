WITH segments AS (
    FROM sf_compare(
        '{{ ref("predictions") }}', 'churned', 'champion', 'challenger',
        by := ['country', 'device'], margin := {{ var("margin") }}
    )
),
whole AS (
    FROM sf_compare(
        '{{ ref("predictions") }}', 'churned', 'champion', 'challenger',
        margin := {{ var("margin") }}
    )
)
FROM segments WHERE verdict = 'worse'
UNION ALL BY NAME
FROM whole WHERE verdict IN ('worse', 'untested') OR n_missing_candidate > 0
