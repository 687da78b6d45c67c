"""Jobs built on the forecaster: backtests, tuning, anomalies, imputation and explanations."""
