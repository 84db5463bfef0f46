SELECT country, device, week, challenger AS score FROM {{ ref("predictions") }}
