"""The server of `label`, and its page."""
