"""The learner, and all that it needs to make a model of labels."""
