"""Formats of running text, a file for each."""
