"""Makes a small encoder that predicts a large one's vectors. Needs the `transformer` extra."""
