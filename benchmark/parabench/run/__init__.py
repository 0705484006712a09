"""Fit and predict: runs, batches, saved models and other tools' predictions."""
