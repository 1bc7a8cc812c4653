"""The search: Optuna asks, workers measure, the driver tells and stores."""
