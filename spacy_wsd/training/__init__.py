"""Fitting, folds, selection, calibration, metrics and distilling."""
