name: churn
profile: churn

flags:
  send_anonymous_usage_stats: false

vars:
  margin: 0.01  # the loss of AUC that is too small to matter

models:
  churn:
    +materialized: table
