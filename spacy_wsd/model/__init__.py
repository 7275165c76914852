"""Texts in, answers out. Nothing here knows about Docs."""
