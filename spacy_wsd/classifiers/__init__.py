"""A file per classifier, all with the interface of `base.Classifier`."""
