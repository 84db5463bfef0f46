-- Synthetic data. In your project, this is the model that joins scores to labels.
FROM '../../data/churn.parquet'
