"""What a classifier reads: templates, word vectors or an encoder."""
