"""From features to scores. A file for each head, with the architecture that uses it."""
