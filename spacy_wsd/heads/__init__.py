"""What a classifier learns from its features."""
