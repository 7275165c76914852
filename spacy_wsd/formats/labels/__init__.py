"""Formats of labels, a file for each."""
