"""Training of the parts of a model."""
