"""Formats of inventories, and what they say together."""
