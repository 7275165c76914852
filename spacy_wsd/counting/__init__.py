"""Tallies, samples, intervals, comparisons and agreement."""
