"""From contexts to arrays: templates, word vectors and encoders."""
