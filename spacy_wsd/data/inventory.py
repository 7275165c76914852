NOT_THIS_WORD = "-"
"""The sense of an occurrence that only looks like the word."""

Inventory = dict[str, dict[str, str | None]]
"""Glosses by word and sense."""
