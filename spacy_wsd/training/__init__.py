"""A dataset and settings in, a model out."""
