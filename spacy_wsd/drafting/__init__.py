"""Senses and examples from the user's own language model."""
