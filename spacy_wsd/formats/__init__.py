"""What the readers and writers share. Every format goes to and from records of the JSONL form."""
