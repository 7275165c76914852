"""A file per format, each to and from the records of the JSONL form."""
