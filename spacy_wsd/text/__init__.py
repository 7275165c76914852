"""Folding, hashing, segmenting, finding and contexts."""
