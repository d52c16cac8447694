"""Estimators: from values and a batch of row weights to networks."""
