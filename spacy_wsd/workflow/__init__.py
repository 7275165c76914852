"""Each command as a plain function: the Python API."""
