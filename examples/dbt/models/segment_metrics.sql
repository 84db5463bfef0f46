FROM sf_evaluate(
    '{{ ref("predictions") }}', 'churned', ['champion', 'challenger'],
    by := ['country', 'device'], metrics := ['roc_auc', 'brier'], confidence := 0.95
)
