"""Errors, whole-or-nothing output and progress."""
